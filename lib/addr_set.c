// SPDX-License-Identifier: GPL-2.0
#include "lib/addr_set.h"

#define V4_START	96

struct number {
	u64 high, low;
};

struct tfw_addr_range {
	struct number first, last;
};

static int parse_ip(struct tfw_addr *addr, struct tfw_str text)
{
	if (!text.len || text.data[0] != '[')
		return tfw_addr_parse_ip(addr, text);
	return tfw_addr_parse(addr, text, 0) || addr->port ? -EINVAL : 0;
}

int tfw_cidr_parse(struct tfw_cidr *cidr, struct tfw_str text)
{
	const char *end = text.data + text.len;
	const char *p = memchr(text.data, '/', text.len) ?: end;
	u32 len = 0;

	if (parse_ip(&cidr->addr, tfw_str(text.data, p - text.data)))
		return -EINVAL;
	cidr->len = 128;
	if (p == end)
		return 0;
	if (++p == end)
		return -EINVAL;
	for (; p < end && isdigit(*p) && len <= 128; p++)
		len = len * 10 + *p - '0';
	if (!memchr(text.data, ':', text.len))
		len += V4_START;
	cidr->len = len;
	return p == end && len <= 128 ? 0 : -EINVAL;
}

static struct number number_of(const struct tfw_addr *addr)
{
	return (struct number){
		get_unaligned_be64(addr->ip), get_unaligned_be64(addr->ip + 8)
	};
}

static bool below(struct number a, struct number b)
{
	return a.high != b.high ? a.high < b.high : a.low < b.low;
}

/* The bits of a word that follow its first @len. */
static u64 host_bits(int len)
{
	return len >= 64 ? 0 : U64_MAX >> max(len, 0);
}

int tfw_addr_set_add(struct tfw_addr_set *set, struct tfw_region *region,
		     const struct tfw_cidr *cidr)
{
	bool v4 = tfw_addr_is_v4(&cidr->addr) && cidr->len >= V4_START;
	u64 high = host_bits(cidr->len), low = host_bits(cidr->len - 64);
	struct tfw_addr_ranges *family = v4 ? &set->v4 : &set->v6;
	struct number n = number_of(&cidr->addr);
	struct tfw_addr_range *ranges;

	ranges = tfw_region_extend(region, family->ranges, family->nr,
				   sizeof(*ranges));
	if (!ranges)
		return -ENOMEM;
	ranges[family->nr++] = (struct tfw_addr_range){
		.first = { n.high & ~high, n.low & ~low },
		.last = { n.high | high, n.low | low },
	};
	family->ranges = ranges;
	return 0;
}

static int compare_starts(const void *left, const void *right)
{
	const struct tfw_addr_range *a = left, *b = right;

	/* sort() never yields, and a million ranges take it seconds. */
	cond_resched();
	return below(b->first, a->first) - below(a->first, b->first);
}

static void merge(struct tfw_addr_ranges *family)
{
	struct tfw_addr_range *kept = family->ranges;
	u32 i;

	if (!family->nr)
		return;
	sort(family->ranges, family->nr, sizeof(*kept), compare_starts, NULL);
	for (i = 1; i < family->nr; i++) {
		const struct tfw_addr_range *next = &family->ranges[i];

		if (below(kept->last, next->first))
			*++kept = *next;
		else if (below(kept->last, next->last))
			kept->last = next->last;
	}
	family->nr = kept + 1 - family->ranges;
	cond_resched();
}

void tfw_addr_set_finish(struct tfw_addr_set *set)
{
	merge(&set->v4);
	merge(&set->v6);
}

bool tfw_addr_set_has(const struct tfw_addr_set *set,
		      const struct tfw_addr *addr)
{
	const struct tfw_addr_ranges *family;
	struct number n = number_of(addr);
	u32 from = 0, to;

	family = tfw_addr_is_v4(addr) ? &set->v4 : &set->v6;
	for (to = family->nr; from < to;) {
		u32 middle = from + (to - from) / 2;

		if (below(n, family->ranges[middle].first))
			to = middle;
		else if (below(family->ranges[middle].last, n))
			from = middle + 1;
		else
			return true;
	}
	return false;
}
