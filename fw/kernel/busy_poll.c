// SPDX-License-Identifier: GPL-2.0
#include <net/busy_poll.h>

#include "fw/kernel/busy_poll.h"

int tfw_busy_poll_us __read_mostly;

#ifdef CONFIG_NET_RX_BUSY_POLL
static DEFINE_PER_CPU(unsigned int, queue);

void __tfw_busy_poll_follow(const struct sock *sk)
{
	unsigned int id = READ_ONCE(sk->sk_napi_id);

	/* Loopback has none. */
	if (id >= MIN_NAPI_ID)
		this_cpu_write(queue, id);
}

static bool is_over(void *core, unsigned long start)
{
	return tfw_tasks_pending(core) || need_resched() ||
	       time_after(busy_loop_current_time(), start + READ_ONCE(tfw_busy_poll_us));
}

void __tfw_busy_poll(struct tfw_core *core)
{
	unsigned int id = this_cpu_read(queue);

	if (!id || tfw_tasks_pending(core))
		return;
	napi_busy_loop(id, is_over, core, false, BUSY_POLL_BUDGET);
	if (tfw_tasks_pending(core))
		tfw_stat_inc(POLLS_HIT);
	else
		this_cpu_write(queue, 0);
}
#else
void __tfw_busy_poll_follow(const struct sock *sk)
{
}

void __tfw_busy_poll(struct tfw_core *core)
{
}
#endif
