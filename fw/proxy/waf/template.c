// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/lexicon.h"
#include "fw/proxy/waf/sift.h"
#include "fw/proxy/waf/template.h"

/* Tokens. A punctuation mark is its own, and both quotes are '"'. */
enum {
	OPENED = 0x80,
	NUMBER,
	WORD,
	INNARD,		/* has no other use */
	DUNDER,		/* Python's __name__, as a member or a key */
	PROCESS,	/* Node's, with a GLOBAL for a member */
	CALLABLE,	/* with arguments */
	OWNER,		/* with a member */
	GLOBAL,		/* alone */
	STATEMENT,	/* first */
	DIRECTIVE,	/* after <#, <!--# or # */
	TYPE,		/* Spring's T */
};

static const struct tfw_words words[] = {
	{ INNARD, "getruntime processbuilder forname getclass getclassloader classloader" },
	{ INNARD, "getmethod getmethods newinstance scriptenginemanager getenginebyname" },
	{ INNARD, "_memberaccess ognl ognlcontext xwork xwork2 opensymphony servletactioncontext" },
	{ INNARD, "freemarker applicationscope pagecontext sessionscope requestscope" },
	{ INNARD, "springmacrorequestcontext data_model constructor child_process mainmodule" },
	{ INNARD, "execsync spawnsync popen subprocess lipsum cycler joiner secret_key mro" },
	{ INNARD, "get_flashed_messages _self registerundefinedfiltercallback smarty" },
	{ INNARD, "smarty_internal_write_file shell_exec passthru phpinfo proc_open" },
	{ INNARD, "file_get_contents file_excerpt getenv addheader createobject" },
	{ CALLABLE, "system exec execute eval require open attr dump debug new assert" },
	{ CALLABLE, "readfile readlines readfilesync getproperty getproperties lookup print" },
	{ CALLABLE, "printf write alert items source include range spawn sleep inspect" },
	{ OWNER, "java javax os sys runtime io dir diagnostics kernel global handler" },
	{ OWNER, "class application environ globals" },
	{ GLOBAL, "config self request settings this session g url_for namespace env app" },
	{ GLOBAL, "_context version versions binding" },
	{ STATEMENT, "import php" },
	{ DIRECTIVE, "assign set evaluate foreach list echo printenv fsize flastmod parse if" },
	{ DIRECTIVE, "math fetch" },
	{ PROCESS, "process" },
	{ TYPE, "t" },
	{}
};

#define OPENERS		(TFW_MARK('{') | TFW_MARK('<') | TFW_MARK('#') | TFW_MARK('@') | \
			 TFW_MARK('[') | TFW_MARK('('))
#define SIGILS		(TFW_MARK('$') | TFW_MARK('#') | TFW_MARK('*') | TFW_MARK('%') | \
			 TFW_MARK('@') | TFW_MARK('~'))

static struct tfw_lexicon lexicon;
static struct tfw_alphabet text_bytes;

void tfw_waf_template_init(void)
{
	u32 c;

	tfw_lexicon_build(&lexicon, words);
	tfw_alphabet_init(&text_bytes);
	for (c = 0; c <= U8_MAX; c++)
		tfw_alphabet_set_range(&text_bytes, c, c, !(tfw_waf_marks[c] & OPENERS));
}

static __always_inline const u8 *skip_word(const u8 *p, const u8 *end)
{
	while (p < end && !tfw_waf_marks[*p])
		p++;
	return p;
}

static __always_inline bool starts(const u8 *p, const u8 *end, struct tfw_str text)
{
	return end - p >= text.len && *p == text.data[0] && !memcmp(p, text.data, text.len);
}

static __always_inline u8 kind_of(const u8 *word, u32 len)
{
	if (tfw_is_digit(*word))
		return NUMBER;
	if (len > 4 && word[0] == '_' && word[1] == '_' && word[2] >= 'a')
		return DUNDER;
	return tfw_lexicon_find(&lexicon, word, len) ?: WORD;
}

/* Whether the latest token completes something that an engine would carry out. */
static __always_inline bool completes(u32 recent)
{
	u8 token = recent, last = recent >> 8, before = recent >> 16;

	if (token == NUMBER)
		return (last == '*' && (before == NUMBER || before == '"' || before == '*')) ||
		       (last == '+' && before == NUMBER);
	if (token > NUMBER && last == '.')
		return token == INNARD || token == DUNDER || before == OWNER || before == '"' ||
		       (before == GLOBAL && token == OWNER) ||
		       (token == GLOBAL && (before == PROCESS || before == OPENED));
	if (token > NUMBER)
		return token == INNARD || (token == DUNDER && last == '"') ||
		       (last == STATEMENT && before == OPENED);
	if (token == '(')
		return last == CALLABLE || last == DUNDER ||
		       (last == TYPE && (before == OPENED || before == '(')) ||
		       (last == WORD && before == '%');
	if (token == '"')
		return last == CALLABLE || (last == '*' && before == NUMBER);
	return token == '`' && last == OPENED;
}

/* Probes that are the whole of an expression: {{config}}, {{.}}, {{8-1}}. */
static __always_inline bool is_probe(const struct tfw_waf_template *t)
{
	u8 token = t->recent, last = t->recent >> 8, before = t->recent >> 16;

	if (last == OPENED)
		return t->depth > 1 && (token == GLOBAL || token == CALLABLE || token == '.');
	return t->recent >> 24 == OPENED && before == NUMBER && token == NUMBER && !t->lone &&
	       (last == '-' || last == '/' || last == '=');
}

/* The rest of an opener, and the brackets around a factor. */
static __always_inline bool is_idle(u8 token, u8 last)
{
	return ((token == '%' || token == '=') && last == OPENED) ||
	       (token == '(' && last == '*') || (token == ')' && last == NUMBER);
}

/* Takes one token. Returns where it ends, or NULL if it closes an expression that runs. */
static __always_inline const u8 *read_inside(struct tfw_waf_template *t, const u8 *p,
					     const u8 *end)
{
	const u8 *next = p + 1;
	u8 token = *p;

	if (token <= ' ')
		return next;
	if (!tfw_waf_marks[token]) {
		next = skip_word(next, end);
		token = kind_of(p, next - p);
	} else if (token == t->closing) {
		if (t->runs || is_probe(t) || (u16)t->recent == (OPENED << 8 | STATEMENT))
			return NULL;
		t->depth -= !t->quote;
	} else if (token == '"' || token == '\'') {
		t->quote = t->quote == token ? 0 : t->quote ?: token;
		token = '"';
	} else if (token == t->opening && !t->quote) {
		t->depth++;
		t->lone = false;
		if ((u8)t->recent == OPENED)
			return next;
	} else if (is_idle(token, t->recent)) {
		return next;
	} else if (token == '%' && next < end && *next == t->closing) {
		t->depth++;
		if (is_probe(t))
			return NULL;
		t->depth--;
	}
	t->recent = t->recent << 8 | token;
	t->runs |= completes(t->recent);
	return next;
}

static __always_inline void open_expression(struct tfw_waf_template *t, u32 start, u8 opening,
					    u8 closing, bool lone)
{
	*t = (struct tfw_waf_template){
		.start = start, .depth = 1, .recent = OPENED,
		.opening = opening, .closing = closing, .lone = lone,
	};
}

/* One brace opens JSON, GraphQL and a set too: Smarty's and Python's show at once. */
static bool opens_alone(const u8 *p, const u8 *end)
{
	const u8 *word = p + (*p == '$'), *after = skip_word(word, end);
	u8 kind;

	if (after == word || after == end)
		return false;
	kind = kind_of(word, after - word);
	if (*after == '.')
		return kind == INNARD || starts(after, end, TFW_STR(".__"));
	if (*after == ' ')
		return kind == DIRECTIVE || kind == CALLABLE;
	return (kind == NUMBER && *after == '*') || kind == INNARD ||
	       (kind == STATEMENT && *after == '}') || (kind == CALLABLE && *after == '(');
}

/* FreeMarker's <#assign, Velocity's #set($ and server-side includes; @p is past the '#'. */
static bool is_directive(const u8 *data, const u8 *p, const u8 *end)
{
	const u8 *after = skip_word(p, end);
	u8 kind;

	if (after == p || end - after < 3)
		return false;
	kind = kind_of(p, after - p);
	if (kind != DIRECTIVE && kind != CALLABLE)
		return false;
	if (p - data >= 2 && (p[-2] == '<' || p[-2] == '['))
		return *after == ' ';
	if (p - data >= 5 && !memcmp(p - 5, "<!--", 4))
		return after - p > 2;
	after += *after == ' ';
	return after[0] == '(' && (after[1] == '$' || after[1] == '"' || after[1] == '\'' ||
				   (after[1] == ' ' && end - after > 2 && after[2] == '$'));
}

/* Spring's T(java.lang.X) and Velocity's inspect("java.lang.X") need no opener. */
static bool names_java_class(const u8 *data, const u8 *bracket, const u8 *end)
{
	const u8 *name = bracket + 1;

	if (*name == '"' || *name == '\'')
		return starts(name + 1, end, TFW_STR("java.lang.")) && *data == '$';
	return bracket > data && bracket[-1] == 'T' && starts(name, end, TFW_STR("java."));
}

/* Like read_inside(), for a byte that may open an expression, and is not the last. */
static const u8 *read_opener(struct tfw_waf_template *t, const u8 *data, const u8 *p,
			     const u8 *end)
{
	u32 at = p - data;

	t->start = at;
	if (*p == '{') {
		if (at && tfw_waf_marks[p[-1]] & SIGILS)
			open_expression(t, at - 1, '{', '}', false);
		else if (p[1] == '{' || p[1] == '%' || opens_alone(p + 1, end))
			open_expression(t, at, '{', '}', p[1] != '%');
	} else if (*p == '<') {
		if (p[1] != '%' && (p[1] != '?' || end - p < 3 || (p[2] | 0x20) == 'x'))
			return p + 1;
		open_expression(t, at, '<', '>', false);
		return p + 2;
	} else if (*p == '#') {
		return is_directive(data, p + 1, end) ? NULL : p + 1;
	} else if (*p == '[') {
		if (p[1] == '=' || p[1] == '%')
			open_expression(t, at, '[', ']', false);
	} else if (*p == '(') {
		return names_java_class(data, p, end) ? NULL : p + 1;
	} else if (p[1] == '(') {
		open_expression(t, at, '(', ')', false);
		return p + 2;
	} else if (starts(p + 1, end, TFW_STR("System.")) && (!at || tfw_waf_marks[p[-1]])) {
		return NULL;
	} else if (starts(p + 1, end, TFW_STR("java.lang.")) && (!at || p[-1] != ' ')) {
		return NULL;
	}
	return p + 1;
}

int tfw_waf_scan_template(struct tfw_waf_template *t, const struct tfw_waf_value *value,
			  u32 until)
{
	const u8 *data = value->data, *end = data + value->len, *p = data + t->at;

	while (p < data + until) {
		if (!t->depth && !(tfw_waf_marks[*p] & OPENERS)) {
			p = tfw_waf_skip(&text_bytes, p + 1, data + until);
			continue;
		}
		tfw_waf_spend(value, *p > ' ' ? 90 : 25);
		if (t->depth)
			p = read_inside(t, p, end);
		else
			p = end - p > 1 ? read_opener(t, data, p, end) : end;
		if (!p)
			return t->start;
	}
	t->at = p - data;
	/* The template's own braces may close it. */
	return p == end && t->depth > 1 && t->runs ? t->start : TFW_WAF_CLEAN;
}
