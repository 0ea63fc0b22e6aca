/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When memory runs short, each core closes the client connections that have
 * moved the least for their age and size, so that there is room for new clients.
 * The platform owns one shedder for each core.
 */
#ifndef TFW_SHED_H
#define TFW_SHED_H

#include "fw/task.h"

struct tfw_shedder {
	struct tfw_task task;
	unsigned int bar;	/* 0, or connections worth under 2^bar are closed */
};

void tfw_shedder_init(struct tfw_shedder *shedder, struct tfw_core *core);

#endif /* TFW_SHED_H */
