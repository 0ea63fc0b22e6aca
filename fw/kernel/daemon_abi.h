/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the module and tempestad say to each other: ioctls on TFW_DAEMON_FILE, which
 * only the administrator can open. An open file becomes the manager, or a worker.
 *
 * The manager fetches an order, which names certificates and keys. It loads them,
 * joins workers to that order, and answers with the certificates' names. Once the
 * module runs with the order, those workers borrow sockets, shake hands, install
 * the keys with kernel TLS and give the sockets back.
 *
 * The file does not pin the module. When that goes, every eventfd is signalled, and
 * every ioctl fails with ENOTTY. No call but TFW_DAEMON_CHARGE waits.
 */
#ifndef TFW_DAEMON_ABI_H
#define TFW_DAEMON_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "fw/proxy/watch/record.h"

#define TFW_DAEMON_FILE		"/proc/tempesta/daemon"
#define TFW_DAEMON_VERSION	1
#define TFW_DAEMON_TEXT_MAX	(64 << 20)

/* Fails with EPROTO for another version, and with EBUSY if there is a manager. */
struct tfw_daemon_attach {
	__u32 version;
	__s32 eventfd;		/* is signalled when there may be an order */
};

/*
 * An order and an answer are items of the form "key=value", each ending in NUL.
 *
 *   any=1          a missing or unknown server name gets the first site
 *   site=NAME      starts a vhost's part; all that follow belong to it
 *   tickets=N      the lifetime of its tickets in seconds; absent if they are off
 *   secret=TEXT    what their keys derive from; absent for a random one
 *   place=TEXT     where the next file is named, to start a message with
 *   cert=PATH      certificates are numbered from 0, through the whole order
 *   key=PATH       follows its certificate
 *
 * A good answer has, for each certificate in turn, "cert=N" and then "name=NAME"
 * for each of its names and IP addresses, in lower case, IPv6 in brackets. Any
 * other is the one item "error=TEXT". Readers pass over keys that they don't know.
 *
 * TFW_DAEMON_ORDER gives each order once. It fails with EAGAIN if there is none,
 * and with EMSGSIZE, having set @len, if there is too little room. An answer that
 * is no longer wanted fails with ESTALE.
 */
struct tfw_daemon_text {
	__u64 serial;
	__u64 data;		/* a pointer */
	__u32 len;
	__u32 running;		/* from an order: the module runs with it already */
};

/* Between an order and its answer, or later for a worker that has died; else ESTALE. */
struct tfw_daemon_join {
	__u64 serial;
	__s32 eventfd;		/* is signalled once after a TFW_DAEMON_TAKE's EAGAIN */
	__u32 cpu;		/* whose connections it would best be woken for */
};

#define TFW_DAEMON_HTTP1	0x01
#define TFW_DAEMON_HTTP2	0x02
/* For a loan: TFW_DAEMON_CHARGE has to come before the work of a full handshake. */
#define TFW_DAEMON_METERED	0x04
/* For a return: */
#define TFW_DAEMON_RESUMED	0x08
#define TFW_DAEMON_FALLBACK	0x10	/* the site was chosen by "any" */

/*
 * A socket that is non-blocking, and at the start of a ClientHello. Taking fails
 * with EAGAIN if none waits, and with ESTALE once the worker's order is out of use:
 * it is then to finish what it has, and exit. The module shuts a socket down when
 * its time is up or it is no longer wanted; it still has to be given back.
 */
struct tfw_daemon_loan {
	__u32 id;
	__s32 fd;
	__u32 flags;		/* the protocols that may be chosen, and METERED */
	__u32 reserved;
};

/*
 * The worker has closed its descriptor. The module keeps the file open, so that
 * alone takes it out of no epoll set. With no protocol the handshake has failed.
 */
struct tfw_daemon_return {
	__u32 id;
	__u32 flags;
	__u32 cert;		/* the one that was, or on resumption would be, shown */
	__u32 max_record;	/* the client's max_fragment_length in bytes, or 0 */
};

/*
 * A read of TFW_LOG_FILE, into at least TFW_LOG_RING bytes, gives whole records. It waits
 * a fifth of a second at most, and then fails with EAGAIN. The serial changes at each reload.
 */
#define TFW_LOG_FILE		"/proc/tempesta/access_log"
#define TFW_LOG_RING		(1 << 20)
#define TFW_LOG_FAULT_MAX	256

struct tfw_daemon_logs {
	__u64 serial;
	__u32 version;		/* of the records */
	__u32 nr_logs;
	struct tfw_log_target logs[TFW_LOGS_MAX];
};

/* What the reader writes to that file. */
struct tfw_daemon_log_news {
	__u64 lost;			/* lines, since the last news */
	char fault[TFW_LOG_FAULT_MAX];	/* why, or empty while all is well */
};

#define TFW_DAEMON_ATTACH	_IOW(0xe7, 1, struct tfw_daemon_attach)
#define TFW_DAEMON_ORDER	_IOWR(0xe7, 2, struct tfw_daemon_text)
#define TFW_DAEMON_ANSWER	_IOW(0xe7, 3, struct tfw_daemon_text)
#define TFW_DAEMON_LOGS		_IOR(0xe7, 8, struct tfw_daemon_logs)
/* On a file of its own, which then needs no privilege and can do only what follows. */
#define TFW_DAEMON_JOIN		_IOW(0xe7, 4, struct tfw_daemon_join)
#define TFW_DAEMON_TAKE		_IOR(0xe7, 5, struct tfw_daemon_loan)
/* Its argument is a loan's id. Fails with EPERM if the client is past its limit. */
#define TFW_DAEMON_CHARGE	_IO(0xe7, 6)
#define TFW_DAEMON_GIVE		_IOW(0xe7, 7, struct tfw_daemon_return)

#endif /* TFW_DAEMON_ABI_H */
