/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When memory runs short, each core closes the client connections that have
 * moved the least for their age and size, so that there is room for new clients.
 * The platform owns one shedder for each core. They read each other's ranks.
 */
#ifndef TFW_SHED_H
#define TFW_SHED_H

#include "fw/task.h"

struct tfw_shedder {
	struct tfw_task task;
	struct list_head peers;		/* a ring of all, fixed before any runs */
	bool at_work;
	u8 lowest;			/* rank on this core, or 0 if not known */
	u64 due;			/* past this it is not running, and holds nobody up */
	u64 patient_until;		/* for the others' first word */
};

/* @peer is any earlier shedder, or NULL for the first. */
void tfw_shedder_init(struct tfw_shedder *shedder, struct tfw_core *core,
		      struct tfw_shedder *peer);

#endif /* TFW_SHED_H */
