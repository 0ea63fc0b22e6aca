// SPDX-License-Identifier: GPL-2.0
/*
 * Turns a pattern into a program in one pass. Jumps are relative, so that a
 * finished part can be moved to make room for a fork, or copied to repeat it.
 */
#include "lib/regex/scan.h"

#define DEPTH_MAX	64
#define COUNT_MAX	4096
#define ENDLESS		U32_MAX
#define NOWHERE		(-1)

struct group {
	u32 opening;		/* in the pattern */
	u32 outer_flags;
	int start;
	int branch;		/* where the current alternative starts */
	int exits;		/* the jumps that end the others, linked by arg */
};

struct parser {
	struct tfw_regex_scanner scanner;
	struct tfw_regex_program *program;
	int operand;		/* where what a repetition would repeat starts */
	u32 depth;
	struct group groups[DEPTH_MAX + 1];
};

static const struct {
	const char *text;
	enum tfw_regex_op op;
} assertions[] = {
	{ "^",		TFW_REGEX_AT_START },
	{ "\\A",	TFW_REGEX_AT_START },
	{ "$",		TFW_REGEX_AT_END_OR_LAST_NEWLINE },
	{ "\\Z",	TFW_REGEX_AT_END_OR_LAST_NEWLINE },
	{ "\\z",	TFW_REGEX_AT_END },
	{ "\\b",	TFW_REGEX_AT_BOUNDARY },
	{ "\\B",	TFW_REGEX_AT_NO_BOUNDARY },
};

static const struct {
	const char *text;
	const char *why;
} unsupported_groups[] = {
	{ "=",	"look-ahead is not supported" },
	{ "!",	"look-ahead is not supported" },
	{ "<=",	"look-behind is not supported" },
	{ "<!",	"look-behind is not supported" },
	{ ">",	"atomic groups are not supported: nothing backtracks" },
	{ "(",	"conditions are not supported" },
	{ "#",	"comments are not supported" },
	{ "P=",	"backreferences cannot be matched in linear time" },
	{ "P>",	"recursion cannot be matched in linear time" },
	{ "&",	"recursion cannot be matched in linear time" },
	{ "R",	"recursion cannot be matched in linear time" },
};

static bool take(struct parser *p, const char *word)
{
	return tfw_regex_take(&p->scanner, word);
}

static int refuse(struct parser *p, const char *why)
{
	return tfw_regex_refuse(&p->scanner, why);
}

static int reserve(struct parser *p, u32 steps)
{
	if (p->program->nr_steps + steps > TFW_REGEX_PROGRAM_MAX)
		return refuse(p, "the pattern is too large once its repetitions are written out");
	return 0;
}

static void insert(struct tfw_regex_program *program, u32 at, u16 op, int arg)
{
	struct tfw_regex_step *step = &program->steps[at];

	memmove(step + 1, step, (program->nr_steps++ - at) * sizeof(*step));
	*step = (struct tfw_regex_step){ op, arg };
}

static void append(struct tfw_regex_program *program, u16 op, int arg)
{
	insert(program, program->nr_steps, op, arg);
}

static int emit(struct parser *p, u16 op, int arg)
{
	int err = reserve(p, 1);

	if (!err)
		append(p->program, op, arg);
	return err;
}

static bool is_wide(const struct tfw_regex_bytes *set)
{
	u32 c, nr = 0;

	for (c = 0; c < 256; c++)
		nr += test_bit(c, set->map);
	return nr > 128;
}

static bool takes_wide(const struct tfw_regex_program *program, u32 at)
{
	for (; at < program->nr_steps; at++)
		if (program->steps[at].op == TFW_REGEX_BYTE)
			return is_wide(&program->sets[program->steps[at].arg]);
	return false;
}

static int repeat(struct parser *p, u32 at, u32 least, u32 most)
{
	struct tfw_regex_program *program = p->program;
	u32 copies = most == ENDLESS ? max(least, 1U) : most;
	u32 forks = most == ENDLESS ? 1 + !least : most - least;
	u32 len = program->nr_steps - at, end = at + copies * len + forks, i;
	struct tfw_regex_step *steps = program->steps;

	if (!most || !len) {
		program->nr_steps = at;
		return 0;
	}
	if (reserve(p, end - program->nr_steps))
		return -EINVAL;
	program->has_gap |= most > 2 && takes_wide(program, at);

	if (!least) {
		insert(program, at, TFW_REGEX_FORK, end - at);
		at++;
	}
	for (i = 1; i < copies; i++) {
		if (i >= least)
			append(program, TFW_REGEX_FORK, end - program->nr_steps);
		memcpy(&steps[program->nr_steps], &steps[at], len * sizeof(*steps));
		if (i > least && len == 1 && steps[at].op == TFW_REGEX_BYTE)
			steps[program->nr_steps].slack = 2 * (i - least);
		program->nr_steps += len;
	}
	if (most == ENDLESS)
		append(program, TFW_REGEX_FORK, -(int)len);
	return 0;
}

/* A number that is too large comes out as COUNT_MAX + 1. */
static bool take_number(struct tfw_regex_scanner *s, u32 *n)
{
	u32 start = s->at;
	int c;

	for (*n = 0; (c = tfw_regex_peek(s, 0)) >= '0' && c <= '9'; s->at++)
		*n = min_t(u32, *n * 10 + c - '0', COUNT_MAX + 1);
	return s->at > start;
}

/* Returns 1 for {n}, {n,} or {n,m}, and 0 if the brace is only a brace. */
static int take_counts(struct parser *p, u32 *least, u32 *most)
{
	bool has_least = take_number(&p->scanner, least);
	bool has_comma = take(p, ",");
	bool has_most = take_number(&p->scanner, most);

	if (!has_most)
		*most = has_comma ? ENDLESS : *least;
	if (!take(p, "}") || (!has_least && !has_most)) {
		p->scanner.at = p->scanner.token;
		return 0;
	}
	/* Versions of PCRE disagree about this one. */
	if (!has_least)
		return refuse(p, "{,n} is ambiguous: write {0,n}");
	if (*least > COUNT_MAX || (*most > COUNT_MAX && *most != ENDLESS))
		return refuse(p, "a count may be at most 4096");
	if (*least > *most)
		return refuse(p, "the counts are in the wrong order");
	return 1;
}

static int take_repetition(struct parser *p, u32 *least, u32 *most)
{
	if (take(p, "{"))
		return take_counts(p, least, most);
	*least = tfw_regex_peek(&p->scanner, 0) == '+';
	*most = tfw_regex_peek(&p->scanner, 0) == '?' ? 1 : ENDLESS;
	return take(p, "*") || take(p, "+") || take(p, "?");
}

static int parse_repetition(struct parser *p, int operand, u32 least, u32 most)
{
	if (operand == NOWHERE)
		return refuse(p, "there is nothing to repeat");
	if (take(p, "+"))
		return refuse(p, "possessive repetition is not supported: nothing backtracks");
	/* Laziness changes where a match ends, never whether there is one. */
	take(p, "?");
	return repeat(p, operand, least, most);
}

static int parse_bar(struct parser *p)
{
	struct tfw_regex_program *program = p->program;
	struct group *group = &p->groups[p->depth];

	if (reserve(p, 2))
		return -EINVAL;
	insert(program, group->branch, TFW_REGEX_FORK,
	       program->nr_steps + 2 - group->branch);
	append(program, TFW_REGEX_JUMP, group->exits);
	group->exits = program->nr_steps - 1;
	group->branch = program->nr_steps;
	return 0;
}

static void join_branches(struct tfw_regex_program *program, const struct group *group)
{
	int at, next;

	for (at = group->exits; at != NOWHERE; at = next) {
		next = program->steps[at].arg;
		program->steps[at].arg = program->nr_steps - at;
	}
}

static int skip_name(struct parser *p, const char *closing)
{
	struct tfw_regex_scanner *s = &p->scanner;
	u32 start = s->at;

	while (tfw_regex_is_word(tfw_regex_peek(s, 0)))
		s->at++;
	return s->at > start && take(p, closing) ? 0 :
	       refuse(p, "the group's name is malformed");
}

static void take_flags(struct parser *p, bool on)
{
	for (;;) {
		u32 flag = take(p, "i") ? TFW_REGEX_IGNORE_CASE :
			   take(p, "s") ? TFW_REGEX_DOT_ALL : 0;

		if (!flag)
			return;
		p->scanner.flags = on ? p->scanner.flags | flag : p->scanner.flags & ~flag;
	}
}

/* Reads what follows "(?". Returns 1 if that only set flags, and has ended. */
static int parse_extension(struct parser *p)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(unsupported_groups); i++)
		if (take(p, unsupported_groups[i].text))
			return refuse(p, unsupported_groups[i].why);
	if (take(p, "<") || take(p, "P<"))
		return skip_name(p, ">");
	if (take(p, "'"))
		return skip_name(p, "'");
	take_flags(p, true);
	if (take(p, "-"))
		take_flags(p, false);
	if (take(p, ")"))
		return 1;
	if (take(p, ":"))
		return 0;
	return refuse(p, "after (? only a colon, a name or the flags i and s are supported");
}

static int parse_opening(struct parser *p)
{
	struct group group = {
		.opening = p->scanner.token,
		.outer_flags = p->scanner.flags,
		.start = p->program->nr_steps,
		.branch = p->program->nr_steps,
		.exits = NOWHERE,
	};
	int ret = take(p, "?") ? parse_extension(p) : 0;

	if (ret)
		return min(ret, 0);
	if (p->depth == DEPTH_MAX)
		return refuse(p, "groups may nest at most 64 deep");
	p->groups[++p->depth] = group;
	return 0;
}

static int parse_closing(struct parser *p)
{
	const struct group *group = &p->groups[p->depth];

	if (!p->depth)
		return refuse(p, "this ) closes nothing");
	join_branches(p->program, group);
	p->scanner.flags = group->outer_flags;
	p->operand = group->start;
	p->depth--;
	return 0;
}

static int parse_token(struct parser *p)
{
	struct tfw_regex_program *program = p->program;
	int operand = p->operand, ret;
	u32 least, most, i;

	p->operand = NOWHERE;
	ret = take_repetition(p, &least, &most);
	if (ret)
		return ret < 0 ? ret : parse_repetition(p, operand, least, most);
	if (take(p, "|"))
		return parse_bar(p);
	if (take(p, "("))
		return parse_opening(p);
	if (take(p, ")"))
		return parse_closing(p);
	for (i = 0; i < ARRAY_SIZE(assertions); i++) {
		if (take(p, assertions[i].text)) {
			program->has_boundary |= assertions[i].op >= TFW_REGEX_AT_BOUNDARY;
			return emit(p, assertions[i].op, 0);
		}
	}
	p->operand = program->nr_steps;
	ret = tfw_regex_scan_bytes(&p->scanner, &program->sets[program->nr_sets]);
	return ret ?: emit(p, TFW_REGEX_BYTE, program->nr_sets++);
}

int tfw_regex_parse(struct tfw_regex_program *program, struct tfw_region *region,
		    const struct tfw_regex_source *source,
		    struct tfw_regex_error *error)
{
	struct parser *p = tfw_region_zalloc(region, sizeof(*p));
	u32 len = source->pattern.len;
	int err;

	if (!p)
		return -ENOMEM;
	p->scanner.text = source->pattern;
	p->scanner.flags = source->ignore_case ? TFW_REGEX_IGNORE_CASE : 0;
	p->scanner.error = error;
	p->program = program;
	p->operand = NOWHERE;
	p->groups[0].exits = NOWHERE;
	if (len > TFW_REGEX_PATTERN_MAX)
		return refuse(p, "a pattern may be at most 4096 bytes long");

	*program = (struct tfw_regex_program){};
	program->sets = tfw_region_zalloc(region, len * sizeof(*program->sets));
	program->steps = tfw_region_zalloc(region, TFW_REGEX_PROGRAM_MAX *
					   sizeof(*program->steps));
	if (!program->sets || !program->steps)
		return -ENOMEM;

	while (p->scanner.at < len) {
		p->scanner.token = p->scanner.at;
		err = parse_token(p);
		if (err)
			return err;
		cond_resched();
	}
	p->scanner.token = p->groups[p->depth].opening;
	if (p->depth)
		return refuse(p, "this ( is never closed");
	join_branches(program, &p->groups[0]);
	return emit(p, TFW_REGEX_MATCH, 0);
}
