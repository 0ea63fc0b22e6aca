// SPDX-License-Identifier: GPL-2.0
#include "fw/buf.h"
#include "fw/slab.h"
#include "fw/task.h"

DEFINE_PER_CPU(struct tfw_core *, tfw_current_core);
unsigned int tfw_nr_cores = 1, tfw_nr_online_cores = 1;

void tfw_core_init(struct tfw_core *core, unsigned int id, u64 now)
{
	core->id = id;
	core->now = now;
	INIT_LIST_HEAD(&core->conns);
	tfw_tasks_init(core);
}

void tfw_core_trim(void)
{
	tfw_buf_trim();
	tfw_slab_trim();
}
