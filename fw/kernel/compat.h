/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kernels. Kbuild probes for each TFW_HAVE_ macro. */
#ifndef TFW_COMPAT_H
#define TFW_COMPAT_H

#include <linux/eventfd.h>
#include <linux/mm.h>
#include <linux/skbuff.h>
#include <linux/sysctl.h>
#include <net/sock.h>

#ifndef TFW_HAVE_FRAGS_READABLE
#define skb_frags_readable(skb)	true
#endif

#ifndef TFW_HAVE_NET_REFCNT_UPGRADE
static inline void sk_net_refcnt_upgrade(struct sock *sk)
{
	sk->sk_net_refcnt = 1;
	get_net_track(sock_net(sk), &sk->ns_tracker, GFP_KERNEL);
	sock_inuse_add(sock_net(sk), 1);
}
#endif

#ifndef TFW_HAVE_TIMER_DELETE
#define timer_delete_sync(timer)	del_timer_sync(timer)
#endif

#ifdef TFW_HAVE_EVENTFD_COUNT
#define tfw_eventfd_signal(ctx)	eventfd_signal(ctx, 1)
#else
#define tfw_eventfd_signal(ctx)	eventfd_signal(ctx)
#endif

#ifdef TFW_HAVE_SYSCTL_CONST
#define TFW_CTL_TABLE	const struct ctl_table
#else
#define TFW_CTL_TABLE	struct ctl_table
#endif

/* @table ends in an empty entry, which only the older kernels want. */
#ifdef TFW_HAVE_SYSCTL_SIZE
#define tfw_register_sysctl(path, table) \
	register_net_sysctl_sz(&init_net, path, table, ARRAY_SIZE(table) - 1)
#else
#define tfw_register_sysctl(path, table) \
	register_net_sysctl(&init_net, path, table)
#endif

/* A shrinker that cannot be registered is freed. */
#ifdef TFW_HAVE_SHRINKER_ALLOC
#define tfw_shrinker_register(shrinker, name) (shrinker_register(shrinker), 0)
#else
#define shrinker_alloc(flags, name) kzalloc(sizeof(struct shrinker), GFP_KERNEL)

static inline int tfw_shrinker_register(struct shrinker *shrinker, const char *name)
{
	int err = register_shrinker(shrinker, "%s", name);

	if (err)
		kfree(shrinker);
	return err;
}

static inline void shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}
#endif

/* Security modules have no say on the kernel's own sockets, so this spares asking them. */
static inline int tfw_sendmsg(struct socket *sock, struct msghdr *msg)
{
	return READ_ONCE(sock->ops)->sendmsg(sock, msg, msg_data_left(msg));
}

/*
 * The sendpage of kernel TLS overruns the scatterlist of an open record that a copy has
 * filled. Kernels that splice in its place look first.
 */
#ifdef TFW_HAVE_SENDPAGE
#define TFW_KTLS_TAKES_PAGES	false
#else
#define TFW_KTLS_TAKES_PAGES	true
#endif

/* Sends pages by reference. Returns the bytes taken, or an error if none. */
static inline int tfw_send_pages(struct socket *sock, struct bio_vec *vec,
				 unsigned int nr, size_t len, int flags)
{
#ifdef TFW_HAVE_SENDPAGE
	int sent = 0;

	for (; nr--; vec++) {
		int more = nr ? MSG_MORE | MSG_SENDPAGE_NOTLAST : 0;
		int ret = kernel_sendpage(sock, vec->bv_page, vec->bv_offset,
					  vec->bv_len, flags | more);

		if (ret < 0)
			return sent ?: ret;
		sent += ret;
		if (ret < vec->bv_len)
			break;
	}
	return sent;
#else
	struct msghdr msg = { .msg_flags = flags | MSG_SPLICE_PAGES };

	iov_iter_bvec(&msg.msg_iter, ITER_SOURCE, vec, nr, len);
	return tfw_sendmsg(sock, &msg);
#endif
}

#endif /* TFW_COMPAT_H */
