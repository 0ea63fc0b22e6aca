// SPDX-License-Identifier: GPL-2.0
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

#include "fw/core.h"
#include "fw/kernel/fpu.h"

int tfw_simd_available, tfw_simd_enabled __read_mostly;

void tfw_fpu_detect(void)
{
	tfw_simd_available = boot_cpu_has(X86_FEATURE_AVX) &&
			     boot_cpu_has(X86_FEATURE_AVX2) &&
			     boot_cpu_has(X86_FEATURE_BMI1) &&
			     boot_cpu_has(X86_FEATURE_BMI2) &&
			     cpu_has_xfeatures(XFEATURE_MASK_SSE |
					       XFEATURE_MASK_YMM, NULL);
	tfw_simd_enabled = tfw_simd_available;
}

bool tfw_simd_begin(void)
{
	if (!READ_ONCE(tfw_simd_enabled))
		return false;
	/* Integer instructions read no control register, so none is set. */
	kernel_fpu_begin_mask(0);
	tfw_core()->in_simd = true;
	return true;
}

void tfw_simd_end(void)
{
	struct tfw_core *core = tfw_core();

	if (core->in_simd) {
		core->in_simd = false;
		kernel_fpu_end();
	}
}
