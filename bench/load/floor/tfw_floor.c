// SPDX-License-Identifier: GPL-2.0
/*
 * What the TCP stack costs a server that does no HTTP work at all: one kernel
 * thread discards whatever a connection has received and, once that is
 * request_len bytes, sends a fixed response. Clients must not pipeline. There
 * are no limits and no timeouts, so this is for a benchmark guest only.
 *
 * The thread owns every connection. Wake-ups, which come in any context, only
 * put one on the ready list.
 */
#include <linux/kthread.h>
#include <linux/module.h>
#include <net/tcp.h>

#define TFW_FLOOR_PORT		80
#define TFW_FLOOR_BACKLOG	4096
#define TFW_FLOOR_HEAD_MAX	128
#define TFW_FLOOR_BODY		612

struct tfw_floor_conn {
	struct socket *sock;
	struct wait_queue_entry wait;
	struct list_head ready_node;
	struct list_head all_node;
	unsigned int received;
};

static bool keepalive = true;
module_param(keepalive, bool, 0444);
MODULE_PARM_DESC(keepalive, "Keep a connection open after a response");

static unsigned int request_len = 1;
module_param(request_len, uint, 0444);
MODULE_PARM_DESC(request_len, "Bytes to wait for, if a request spans packets");

static char response[TFW_FLOOR_HEAD_MAX + TFW_FLOOR_BODY];
static int response_len;

static struct task_struct *thread;
static struct tfw_floor_conn listener;
static LIST_HEAD(all_conns);
static LIST_HEAD(ready_conns);
static DEFINE_SPINLOCK(ready_lock);

static void tfw_floor_queue(struct tfw_floor_conn *conn)
{
	unsigned long flags;

	spin_lock_irqsave(&ready_lock, flags);
	if (list_empty(&conn->ready_node))
		list_add_tail(&conn->ready_node, &ready_conns);
	spin_unlock_irqrestore(&ready_lock, flags);
}

static struct tfw_floor_conn *tfw_floor_dequeue(void)
{
	struct tfw_floor_conn *conn;

	spin_lock_irq(&ready_lock);
	conn = list_first_entry_or_null(&ready_conns, struct tfw_floor_conn,
					ready_node);
	if (conn)
		list_del_init(&conn->ready_node);
	spin_unlock_irq(&ready_lock);
	return conn;
}

static int tfw_floor_wake(struct wait_queue_entry *wait, unsigned int mode,
			  int flags, void *key)
{
	tfw_floor_queue(container_of(wait, struct tfw_floor_conn, wait));
	wake_up_process(thread);
	return 0;
}

static void tfw_floor_watch(struct tfw_floor_conn *conn, struct socket *sock)
{
	conn->sock = sock;
	INIT_LIST_HEAD(&conn->ready_node);
	init_waitqueue_func_entry(&conn->wait, tfw_floor_wake);
	add_wait_queue(sk_sleep(sock->sk), &conn->wait);
	/* Whatever came before this point woke nobody. */
	tfw_floor_queue(conn);
}

static void tfw_floor_release(struct tfw_floor_conn *conn)
{
	remove_wait_queue(sk_sleep(conn->sock->sk), &conn->wait);
	spin_lock_irq(&ready_lock);
	list_del(&conn->ready_node);
	spin_unlock_irq(&ready_lock);
	sock_release(conn->sock);
}

static void tfw_floor_close(struct tfw_floor_conn *conn)
{
	tfw_floor_release(conn);
	list_del(&conn->all_node);
	kfree(conn);
}

static void tfw_floor_accept(void)
{
	struct tfw_floor_conn *conn;
	struct socket *sock;

	/* A failed accept would allocate and free a socket for nothing. */
	while (inet_csk_listen_poll(listener.sock->sk) &&
	       !kernel_accept(listener.sock, &sock, O_NONBLOCK)) {
		conn = kzalloc(sizeof(*conn), GFP_KERNEL);
		if (!conn) {
			sock_release(sock);
			continue;
		}
		list_add(&conn->all_node, &all_conns);
		tfw_floor_watch(conn, sock);
		cond_resched();
	}
}

static int tfw_floor_discard(read_descriptor_t *desc, struct sk_buff *skb,
			     unsigned int offset, size_t len)
{
	return len;
}

static bool tfw_floor_respond(struct socket *sock)
{
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL };
	struct kvec vec = { .iov_base = response, .iov_len = response_len };

	return kernel_sendmsg(sock, &msg, &vec, 1, vec.iov_len) == response_len;
}

static void tfw_floor_serve(struct tfw_floor_conn *conn)
{
	read_descriptor_t desc = { .count = 1 };
	struct sock *sk = conn->sock->sk;
	bool done;
	int len;

	lock_sock(sk);
	len = tcp_read_sock(sk, &desc, tfw_floor_discard);
	done = len < 0 || (sk->sk_shutdown & RCV_SHUTDOWN);
	release_sock(sk);

	if (len > 0)
		conn->received += len;
	if (conn->received >= request_len) {
		conn->received = 0;
		if (!tfw_floor_respond(conn->sock) || !keepalive)
			done = true;
	}
	if (done)
		tfw_floor_close(conn);
}

static int tfw_floor_run(void *unused)
{
	struct tfw_floor_conn *conn;

	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		conn = tfw_floor_dequeue();
		if (!conn) {
			schedule();
			continue;
		}
		__set_current_state(TASK_RUNNING);
		if (conn == &listener)
			tfw_floor_accept();
		else
			tfw_floor_serve(conn);
		cond_resched();
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

static void tfw_floor_make_response(void)
{
	int head = scnprintf(response, TFW_FLOOR_HEAD_MAX,
			     "HTTP/1.1 200 OK\r\n"
			     "Content-Type: text/html\r\n"
			     "Content-Length: %d\r\n"
			     "Connection: %s\r\n\r\n",
			     TFW_FLOOR_BODY, keepalive ? "keep-alive" : "close");

	memset(response + head, 'x', TFW_FLOOR_BODY);
	response_len = head + TFW_FLOOR_BODY;
}

static int __init tfw_floor_init(void)
{
	struct sockaddr_in addr = {
		.sin_family = AF_INET,
		.sin_port = htons(TFW_FLOOR_PORT),
	};
	struct socket *sock;
	int err;

	tfw_floor_make_response();

	/* A kernel socket would stop retransmitting once it is released. */
	err = __sock_create(&init_net, AF_INET, SOCK_STREAM, IPPROTO_TCP, &sock,
			    0);
	if (err)
		return err;
	sock_set_reuseaddr(sock->sk);
	tcp_sock_set_nodelay(sock->sk);
	err = kernel_bind(sock, (struct sockaddr *)&addr, sizeof(addr));
	if (err)
		goto err_sock;
	err = kernel_listen(sock, TFW_FLOOR_BACKLOG);
	if (err)
		goto err_sock;

	thread = kthread_create(tfw_floor_run, NULL, "tfw_floor");
	if (IS_ERR(thread)) {
		err = PTR_ERR(thread);
		goto err_sock;
	}
	/* Sockets go on waking the thread after it has stopped. */
	get_task_struct(thread);
	tfw_floor_watch(&listener, sock);
	wake_up_process(thread);
	return 0;

err_sock:
	sock_release(sock);
	return err;
}

static void __exit tfw_floor_exit(void)
{
	struct tfw_floor_conn *conn, *next;

	kthread_stop(thread);
	tfw_floor_release(&listener);
	list_for_each_entry_safe(conn, next, &all_conns, all_node)
		tfw_floor_close(conn);
	put_task_struct(thread);
}

module_init(tfw_floor_init);
module_exit(tfw_floor_exit);
MODULE_DESCRIPTION("The cost of TCP alone, as a floor for benchmarks");
MODULE_LICENSE("GPL");
