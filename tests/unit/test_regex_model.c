// SPDX-License-Identifier: GPL-2.0
/*
 * Random expressions are made as trees and printed. Sets of them must agree
 * with a matcher that walks the trees, and shares no code with the library.
 */
#include "lib/regex.h"
#include "tests/unit/unit.h"

#define PATTERNS	5
#define TEXT_MAX	28
#define ENDLESS		99

enum kind { BYTES, ASSERTION, SEQUENCE, CHOICE, REPEAT };

struct node {
	enum kind kind;
	u32 which;
	u32 least, most;
	const struct node *left, *right;
};

static const char alphabet[] = "aaabbAB1\n ";

/* With the members of the alphabet that they take: by case, and ignoring it. */
static const char *const atoms[][3] = {
	{ "a", "a", "aA" },
	{ "b", "b", "bB" },
	{ "\\x41", "A", "aA" },
	{ "\\n", "\n", "\n" },
	{ ".", "abAB1 ", "abAB1 " },
	{ "[a-b]", "ab", "abAB" },
	{ "[^a]", "bAB1\n ", "bB1\n " },
	{ "\\w", "abAB1", "abAB1" },
	{ "[\\s\\d]", "1\n ", "1\n " },
};

static const char *const assertions[] = { "^", "$", "\\z", "\\b", "\\B" };
static const char *const endless[] = { "*", "+", "{2,}" };

static struct node nodes[PATTERNS * 32];
static u32 nr_nodes;
static char text[TEXT_MAX + 1];
static u32 len;

static const struct node *grow(u32 depth)
{
	static const enum kind kinds[] = {
		BYTES, BYTES, BYTES, ASSERTION, CHOICE, REPEAT, REPEAT, REPEAT,
		SEQUENCE, SEQUENCE, SEQUENCE, SEQUENCE, SEQUENCE,
	};
	struct node *node = &nodes[nr_nodes++];

	node->kind = kinds[unit_random(depth ? ARRAY_SIZE(kinds) : 4)];
	node->which = unit_random(node->kind == BYTES ? ARRAY_SIZE(atoms) :
							ARRAY_SIZE(assertions));
	node->least = unit_random(3);
	node->most = unit_random(3) ? node->least + unit_random(4) : ENDLESS;
	if (node->kind >= SEQUENCE)
		node->left = grow(depth - 1);
	if (node->kind == SEQUENCE || node->kind == CHOICE)
		node->right = grow(depth - 1);
	return node;
}

static char *print(char *p, const struct node *node);

static char *print_operand(char *p, const struct node *node, bool grouped)
{
	return grouped ? stpcpy(print(stpcpy(p, "("), node), ")") : print(p, node);
}

static char *print(char *p, const struct node *node)
{
	switch (node->kind) {
	case BYTES:
		return stpcpy(p, atoms[node->which][0]);
	case ASSERTION:
		return stpcpy(p, assertions[node->which]);
	case SEQUENCE:
		p = print_operand(p, node->left, node->left->kind == CHOICE);
		return print_operand(p, node->right, node->right->kind == CHOICE);
	case CHOICE:
		return print(stpcpy(print(p, node->left), "|"), node->right);
	default:
		p = print_operand(p, node->left, node->left->kind != BYTES);
		if (node->most != ENDLESS)
			return p + sprintf(p, "{%u,%u}", node->least, node->most);
		return stpcpy(p, endless[node->least]);
	}
}

static bool holds(u32 assertion, u32 at)
{
	bool boundary = (at && isalnum(text[at - 1])) != !!isalnum(text[at]);
	bool results[] = {
		!at, at == len || !strcmp(text + at, "\n"), at == len, boundary, !boundary,
	};

	return results[assertion];
}

/* Given the offsets where @node may begin, as bits, those where it may end. */
static u32 ends(const struct node *node, u32 starts, bool ignore_case)
{
	u32 result = 0, i;

	switch (node->kind) {
	case BYTES:
		for (i = 0; i < len; i++)
			if (strchr(atoms[node->which][1 + ignore_case], text[i]))
				result |= BIT(i);
		return (starts & result) << 1;
	case ASSERTION:
		for (i = 0; i <= len; i++)
			result |= holds(node->which, i) << i;
		return starts & result;
	case SEQUENCE:
		return ends(node->right, ends(node->left, starts, ignore_case), ignore_case);
	case CHOICE:
		return ends(node->left, starts, ignore_case) |
		       ends(node->right, starts, ignore_case);
	default:
		for (i = 0; i <= node->most && (starts & ~result); i++) {
			if (i >= node->least)
				result |= starts;
			starts = ends(node->left, starts, ignore_case);
		}
		return result;
	}
}

static void make_text(void)
{
	u32 i;

	len = unit_random(unit_random(2) ? 6 : TEXT_MAX + 1);
	for (i = 0; i < len; i++)
		text[i] = alphabet[unit_random(sizeof(alphabet) - 1)];
	text[len] = '\0';
}

TEST(sets_agree_with_the_trees)
{
	struct tfw_regex_source sources[PATTERNS];
	const struct node *trees[PATTERNS];
	u32 round, n, i, outcomes[2] = {};
	char patterns[PATTERNS][512];

	for (round = 0; round < 400; round++) {
		const struct tfw_regex_set *set;
		struct tfw_region region = {};
		struct tfw_regex_error error;

		nr_nodes = 0;
		for (i = 0; i < PATTERNS; i++) {
			trees[i] = grow(4);
			n = print(patterns[i], trees[i]) - patterns[i];
			sources[i].pattern = tfw_str(patterns[i], n);
			sources[i].ignore_case = unit_random(2);
		}
		if (tfw_regex_compile(&set, &region, sources, PATTERNS, &error)) {
			CHECK_MSG(strstr(error.why, "automaton is too large"), "%s: %s",
				  patterns[error.index], error.why);
			continue;
		}
		for (n = 0; n < 50; n++) {
			unsigned long matched = 0;

			make_text();
			tfw_regex_match(set, tfw_str(text, len), &matched);
			for (i = 0; i < PATTERNS; i++) {
				bool want = ends(trees[i], BIT(len + 1) - 1,
						 sources[i].ignore_case);

				CHECK_MSG(test_bit(i, &matched) == want, "%s on \"%s\"",
					  patterns[i], text);
				outcomes[want]++;
			}
		}
		tfw_region_free(&region);
	}
	CHECK(outcomes[false] > 20000 && outcomes[true] > 20000);
}
