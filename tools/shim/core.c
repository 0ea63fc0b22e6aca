// SPDX-License-Identifier: GPL-2.0
#include "tools/shim/core.h"
#include "fw/accept.h"
#include "fw/buf.h"
#include "fw/proxy/witness.h"

bool shim_simd;
s64 shim_real_seconds;
const struct tfw_witness *tfw_the_witness;

void shim_core_start(void)
{
	static struct tfw_slab *const slabs[] = {
		&tfw_arena_slab, &tfw_frag_slab, &tfw_pin_slab, NULL
	};
	static struct tfw_core core;

	if (tfw_core())
		return;
	tfw_core_init(&core, 0, 1);
	this_cpu_write(tfw_current_core, &core);
	shim_simd = __builtin_cpu_supports("avx2") &&
		    __builtin_cpu_supports("bmi2");
	if (tfw_slabs_create(slabs))
		abort();
}

int tfw_tls_accept(struct tfw_conn *conn, u32 protocols)
{
	return -EOPNOTSUPP;
}

void tfw_core_kick(struct tfw_core *core)
{
}

void tfw_cores_shed(void)
{
}

bool tfw_simd_begin(void)
{
	tfw_core()->in_simd = shim_simd;
	return shim_simd;
}

void tfw_simd_end(void)
{
	tfw_core()->in_simd = false;
}
