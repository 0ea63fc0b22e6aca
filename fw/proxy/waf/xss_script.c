// SPDX-License-Identifier: GPL-2.0
/*
 * Reads JavaScript until a syntax error, which ordinary text makes within a word or two.
 * The grammar is wider than the language's, and does not match brackets: the value may
 * close any that the page has opened.
 */
#include "fw/proxy/waf/lexicon.h"
#include "fw/proxy/waf/xss_machine.h"
#include "fw/proxy/waf/xss_parts.h"

enum {
	FOREIGN, WORD, SPACE, NEWLINE, OPERATOR, STAR, SLASH, DOT, EQUALS, PAREN, BRACE, CLOSER,
	BRACE_END, APOSTROPHE, QUOTE, BACKTICK, BACKSLASH, INVALID, NR_CLASSES
};

static const char *const classes[NR_CLASSES] = {
	[FOREIGN]	= "",
	[WORD]		= "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$",
	[SPACE]		= " \t\v\f",
	[NEWLINE]	= "\r\n",
	[OPERATOR]	= "+-%&|^!~<>?:,;[",
	[STAR]		= "*",
	[SLASH]		= "/",
	[DOT]		= ".",
	[EQUALS]	= "=",
	[PAREN]		= "(",
	[BRACE]		= "{",
	[CLOSER]	= ")]",
	[BRACE_END]	= "}",
	[APOSTROPHE]	= "'",
	[QUOTE]		= "\"",
	[BACKTICK]	= "`",
	[BACKSLASH]	= "\\",
	[INVALID]	= "@#",
};

enum {
	OPERAND		= BIT(0),	/* one is due */
	MEMBER		= BIT(1),	/* after a dot */
	NAME		= BIT(2),	/* or a number */
	VALUE		= BIT(3),	/* an operator is due */
	SINGLE_QUOTED	= BIT(4),
	SINGLE_ESCAPE	= BIT(5),
	DOUBLE_QUOTED	= BIT(6),
	DOUBLE_ESCAPE	= BIT(7),
	TEMPLATE	= BIT(8),
	REGEX		= BIT(9),
	ESCAPE		= BIT(10),	/* in either of those two */
	SLASHED		= BIT(11),	/* a comment may start */
	LINE_COMMENT	= BIT(12),
	COMMENT		= BIT(13),
	COMMENT_STAR	= BIT(14),
	REGEX_START	= BIT(15),

	CALLS		= BIT(16),
	ASSIGNS		= BIT(17),
	ADJOINS		= BIT(18),	/* two operands meet, which takes a keyword */

	AFTER		= NAME | VALUE,
	CODE		= OPERAND | AFTER,
};

#define ANY	U32_MAX

static const struct tfw_xss_rule rules[] = {
	{ SINGLE_QUOTED,	BIT(APOSTROPHE),	VALUE },
	{ SINGLE_QUOTED,	BIT(BACKSLASH),		SINGLE_ESCAPE },
	{ DOUBLE_QUOTED,	BIT(QUOTE),		VALUE },
	{ DOUBLE_QUOTED,	BIT(BACKSLASH),		DOUBLE_ESCAPE },
	{ SINGLE_QUOTED | DOUBLE_QUOTED | REGEX, BIT(NEWLINE), 0 },
	{ SINGLE_QUOTED | SINGLE_ESCAPE, ANY,		SINGLE_QUOTED },
	{ DOUBLE_QUOTED | DOUBLE_ESCAPE, ANY,		DOUBLE_QUOTED },

	{ TEMPLATE | REGEX | REGEX_START, BIT(BACKSLASH), ESCAPE },
	{ ESCAPE,		ANY,			TEMPLATE | REGEX },
	{ TEMPLATE,		BIT(BACKTICK),		VALUE },
	{ TEMPLATE,		BIT(BRACE),		TEMPLATE | OPERAND },
	{ TEMPLATE,		ANY,			TEMPLATE },
	/* Flags may follow, or the slash may have been in a class. */
	{ REGEX,		BIT(SLASH),		NAME | REGEX },
	{ SLASHED | REGEX_START, BIT(SLASH),		LINE_COMMENT },
	{ SLASHED | REGEX_START, BIT(STAR),		COMMENT },
	{ REGEX | REGEX_START,	ANY,			REGEX },

	{ LINE_COMMENT,		BIT(NEWLINE),		OPERAND | VALUE },
	/* U+2028 ends a line too. */
	{ LINE_COMMENT,		BIT(FOREIGN),		LINE_COMMENT | OPERAND },
	{ LINE_COMMENT,		ANY,			LINE_COMMENT },
	{ COMMENT_STAR,		BIT(SLASH),		OPERAND | VALUE },
	{ COMMENT | COMMENT_STAR, BIT(STAR),		COMMENT_STAR },
	{ COMMENT | COMMENT_STAR, ANY,			COMMENT },

	{ MEMBER,		BIT(WORD) | BIT(FOREIGN), NAME },
	{ MEMBER,		BIT(SPACE) | BIT(NEWLINE), MEMBER },
	{ MEMBER,		BIT(SLASH),		SLASHED },
	{ MEMBER,		BIT(OPERATOR) | BIT(CLOSER), VALUE | OPERAND },
	{ MEMBER,		ANY,			0 },

	{ VALUE,		BIT(WORD),		ADJOINS },
	{ AFTER,		BIT(SPACE),		VALUE },
	{ AFTER,		BIT(NEWLINE),		VALUE | OPERAND },
	{ AFTER,		BIT(DOT),		MEMBER },
	{ AFTER,		BIT(SLASH),		SLASHED },
	{ AFTER,		BIT(PAREN),		OPERAND | CALLS },
	{ AFTER,		BIT(BACKTICK),		TEMPLATE | CALLS },
	{ AFTER,		BIT(EQUALS),		OPERAND | ASSIGNS },
	{ AFTER,		BIT(APOSTROPHE) | BIT(QUOTE), ADJOINS },
	/* A letter, or one of Unicode's spaces. */
	{ VALUE,		BIT(FOREIGN),		VALUE },
	{ CODE | SLASHED,	BIT(FOREIGN),		NAME },

	{ CODE | SLASHED,	BIT(WORD),		NAME },
	{ CODE | SLASHED,	BIT(APOSTROPHE),	SINGLE_QUOTED },
	{ CODE | SLASHED,	BIT(QUOTE),		DOUBLE_QUOTED },
	{ CODE | SLASHED,	BIT(BACKTICK),		TEMPLATE },
	{ CODE,			BIT(SLASH),		REGEX_START },
	{ CODE,			BIT(CLOSER),		VALUE },
	{ CODE,			BIT(BRACE_END),		VALUE | OPERAND },
	{ CODE | SLASHED,	BIT(BACKSLASH) | BIT(INVALID), 0 },
	{ CODE | SLASHED,	ANY,			OPERAND },
	{}
};

enum { PREFIX = 1, INFIX, CLAUSE, PROBE, SINK, LOADER, GLOBAL, PROPERTY };

static const struct tfw_words words[] = {
	{ PREFIX, "new void typeof delete throw return var let const await async yield else do" },
	{ PREFIX, "case class extends" },
	{ INFIX, "in instanceof of" },
	{ CLAUSE, "if for while with" },
	/* What shows that a script has run, or runs whatever it is given. */
	{ PROBE, "alert confirm prompt eval" },
	/* What runs a string, and what loads a URL. */
	{ SINK, "function constructor settimeout setinterval execscript globaleval msgbox" },
	{ LOADER, "fetch import importscripts getscript" },
	{ GLOBAL, "window document top self parent frames globalthis location navigator" },
	/* Sinks that belong to one of those. */
	{ PROPERTY, "write writeln open href assign replace cookie domain innerhtml outerhtml" },
	{ PROPERTY, "sendbeacon" },
	{}
};

static struct tfw_xss_moves moves[NR_CLASSES] __read_mostly;
static struct tfw_xss_machine tokeniser __read_mostly;
static struct tfw_lexicon lexicon __read_mostly;

void tfw_xss_script_init(void)
{
	const struct tfw_xss_grammar grammar = { classes, NR_CLASSES, rules };

	tfw_xss_machine_build(&tokeniser, moves, &grammar);
	tfw_lexicon_build(&lexicon, words);
}

static u8 kind_of(const struct tfw_waf_value *value, u32 start, u32 end)
{
	return end - start < 2 ? 0 : tfw_lexicon_find(&lexicon, value->data + start, end - start);
}

/* A path such as "document.body.innerHTML". */
struct path {
	u32 start, name, end;	/* @name is where its last name starts */
};

static struct path path_before(const struct tfw_waf_value *value, u32 at)
{
	struct path path;

	path.end = tfw_xss_back(value, at, TFW_XSS_SPACE);
	path.name = tfw_xss_back(value, path.end, TFW_XSS_WORD);
	path.start = path.name;
	while (tfw_xss_peek(value, path.start - 1) == '.')
		path.start = tfw_xss_back(value, path.start - 1, TFW_XSS_WORD);
	return path;
}

static u8 root_of(const struct tfw_waf_value *value, const struct path *path)
{
	if (path->start == path->name)
		return 0;
	return kind_of(value, path->start, tfw_xss_skip(value, path->start, TFW_XSS_WORD));
}

static bool is_absolute(const struct tfw_waf_value *value, u32 url)
{
	return tfw_xss_has(value, url, TFW_STR("/")) || tfw_xss_has(value, url, TFW_STR("http")) ||
	       tfw_xss_has(value, url, TFW_STR("data:"));
}

/* Whether the call at @at has what prose about a function lacks: something to work on. */
static bool has_argument(const struct tfw_waf_value *value, u32 at, u8 kind)
{
	u32 first = tfw_xss_skip(value, at + 1, TFW_XSS_SPACE);
	u8 c = tfw_xss_peek(value, first);

	if (kind == LOADER && tfw_xss_is(c, TFW_XSS_ANY_QUOTE))
		return is_absolute(value, first + 1);
	if (value->data[at] == '`' || tfw_xss_is(c, TFW_XSS_ANY_QUOTE))
		return true;
	if (kind == PROBE && !tfw_xss_is(c, TFW_XSS_LETTER))
		return c != ')' && c != '.';
	at = tfw_xss_skip(value, first, TFW_XSS_WORD);
	c = tfw_xss_peek(value, at);
	if (kind == PROBE && (c == '(' || c == '.'))
		return true;
	if (kind == PROBE && (tfw_xss_has(value, first, TFW_STR("origin)")) ||
			      tfw_xss_has(value, first, TFW_STR("null,")) ||
			      tfw_xss_has(value, first - 5, TFW_STR("eval(name)"))))
		return true;
	return kind_of(value, first, at) == GLOBAL;
}

/* The kind of the sink that @path names, or 0. */
static u8 sink_of(const struct tfw_waf_value *value, const struct path *path, u8 kind)
{
	u8 root = root_of(value, path);

	if (root >= PROBE && root < GLOBAL)
		return root;
	if (path->start == path->name)
		return kind >= PROBE && kind < GLOBAL ? kind : 0;
	if (root == GLOBAL && kind >= PROBE)
		return kind == PROBE ? PROBE : SINK;
	return kind == SINK && tfw_xss_has(value, path->name, TFW_STR("constructor")) ? SINK : 0;
}

static bool is_bare(const struct tfw_xss_script *script)
{
	return script->origins < TFW_XSS_STRING;
}

/* Calls that keep a probe's name away from the bracket: "top['alert'](1)", "(alert)(1)". */
static bool is_indirect_probe(const struct tfw_waf_value *value, u32 at)
{
	if (tfw_xss_peek(value, at - 1) == ']')
		return tfw_xss_has(value, 0, TFW_STR("window[")) ||
		       tfw_xss_has(value, 0, TFW_STR("top[")) ||
		       tfw_xss_has(value, 0, TFW_STR("self["));
	return tfw_xss_has(value, at - 7, TFW_STR("(alert)")) ||
	       (value->data[0] == '[' && tfw_xss_has(value, at, TFW_STR("(alert)")));
}

/* Markdown and passwords have backticks too, so a template must look like an argument. */
static bool is_tag(const struct tfw_xss_script *script, const struct tfw_waf_value *value, u32 at,
		   u8 sink)
{
	if (script->origins & TFW_XSS_CODE || (sink && !(script->reopened & TEMPLATE)))
		return true;
	return (sink || !(script->reopened & TEMPLATE)) &&
	       tfw_xss_peek(value, tfw_xss_skip(value, at + 1, TFW_XSS_WORD)) == '`';
}

/* Prose has a quote or a space before a bracket, and Markdown a URL in it. */
static bool is_aside(const struct tfw_xss_script *script, const struct tfw_waf_value *value,
		     const struct path *path, u32 at)
{
	return tfw_xss_is(tfw_xss_peek(value, path->end - 1), TFW_XSS_ANY_QUOTE) ||
	       (path->end != at && path->start == path->name && !script->reopened) ||
	       tfw_xss_has(value, at, TFW_STR("(https:")) ||
	       tfw_xss_has(value, at, TFW_STR("(http:"));
}

/* These return whether the readings have done enough to be refused on the spot. */
static bool call(struct tfw_xss_script *script, const struct tfw_waf_value *value, u32 at)
{
	struct path path = path_before(value, at);
	u8 kind = kind_of(value, path.name, path.end), sink = sink_of(value, &path, kind);
	bool tight = path.end == at;

	if (kind == CLAUSE)
		script->has_clause = true;
	if (value->data[at] == '`' ? !is_tag(script, value, at, sink) :
				     !(value->marks & TFW_MARK(')')))
		return false;
	if (is_bare(script)) {
		if (tight && (sink ? has_argument(value, at, sink) : is_indirect_probe(value, at)))
			script->acts = true;
		return script->acts && script->origins & TFW_XSS_HOLE;
	}
	if (sink && ((tight && sink == PROBE) || has_argument(value, at, sink)))
		return true;
	if (is_aside(script, value, &path, at))
		return false;
	script->acts = true;
	return script->origins & TFW_XSS_CODE;
}

static bool may_precede_target(u8 c)
{
	return c != '-' && c != '+' && c != '&' && c != '|' && c != '%' && c != '*' && c != '<' &&
	       c != '!' && c != '^' && c != '~';
}

static bool is_assignment(const struct tfw_waf_value *value, const struct path *path, u8 next)
{
	u8 first = tfw_xss_peek(value, path->start), last = tfw_xss_peek(value, path->end - 1);
	u32 before = tfw_xss_back(value, path->start, TFW_XSS_SPACE);

	if (!tfw_xss_is(next, TFW_XSS_WORD | TFW_XSS_ANY_QUOTE | TFW_XSS_SLASH) && next != '(' &&
	    next != '[')
		return false;
	if (path->name == path->end)
		return last == ']' || last == ')' || last == '/';
	return !tfw_is_digit(first) && may_precede_target(tfw_xss_peek(value, before - 1));
}

static bool assignment(struct tfw_xss_script *script, const struct tfw_waf_value *value, u32 at)
{
	u8 next = tfw_xss_peek(value, tfw_xss_skip(value, at + 1, TFW_XSS_SPACE)), kind;
	bool of_string = tfw_xss_is(next, TFW_XSS_ANY_QUOTE), to_member;
	struct path path = path_before(value, at);

	if (!is_assignment(value, &path, next))
		return false;
	kind = kind_of(value, path.name, path.end);
	to_member = path.start != path.name;
	if (is_bare(script)) {
		if (of_string && to_member && sink_of(value, &path, kind))
			script->acts = true;
		return false;
	}
	/* A variable that is only given a string does nothing, and "name=" is often quoted. */
	if (to_member || !of_string || path.name == path.end)
		script->acts = true;
	return script->origins & TFW_XSS_CODE || root_of(value, &path) == GLOBAL ||
	       (kind == GLOBAL && of_string) || tfw_xss_has(value, path.name, TFW_STR("onerror="));
}

/* The states after the operand that starts at @at, right behind another. */
static u32 adjoin(const struct tfw_xss_script *script, const struct tfw_waf_value *value, u32 at)
{
	u32 end = tfw_xss_back(value, at, TFW_XSS_SPACE);
	u32 start = tfw_xss_back(value, end, TFW_XSS_WORD);
	u8 kind = kind_of(value, start, end);

	if (kind == PREFIX || kind == INFIX || tfw_xss_has(value, start, TFW_STR("function ")) ||
	    (script->has_clause && tfw_xss_peek(value, end - 1) == ')') ||
	    kind_of(value, at, tfw_xss_skip(value, at, TFW_XSS_WORD)) == INFIX)
		return tfw_xss_step(&tokeniser, OPERAND, value->data[at]);
	return 0;
}

/* Acts on the signals that the byte at @at has raised. Returns whether to refuse. */
static noinline bool heed(struct tfw_xss_script *script, const struct tfw_waf_value *value,
			  u32 at, u32 signals)
{
	tfw_waf_spend(value, 250);
	script->states = signals;
	if (signals & ADJOINS)
		script->states |= adjoin(script, value, at);
	if (!script->states)
		return false;
	if (tfw_xss_crowded(&script->nr_looks, at)) {
		script->states = 0;
		/* A list of options in Markdown is a chain of templates. */
		return script->acts || (!is_bare(script) && value->data[at] != '`');
	}
	if (signals & CALLS)
		return call(script, value, at);
	return signals & ASSIGNS && assignment(script, value, at);
}

int tfw_xss_script_read(struct tfw_xss_script *script, const struct tfw_waf_value *value,
			u32 until)
{
	const u8 *data = value->data;
	u32 states = script->states;
	size_t at = script->at;

	if (script->refused)
		return script->start;
	if (!states)
		return TFW_WAF_CLEAN;
	for (; at < until; at++) {
		states = tfw_xss_step(&tokeniser, states, data[at]);
		if (likely(states - 1 < TFW_XSS_STATES))
			continue;
		if (!states)
			break;
		if (heed(script, value, at, states)) {
			script->refused = true;
			script->at = at;
			return script->start;
		}
		states = script->states;
	}
	tfw_waf_spend(value, 60 + 14 * (at - script->at));
	script->at = at;
	script->states = states;
	return TFW_WAF_CLEAN;
}

static int add_reading(struct tfw_xss_script *script, const struct tfw_waf_value *value, u32 at,
		       u8 origin, u16 state)
{
	int found = script->states ? tfw_xss_script_read(script, value, at) : TFW_WAF_CLEAN;

	if (found != TFW_WAF_CLEAN)
		return found;
	if (!script->states)
		*script = (struct tfw_xss_script){
			.at = at,
			.start = at - (state == VALUE),
			.nr_looks = script->nr_looks,
		};
	script->states |= state;
	script->origins |= origin;
	return TFW_WAF_CLEAN;
}

int tfw_xss_script_enter(struct tfw_xss_script *script, const struct tfw_waf_value *value,
			 u32 at, u8 origin)
{
	return add_reading(script, value, at, origin, OPERAND);
}

int tfw_xss_script_unquote(struct tfw_xss_script *script, const struct tfw_waf_value *value,
			   u32 at)
{
	int found = add_reading(script, value, at + 1, TFW_XSS_STRING, VALUE);

	script->reopened |= tfw_xss_step(&tokeniser, OPERAND, value->data[at]);
	return found;
}

static bool may_open(const struct tfw_waf_value *value, u32 end)
{
	u8 next = tfw_xss_peek(value, end);

	if (!(value->marks & TFW_XSS_CALLS))
		return next == '.' && value->marks & TFW_XSS_QUOTES;
	if (!end)
		return !tfw_xss_is(next, TFW_XSS_ANY_QUOTE);
	return next == '(' || next == '`' || next == '.' || next == '[' || next == ';' ||
	       next == '=' || tfw_xss_has(value, 0, TFW_STR("new "));
}

void tfw_xss_script_open(struct tfw_xss_script *script, const struct tfw_waf_value *value,
			 u32 end)
{
	if (!may_open(value, end))
		return;
	script->states = tfw_xss_has(value, 0, TFW_STR("*/")) ? COMMENT : OPERAND;
	script->origins = TFW_XSS_BARE;
}

/* After a string it must mend the quote that the page still has to come, or hide it. */
int tfw_xss_script_end(const struct tfw_xss_script *script, const struct tfw_waf_value *value)
{
	u32 endings = LINE_COMMENT | COMMENT | (script->reopened & ~TEMPLATE);
	u8 last = value->data[value->len - 1], before = value->data[value->len - 2];

	if (is_bare(script))
		endings |= value->marks & TFW_MARK('=') ? CODE : OPERAND | VALUE;
	else if (last == ';')
		endings |= OPERAND;
	else if (last == '`' && before != ')' && !tfw_xss_is(before, TFW_XSS_WORD))
		endings |= script->reopened;
	return script->acts && script->states & endings ? script->start : TFW_WAF_CLEAN;
}
