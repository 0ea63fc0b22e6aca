// SPDX-License-Identifier: GPL-2.0
/*
 * Drops what blocked clients send to the listeners, before reassembly and
 * conntrack spend anything on it. The hooks run in softirq, under RCU. Of a
 * fragmented segment only the first piece has ports, and losing it is enough.
 */
#include <linux/inetdevice.h>
#include <linux/ip.h>
#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/addrconf.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "fw/kernel/blocklist.h"
#include "fw/kernel/worker.h"

static DECLARE_BITMAP(listened_ports, U16_MAX + 1);
static DEFINE_PER_CPU(u64, dropped);
static bool registered;

struct ports {
	__be16 source, dest;
};

static __always_inline bool is_this_host(const struct tfw_addr *addr, bool v4)
{
	if (v4)
		return __ip_dev_find(&init_net, get_unaligned((__be32 *)(addr->ip + 12)),
				     false);
	return IS_ENABLED(CONFIG_IPV6) &&
	       ipv6_chk_addr(&init_net, (const struct in6_addr *)addr->ip, NULL, 0);
}

/* A host that routes also sees packets for the same port of other hosts. */
static __always_inline bool is_listener(const struct tfw_addr *to, bool v4)
{
	const struct tfw_config *config = rcu_dereference(tfw_blocklist.config);
	struct tfw_addr any = v4 ? tfw_addr_any_v4(0) : (struct tfw_addr){};
	const struct tfw_listen_conf *conf;

	if (!config)
		return false;
	list_for_each_entry(conf, &config->listens, link) {
		if (conf->addr.port != to->port)
			continue;
		if (ipv6_addr_equal((const void *)conf->addr.ip, (const void *)to->ip))
			return true;
		if (ipv6_addr_equal((const void *)conf->addr.ip, (const void *)any.ip))
			return is_this_host(to, v4);
	}
	return false;
}

static __always_inline struct tfw_addr addr_of(const void *ip, __be16 port, bool v4)
{
	struct tfw_addr addr = tfw_addr_any_v4(ntohs(port));

	if (v4)
		memcpy(addr.ip + 12, ip, 4);
	else
		memcpy(addr.ip, ip, 16);
	return addr;
}

static __always_inline unsigned int judge(const struct sk_buff *skb, int tcp_offset,
					  const void *source, const void *dest, bool v4)
{
	const struct tfw_block *block;
	const struct ports *ports;
	struct tfw_addr from, to;
	struct ports copy;
	u64 now;

	ports = skb_header_pointer(skb, tcp_offset, sizeof(copy), &copy);
	if (!ports || !test_bit(ntohs(ports->dest), listened_ports))
		return NF_ACCEPT;
	now = tfw_now();
	from = addr_of(source, ports->source, v4);
	block = tfw_blocklist_find(&from, now);
	if (!block || tfw_block_spares(block, from.port, now))
		return NF_ACCEPT;
	to = addr_of(dest, ports->dest, v4);
	if (!is_listener(&to, v4))
		return NF_ACCEPT;
	this_cpu_inc(dropped);
	return NF_DROP;
}

static unsigned int tfw_drop_v4(void *priv, struct sk_buff *skb,
				const struct nf_hook_state *state)
{
	const struct iphdr *ip = ip_hdr(skb);

	if (ip->protocol != IPPROTO_TCP || ip->frag_off & htons(IP_OFFSET))
		return NF_ACCEPT;
	return judge(skb, skb_network_offset(skb) + ip->ihl * 4, &ip->saddr,
		     &ip->daddr, true);
}

static unsigned int tfw_drop_v6(void *priv, struct sk_buff *skb,
				const struct nf_hook_state *state)
{
	int offset = skb_network_offset(skb) + sizeof(struct ipv6hdr);
	const struct ipv6hdr *ip = ipv6_hdr(skb);
	u8 protocol = ip->nexthdr;
	__be16 fragment = 0;

	if (protocol != IPPROTO_TCP)
		offset = ipv6_skip_exthdr(skb, offset, &protocol, &fragment);
	if (offset < 0 || protocol != IPPROTO_TCP || fragment & htons(IP6_OFFSET))
		return NF_ACCEPT;
	return judge(skb, offset, &ip->saddr, &ip->daddr, false);
}

static const struct nf_hook_ops hooks[] = {
	{ .hook = tfw_drop_v4, .pf = NFPROTO_IPV4, .hooknum = NF_INET_PRE_ROUTING,
	  .priority = NF_IP_PRI_RAW_BEFORE_DEFRAG - 1 },
	{ .hook = tfw_drop_v6, .pf = NFPROTO_IPV6, .hooknum = NF_INET_PRE_ROUTING,
	  .priority = NF_IP6_PRI_RAW_BEFORE_DEFRAG - 1 },
};

/* A connection that slips in meanwhile is reset when it is accepted. */
void tfw_drop_watch(const struct tfw_config *config)
{
	const struct tfw_listen_conf *conf;

	bitmap_zero(listened_ports, U16_MAX + 1);
	if (config)
		list_for_each_entry(conf, &config->listens, link)
			set_bit(conf->addr.port, listened_ports);
}

int tfw_drop_switch(bool on)
{
	int err = 0;

	if (on == registered)
		return 0;
	if (on)
		err = nf_register_net_hooks(&init_net, hooks, ARRAY_SIZE(hooks));
	else
		nf_unregister_net_hooks(&init_net, hooks, ARRAY_SIZE(hooks));
	WRITE_ONCE(registered, on && !err);
	/* Unregistering does not wait for the hooks that are running. */
	if (!registered)
		synchronize_net();
	return err;
}

bool tfw_drop_is_on(void)
{
	return READ_ONCE(registered);
}

u64 tfw_drop_count(void)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(dropped, cpu));
	return sum;
}
