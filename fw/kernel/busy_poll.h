/* SPDX-License-Identifier: GPL-2.0 */
/* A worker with nothing to do may ask the NIC for packets, and not wait for its interrupt. */
#ifndef TFW_BUSY_POLL_H
#define TFW_BUSY_POLL_H

#include <net/sock.h>

#include "fw/task.h"

/* For how long it does so before it sleeps. */
extern int tfw_busy_poll_us;

void __tfw_busy_poll_follow(const struct sock *sk);
void __tfw_busy_poll(struct tfw_core *core);

/* This CPU will poll the queue that @sk's packets came through. */
static inline void tfw_busy_poll_follow(const struct sock *sk)
{
	if (unlikely(READ_ONCE(tfw_busy_poll_us)))
		__tfw_busy_poll_follow(sk);
}

/* Returns when @core has work, the time is up, or another thread wants the CPU. */
static inline void tfw_busy_poll(struct tfw_core *core)
{
	if (unlikely(READ_ONCE(tfw_busy_poll_us)))
		__tfw_busy_poll(core);
}

#endif /* TFW_BUSY_POLL_H */
