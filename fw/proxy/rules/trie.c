// SPDX-License-Identifier: GPL-2.0
/*
 * Three tries share a hash table, in which a node is the slot of the edge that
 * leads to it. The first slot tried is the one behind the parent, so the part
 * of a needle that is its own lies in a row and takes no hashing.
 */
#include "fw/proxy/rules/trie.h"

#include "fw/str.h"

enum {
	NO_NODE,
	STARTS,		/* whole texts and prefixes */
	SUFFIXES,	/* spelt backwards */
	INFIXES,	/* an Aho-Corasick automaton */
	NR_RESERVED,
};

/* An edge from NO_NODE, which nobody looks for. */
#define RESERVED	1

struct tfw_trie_node {
	u32 edge;	/* the parent and a byte; 0 in a free slot */
	u32 end;	/* the first needle that ends here, or 0 */
};

struct tfw_trie_end {
	u32 id, next;
	bool whole;	/* the text has to end here too */
};

static __always_inline u32 edge_of(const struct tfw_trie *trie, u32 parent, u8 c)
{
	return parent << 8 | trie->fold[c];
}

/* The slot that has @edge, or the free one that would. */
static __always_inline u32 slot_of(const struct tfw_trie *trie, u32 edge)
{
	u32 stride = (edge * 0x9e3779b97f4a7c15ULL) >> 32 | 1;
	u32 slot = (edge >> 8) + 1;

	while (trie->nodes[slot].edge && trie->nodes[slot].edge != edge)
		slot = (slot + stride) & trie->mask;
	return slot;
}

static __always_inline u32 child(const struct tfw_trie *trie, u32 parent, u8 c)
{
	u32 slot = slot_of(trie, edge_of(trie, parent, c));

	return trie->nodes[slot].edge ? slot : NO_NODE;
}

static __always_inline u32 next_state(const struct tfw_trie *trie, u32 node, u8 c)
{
	for (; node; node = trie->fallbacks[node]) {
		u32 next = child(trie, node, c);

		if (next)
			return next;
	}
	return INFIXES;
}

static __always_inline void report(const struct tfw_trie_end *ends, u32 end,
				   bool whole, struct tfw_search *search)
{
	for (; end; end = ends[end].next)
		if (whole || !ends[end].whole)
			tfw_search_note(search, ends[end].id);
}

static __always_inline void descend(const struct tfw_trie *trie, size_t node,
				    const char *p, const char *last, int step,
				    struct tfw_search *search)
{
	const struct tfw_trie_node *nodes = trie->nodes;
	const u8 *fold = trie->fold;

	for (;; p += step) {
		u32 edge;

		if (unlikely(nodes[node].end))
			report(trie->ends, nodes[node].end, p == last, search);
		if (p == last)
			return;
		edge = node << 8 | fold[(u8)p[step < 0 ? -1 : 0]];
		if (likely(nodes[++node].edge == edge))
			continue;
		node = slot_of(trie, edge);
		if (!nodes[node].edge)
			return;
	}
}

static noinline void find_infixes(const struct tfw_trie *trie,
				  struct tfw_str text, struct tfw_search *search)
{
	u32 i, node = INFIXES, reported = 0;

	for (i = 0; i < text.len; i++) {
		u32 end;

		node = next_state(trie, node, text.data[i]);
		end = trie->nodes[node].end;
		if (unlikely(end) && end != reported) {
			report(trie->ends, end, false, search);
			reported = end;
		}
	}
}

void tfw_trie_search(const struct tfw_trie *trie, struct tfw_str text,
		     struct tfw_search *search)
{
	const char *end = text.data + text.len;

	if (trie->has_starts)
		descend(trie, STARTS, text.data, end, 1, search);
	if (trie->has_suffixes)
		descend(trie, SUFFIXES, end, text.data, -1, search);
	if (trie->fallbacks)
		find_infixes(trie, text, search);
}

static void insert(struct tfw_trie *trie, const struct tfw_needle *needle,
		   u32 end)
{
	bool backwards = needle->match == TFW_MATCH_SUFFIX;
	struct tfw_str text = needle->text;
	u32 i, node = backwards ? SUFFIXES : STARTS;

	if (needle->match == TFW_MATCH_CONTAINS)
		node = INFIXES;
	trie->has_starts |= node == STARTS;
	trie->has_suffixes |= node == SUFFIXES;
	for (i = 0; i < text.len; i++) {
		u32 edge = edge_of(trie, node,
				   text.data[backwards ? text.len - 1 - i : i]);

		node = slot_of(trie, edge);
		trie->nodes[node].edge = edge;
		if (!(i % SZ_4K))
			cond_resched();
	}
	trie->ends[end] = (struct tfw_trie_end){
		.id = needle->id, .next = trie->nodes[node].end,
		.whole = needle->match == TFW_MATCH_EQ,
	};
	trie->nodes[node].end = end;
}

/* A node falls back on its longest proper suffix, whose needles it ends too. */
static u32 link_child(struct tfw_trie *trie, u32 parent, u8 c)
{
	u32 node = child(trie, parent, c), *end = &trie->nodes[node].end;

	if (trie->fallbacks[node])
		return node;
	trie->fallbacks[node] = next_state(trie, trie->fallbacks[parent], c);
	while (*end)
		end = &trie->ends[*end].next;
	*end = trie->nodes[trie->fallbacks[node]].end;
	return node;
}

/* All needles go down in step, since a link rests on those of shorter ones. */
static int link_infixes(struct tfw_trie *trie, struct tfw_region *region,
			const struct tfw_needle *needles, u32 nr)
{
	struct {
		struct tfw_str text;
		u32 node;
	} *walks;
	u32 i, depth, nr_walks = 0;

	walks = kvcalloc(nr, sizeof(*walks), GFP_KERNEL | __GFP_NOWARN);
	trie->fallbacks = tfw_region_zalloc(region, (trie->mask + 1) * sizeof(u32));
	if (!walks || !trie->fallbacks) {
		kvfree(walks);
		return -ENOMEM;
	}
	for (i = 0; i < nr; i++) {
		if (needles[i].match != TFW_MATCH_CONTAINS)
			continue;
		walks[nr_walks].text = needles[i].text;
		walks[nr_walks++].node = INFIXES;
	}
	for (depth = 0; nr_walks; depth++) {
		for (i = nr_walks; i--;) {
			walks[i].node = link_child(trie, walks[i].node,
						   walks[i].text.data[depth]);
			if (depth + 1 == walks[i].text.len)
				walks[i] = walks[--nr_walks];
			cond_resched();
		}
	}
	kvfree(walks);
	return 0;
}

int tfw_trie_build(struct tfw_trie *trie, struct tfw_region *region,
		   const struct tfw_needle *needles, u32 nr, bool ignore_case)
{
	u32 i, nr_slots = 8, nr_nodes = NR_RESERVED;
	bool has_infixes = false;

	for (i = 0; i < nr; i++) {
		nr_nodes += needles[i].text.len;
		has_infixes |= needles[i].match == TFW_MATCH_CONTAINS;
	}
	while (nr_slots < nr_nodes + nr_nodes / 2)
		nr_slots *= 2;
	trie->mask = nr_slots - 1;
	trie->fold = tfw_region_zalloc(region, 256);
	trie->nodes = tfw_region_zalloc(region, (nr_slots + 1) * sizeof(*trie->nodes));
	trie->ends = tfw_region_zalloc(region, (nr + 1) * sizeof(*trie->ends));
	if (!trie->fold || !trie->nodes || !trie->ends)
		return -ENOMEM;

	for (i = 0; i < 256; i++)
		trie->fold[i] = ignore_case ? tfw_lower(i) : i;
	for (i = 0; i < NR_RESERVED; i++)
		trie->nodes[i].edge = RESERVED;
	/* The last slot needs one behind it too. */
	trie->nodes[nr_slots].edge = RESERVED;
	for (i = 0; i < nr; i++)
		insert(trie, &needles[i], i + 1);
	return has_infixes ? link_infixes(trie, region, needles, nr) : 0;
}
