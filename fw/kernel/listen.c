// SPDX-License-Identifier: GPL-2.0
#include <net/inet_connection_sock.h>
#include <net/tcp.h>

#include "fw/kernel/listen.h"
#include "fw/kernel/sock.h"
#include "fw/kernel/worker.h"
#include "lib/log.h"

#define BACKLOG		4096
#define ACCEPTS_A_TURN	16
#define RETRY_MS	100
#define HALF_LIFE_MS	10000

struct acceptor {
	struct tfw_task task;
	const struct listener *listener;
	struct socket *socket;	/* NULL if the CPU was offline */
	struct wait_queue_entry wait;
} ____cacheline_aligned;

struct listener {
	struct list_head link;
	struct tfw_addr addr;
	u32 protocols;
	bool accepting;
	struct acceptor acceptors[];
};

/* How many connections a core has lately been given by the NIC. */
struct arrivals {
	u64 epoch;
	u32 count;
	unsigned int next_cpu;
};

static LIST_HEAD(listeners);
static DEFINE_PER_CPU_ALIGNED(struct arrivals, arrivals);

static u32 recent(const struct arrivals *a, u64 epoch)
{
	s64 age = epoch - READ_ONCE(a->epoch);

	return READ_ONCE(a->count) >> clamp(age, 0LL, 31LL);
}

/*
 * A NIC with fewer queues than there are CPUs leaves some without work. They get
 * their turn of everyone else's connections; all others stay where they arrive.
 */
static struct tfw_core *choose_core(void)
{
	struct tfw_core *core = tfw_core();
	struct arrivals *mine = &per_cpu(arrivals, core->id);
	u64 epoch = core->now / HALF_LIFE_MS;
	u32 count = recent(mine, epoch) + 1;
	unsigned int cpu = cpumask_next(mine->next_cpu, cpu_online_mask);

	if (cpu >= nr_cpu_ids)
		cpu = cpumask_first(cpu_online_mask);
	mine->next_cpu = cpu;
	WRITE_ONCE(mine->count, count);
	WRITE_ONCE(mine->epoch, epoch);
	if (cpu == core->id || recent(&per_cpu(arrivals, cpu), epoch) >= count / 4)
		return core;
	return tfw_core_of(cpu);
}

/* Returns 0 if none is left, -EAGAIN after @max, or -ENOBUFS. */
static int accept_up_to(const struct acceptor *acceptor, unsigned int max)
{
	struct sock *sk = acceptor->socket->sk;

	while (!reqsk_queue_empty(&inet_csk(sk)->icsk_accept_queue)) {
		struct socket *socket;

		if (!max--)
			return -EAGAIN;
		if (kernel_accept(acceptor->socket, &socket, O_NONBLOCK))
			return -ENOBUFS;
		tfw_stat_inc(CLIENT_ATTEMPTS);
		tfw_sock_accepted(socket, READ_ONCE(acceptor->listener->protocols),
				  choose_core());
	}
	return 0;
}

static void accept_some(struct tfw_task *task)
{
	int err = accept_up_to(container_of(task, struct acceptor, task), ACCEPTS_A_TURN);

	if (err == -EAGAIN)
		tfw_task_yield(task);
	else if (err)
		tfw_task_set_deadline(task, tfw_core()->now + RETRY_MS);
}

/* With a @cpu below 0 the socket shares its port with no other. */
static int bind_socket(const struct tfw_addr *addr, int cpu,
		       struct socket **socket)
{
	union tfw_sockaddr sa;
	int err = tfw_socket_create(addr, socket);

	if (err)
		return err;
	sock_set_reuseaddr((*socket)->sk);
	(*socket)->sk->sk_ipv6only = !tfw_addr_is_v4(addr);
	if (cpu >= 0) {
		sock_set_reuseport((*socket)->sk);
		err = sock_setsockopt(*socket, SOL_SOCKET, SO_INCOMING_CPU,
				      KERNEL_SOCKPTR(&cpu), sizeof(cpu));
	}
	return err ?: kernel_bind(*socket, &sa.any, tfw_sockaddr(&sa, addr));
}

/* SO_REUSEPORT alone would share the port with another of root's servers. */
static int check_free(const struct tfw_addr *addr)
{
	const struct listener *listener;
	struct socket *socket = NULL;
	int err;

	list_for_each_entry(listener, &listeners, link)
		if (listener->addr.port == addr->port &&
		    tfw_addr_is_v4(&listener->addr) == tfw_addr_is_v4(addr))
			return 0;
	err = bind_socket(addr, -1, &socket);
	if (socket)
		sock_release(socket);
	return err;
}

static void listener_free(struct listener *listener)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (listener->acceptors[cpu].socket)
			sock_release(listener->acceptors[cpu].socket);
	list_del(&listener->link);
	kvfree(listener);
}

static int listener_open(const struct tfw_addr *addr)
{
	struct listener *listener;
	int err = check_free(addr);
	unsigned int cpu;

	if (err)
		return err;
	listener = kvzalloc(struct_size(listener, acceptors, nr_cpu_ids),
			    GFP_KERNEL);
	if (!listener)
		return -ENOMEM;
	listener->addr = *addr;
	list_add_tail(&listener->link, &listeners);

	for_each_online_cpu(cpu) {
		struct socket **socket = &listener->acceptors[cpu].socket;

		err = bind_socket(addr, cpu, socket) ?:
		      kernel_listen(*socket, BACKLOG);
		if (err)
			return err;
	}
	return 0;
}

static bool is_open(const struct tfw_addr *addr)
{
	const struct listener *listener;

	list_for_each_entry(listener, &listeners, link)
		if (tfw_addr_eq(&listener->addr, addr))
			return true;
	return false;
}

static void report(const struct tfw_listen_conf *conf, int err)
{
	char addr[TFW_ADDR_TEXT_MAX];
	const char *why = "the kernel refuses it";

	if (err == -EADDRINUSE)
		why = "the address is already in use";
	else if (err == -EADDRNOTAVAIL)
		why = "this host has no such address";
	else if (err == -EAFNOSUPPORT)
		why = "IPv6 is switched off";
	else if (err == -ENOMEM)
		why = "out of memory";
	tfw_addr_format(&conf->addr, addr);
	tfw_error("%s:%u:%u: cannot listen on %s: %s (%pe)", conf->place.file,
		  conf->place.line, conf->place.column, addr, why, ERR_PTR(err));
}

int tfw_listen_prepare(const struct tfw_config *config)
{
	const struct tfw_listen_conf *conf;
	struct listener *listener, *tmp;
	int err;

	list_for_each_entry(conf, &config->listens, link) {
		err = is_open(&conf->addr) ? 0 : listener_open(&conf->addr);
		if (err)
			goto err_close;
	}
	return 0;

err_close:
	report(conf, err);
	list_for_each_entry_safe(listener, tmp, &listeners, link)
		if (!listener->accepting)
			listener_free(listener);
	return err;
}

static void start_accepting(void *arg)
{
	struct listener *listener = arg;
	struct acceptor *acceptor = &listener->acceptors[tfw_core()->id];

	if (!acceptor->socket)
		return;
	acceptor->listener = listener;
	tfw_task_init(&acceptor->task, tfw_core(), accept_some);
	tfw_socket_watch(acceptor->socket, &acceptor->wait, &acceptor->task);
	tfw_task_wake(&acceptor->task);
}

static void stop_accepting(void *arg)
{
	struct listener *listener = arg;
	struct acceptor *acceptor = &listener->acceptors[tfw_core()->id];

	if (!acceptor->socket)
		return;
	remove_wait_queue(sk_sleep(acceptor->socket->sk), &acceptor->wait);
	tfw_task_cancel(&acceptor->task);
	/* Those that wait think that they are connected, and may have sent a request. */
	accept_up_to(acceptor, BACKLOG);
	kernel_sock_shutdown(acceptor->socket, SHUT_RDWR);
}

static bool has_lost_listener(const struct tfw_conn *conn)
{
	struct tfw_peer peer;
	struct tfw_addr any;

	tfw_socket_ends(tfw_socket(conn), &peer);
	any = tfw_addr_is_v4(&peer.local) ? tfw_addr_any_v4(peer.local.port) :
					    (struct tfw_addr){ .port = peer.local.port };
	return !is_open(&peer.local) && !is_open(&any);
}

static void dismiss_clients(void *arg)
{
	tfw_conn_dismiss_clients(has_lost_listener);
}

static const struct tfw_listen_conf *conf_of(const struct tfw_config *config,
					     const struct tfw_addr *addr)
{
	const struct tfw_listen_conf *conf;

	if (config)
		list_for_each_entry(conf, &config->listens, link)
			if (tfw_addr_eq(&conf->addr, addr))
				return conf;
	return NULL;
}

void tfw_listen_commit(const struct tfw_config *config)
{
	struct listener *listener, *tmp;
	bool closed = false;

	list_for_each_entry_safe(listener, tmp, &listeners, link) {
		const struct tfw_listen_conf *conf = conf_of(config, &listener->addr);

		if (!conf) {
			tfw_workers_call(stop_accepting, listener);
			listener_free(listener);
			closed = true;
			continue;
		}
		WRITE_ONCE(listener->protocols, conf->protocols);
		if (!listener->accepting)
			tfw_workers_call(start_accepting, listener);
		listener->accepting = true;
	}
	if (closed)
		tfw_workers_call(dismiss_clients, NULL);
}
