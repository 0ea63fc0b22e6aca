// SPDX-License-Identifier: GPL-2.0
/* Tags and attributes, as the WHATWG tokeniser finds them, and which of them are active. */
#include "fw/proxy/waf/lexicon.h"
#include "fw/proxy/waf/xss_machine.h"
#include "fw/proxy/waf/xss_parts.h"

enum { OTHER, LETTER, SPACE, SLASH, EQUALS, LESS, GREATER, APOSTROPHE, QUOTE, NR_CLASSES };

static const char *const classes[NR_CLASSES] = {
	[OTHER]		= "",
	[LETTER]	= "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
	[SPACE]		= " \t\n\v\f\r",
	[SLASH]		= "/",
	[EQUALS]	= "=",
	[LESS]		= "<",
	[GREATER]	= ">",
	[APOSTROPHE]	= "'",
	[QUOTE]		= "\"",
};

/*
 * Text has no state: any '<' may open a tag, since the value may have closed a comment, a
 * title or a script that the page was in, or that a sanitiser thought it was in.
 */
enum {
	TAG_OPEN	= BIT(0),
	TAG_NAME	= BIT(1),
	BEFORE_NAME	= BIT(2),
	NAME		= BIT(3),
	AFTER_NAME	= BIT(4),
	BEFORE_VALUE	= BIT(5),
	BARE_VALUE	= BIT(6),
	SINGLE_QUOTED	= BIT(7),
	DOUBLE_QUOTED	= BIT(8),
};

#define ANY	U32_MAX

static const struct tfw_xss_rule rules[] = {
	{ TAG_OPEN,			BIT(LETTER),		TAG_NAME },
	{ TAG_OPEN,			ANY,			0 },
	{ SINGLE_QUOTED,		BIT(APOSTROPHE),	BEFORE_NAME },
	{ SINGLE_QUOTED,		ANY,			SINGLE_QUOTED },
	{ DOUBLE_QUOTED,		BIT(QUOTE),		BEFORE_NAME },
	{ DOUBLE_QUOTED,		ANY,			DOUBLE_QUOTED },
	{ TFW_XSS_STATES,		BIT(GREATER),		0 },
	{ BEFORE_VALUE,			BIT(SPACE),		BEFORE_VALUE },
	{ BEFORE_VALUE,			BIT(APOSTROPHE),	SINGLE_QUOTED },
	{ BEFORE_VALUE,			BIT(QUOTE),		DOUBLE_QUOTED },
	{ BEFORE_VALUE | BARE_VALUE,	~(u32)BIT(SPACE),	BARE_VALUE },
	{ NAME | AFTER_NAME,		BIT(SPACE),		AFTER_NAME },
	{ NAME | AFTER_NAME,		BIT(EQUALS),		BEFORE_VALUE },
	{ TFW_XSS_STATES,		BIT(SPACE) | BIT(SLASH), BEFORE_NAME },
	{ TAG_NAME,			ANY,			TAG_NAME },
	{ TFW_XSS_STATES,		ANY,			NAME },
	{}
};

static const struct tfw_words element_words[] = {
	{ TFW_XSS_SCRIPT, "script" },
	{ TFW_XSS_LOADER, "iframe frame fencedframe portal object embed applet base form isindex" },
	{ TFW_XSS_LOADER, "layer ilayer vmlframe" },
	{ TFW_XSS_LINK, "link" },
	{ TFW_XSS_META, "meta" },
	{ TFW_XSS_STYLE, "style" },
	{}
};

enum { EVENT = 1, URL, ACTIVE, RELATION, PRAGMA, ANIMATED };

/* Events go by their first four letters, which covers whole families and those to come. */
#define EVENT_STEM	6

static const struct tfw_words attribute_words[] = {
	{ EVENT, "onabor onacti onafte onanim onauxc onbefo onbegi onblur onboun oncanc oncanp" },
	{ EVENT, "oncell onchan onclic onclos oncomm oncomp oncont oncopy oncuec oncut ondata" },
	{ EVENT, "ondblc ondeac ondevi ondrag ondrop ondura onempt onencr onend onende onente" },
	{ EVENT, "onerro onfilt onfini onfocu onform onfull ongest ongotp onhash onhelp oninpu" },
	{ EVENT, "oninva onkeyd onkeyp onkeyu onlang onlayo onload onlose onlost onmedi onmess" },
	{ EVENT, "onmous onmove onmozf onoffl ononli onorie onpage onpast onpaus onplay onpoin" },
	{ EVENT, "onpops onprog onprop onrate onread onreje onrepe onrese onresi onresu onrowe" },
	{ EVENT, "onrows onscro onsear onsecu onseek onsele onshow onslot onstal onstar onstop" },
	{ EVENT, "onstor onsubm onsusp ontime ontogg ontouc ontran onunha onunlo onvali onvisi" },
	{ EVENT, "onvolu onwait onwebk onwhee onzoom" },
	{ URL, "src href data code codebase classid archive action" },
	{ ACTIVE, "srcdoc formaction datasrc" },
	{ RELATION, "rel" },
	{ PRAGMA, "equiv" },
	{ ANIMATED, "attributename" },
	{}
};

#define NR_SETS		(DOUBLE_QUOTED * 2)

/* So few states fit one table. The one for a value's own tags also opens them. */
static struct sets {
	u16 own[NR_SETS], page[NR_SETS];
} sets[NR_CLASSES] __read_mostly;
static const struct sets *after[256] __read_mostly;
static struct tfw_lexicon elements __read_mostly, attributes __read_mostly;

void tfw_xss_html_init(void)
{
	const struct tfw_xss_grammar grammar = { classes, NR_CLASSES, rules };
	u32 class, i;

	for (class = 0; class < NR_CLASSES; class++) {
		for (i = 0; i < NR_SETS; i++) {
			sets[class].page[i] = tfw_xss_follow(&grammar, i, class);
			sets[class].own[i] = sets[class].page[i] | (class == LESS ? TAG_OPEN : 0);
		}
	}
	for (i = 0; i < ARRAY_SIZE(after); i++)
		after[i] = &sets[tfw_xss_class_of(&grammar, i)];
	tfw_lexicon_build(&elements, element_words);
	tfw_lexicon_build(&attributes, attribute_words);
}

static void catch_up(struct tfw_xss_tags *tags, const u8 *data, u32 until)
{
	size_t at = tags->at, own = tags->own, page = tags->page;

	if (!at)
		page = BARE_VALUE | SINGLE_QUOTED | DOUBLE_QUOTED;
	for (; at < until && tags->elements; at++) {
		page = after[data[at]]->page[page];
		own = after[data[at]]->own[own];
		if (own <= TAG_OPEN)
			tags->elements = 0;
	}
	for (; at < until; at++) {
		page = after[data[at]]->page[page];
		own = after[data[at]]->own[own];
	}
	tags->at = at;
	tags->own = own;
	tags->page = page;
}

bool tfw_xss_in_tag(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at)
{
	catch_up(&xss->tags, value->data, at);
	return xss->tags.own & ~(TAG_OPEN | TAG_NAME);
}

/* Old browsers skip a NUL in a name. */
static noinline u8 element_with_nul(const struct tfw_waf_value *value, u32 at)
{
	u8 name[sizeof("script") + 1] = {};
	u32 len = 0;

	for (; at < value->len && len < sizeof(name); at++) {
		if (tfw_xss_is(value->data[at], TFW_XSS_LETTER))
			name[len++] = value->data[at];
		else if (value->data[at])
			break;
	}
	return len < sizeof("base") - 1 ? 0 : tfw_lexicon_find(&elements, name, len);
}

static __always_inline u8 element_at(const struct tfw_waf_value *value, u32 at)
{
	u32 end = tfw_xss_skip(value, at, TFW_XSS_LETTER);

	/* In XML any prefix may stand for the namespace of HTML. */
	if (tfw_xss_peek(value, end) == ':') {
		at = end + 1;
		end = tfw_xss_skip(value, at, TFW_XSS_LETTER);
	}
	if (end < value->len && !value->data[end])
		return element_with_nul(value, at);
	if (end - at < sizeof("base") - 1 ||
	    !tfw_xss_is(tfw_xss_peek(value, end), TFW_XSS_SPACE | TFW_XSS_SLASH | TFW_XSS_GREATER))
		return 0;
	return tfw_lexicon_find(&elements, value->data + at, end - at);
}

/* The value's script has acted, and what starts at @at hides the page's rest from it. */
static noinline int script_cut_off(struct tfw_waf_xss *xss, const struct tfw_waf_value *value,
				   u32 at)
{
	int found = tfw_xss_script_read(&xss->script, value, at);

	if (found == TFW_WAF_CLEAN && xss->script.states && xss->script.acts)
		return xss->script.start;
	return found;
}

static int other_markup(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at)
{
	if (tfw_xss_has(value, at, TFW_STR("</script")))
		return xss->has_script ? xss->script_at : script_cut_off(xss, value, at);
	if (xss->script.states && tfw_xss_has(value, at, TFW_STR("<!--")))
		return script_cut_off(xss, value, at);
	return tfw_xss_has(value, at, TFW_STR("<?import ")) ? at : TFW_WAF_CLEAN;
}

int tfw_xss_tag_start(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at)
{
	u8 kind;

	if (!tfw_xss_is(tfw_xss_peek(value, at + 1), TFW_XSS_LETTER))
		return other_markup(xss, value, at);
	kind = element_at(value, at + 1);
	if (!kind)
		return TFW_WAF_CLEAN;
	if (tfw_xss_crowded(&xss->nr_looks, at))
		return at;
	catch_up(&xss->tags, value->data, at + 2);
	xss->tags.elements |= kind;
	if (kind == TFW_XSS_STYLE)
		xss->stops |= TFW_XSS_AT;
	if (kind == TFW_XSS_SCRIPT) {
		xss->stops |= TFW_XSS_GREATER;
		xss->has_script = true;
		xss->script_at = at;
	}
	return TFW_WAF_CLEAN;
}

/* In a usage line "<script>" stands for a file's name, so it takes code or a break-out. */
static int script_body(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at)
{
	u32 tag = xss->script_at;

	if (tfw_xss_crowded(&xss->nr_looks, at) ||
	    (tfw_xss_peek(value, tag - 1) == '>' &&
	     tfw_xss_is(tfw_xss_peek(value, tag - 2), TFW_XSS_ANY_QUOTE)))
		return tag;
	return tfw_xss_script_enter(&xss->script, value, at, TFW_XSS_CODE);
}

int tfw_xss_tag_end(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at)
{
	catch_up(&xss->tags, value->data, at);
	if (xss->tags.elements & TFW_XSS_SCRIPT)
		return script_body(xss, value, at + 1);
	xss->stops &= ~TFW_XSS_GREATER;
	return TFW_WAF_CLEAN;
}

/* Where the value of an attribute starts, inside its quote, if its '=' is at @at. */
static u32 attribute_value(const struct tfw_waf_value *value, u32 at)
{
	at = tfw_xss_skip(value, at + 1, TFW_XSS_SPACE);
	return at + tfw_xss_is(tfw_xss_peek(value, at), TFW_XSS_ANY_QUOTE);
}

/* Prose about a tag leaves its URL out. */
static bool is_ellipsis(const struct tfw_waf_value *value, u32 at)
{
	u8 closer = tfw_xss_is(value->data[at - 1], TFW_XSS_ANY_QUOTE) ? value->data[at - 1] : '>';

	return tfw_xss_has(value, at, TFW_STR("...")) &&
	       tfw_xss_peek(value, at + 3) == closer;
}

/* Whether the attribute makes one of the open @kinds of elements load or run something. */
static bool activates(const struct tfw_waf_value *value, u32 at, u8 attribute, u8 kinds)
{
	switch (attribute) {
	case URL:
		return kinds & (TFW_XSS_SCRIPT | TFW_XSS_LOADER) &&
		       !is_ellipsis(value, attribute_value(value, at));
	case RELATION:
		at = attribute_value(value, at);
		return kinds & TFW_XSS_LINK && (tfw_xss_has(value, at, TFW_STR("import")) ||
						tfw_xss_has(value, at, TFW_STR("stylesheet")));
	case PRAGMA:
		at = attribute_value(value, at);
		return kinds & TFW_XSS_META && (tfw_xss_has(value, at, TFW_STR("refresh")) ||
						tfw_xss_has(value, at, TFW_STR("set-cookie")) ||
						tfw_xss_has(value, at, TFW_STR("link")));
	case ANIMATED:
		return tfw_xss_has(value, attribute_value(value, at), TFW_STR("on"));
	}
	return attribute == ACTIVE;
}

/*
 * In a tag of the value's own an event is enough. Prose and settings also have words before
 * a '=', so in the page's tag it takes code, or quotes on both sides.
 */
static noinline int handler(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 name,
			    u32 len, u32 at)
{
	bool known = tfw_lexicon_find(&attributes, value->data + name, min(len, EVENT_STEM + 0U));
	bool own = xss->tags.own & NAME;
	u32 code = attribute_value(value, at);

	if ((known && own) || tfw_xss_crowded(&xss->nr_looks, at))
		return name;
	if (known && tfw_xss_is(value->data[code - 1], TFW_XSS_ANY_QUOTE) &&
	    tfw_xss_peek(value, tfw_xss_back(value, name, TFW_XSS_SPACE | TFW_XSS_SLASH) - 1) ==
	    value->data[code - 1])
		return name;
	return tfw_xss_script_enter(&xss->script, value, code,
				    known || own ? TFW_XSS_CODE : TFW_XSS_STRING);
}

/* Old browsers let any punctuation stand between a name and its '='. */
static u32 name_end(const struct tfw_waf_value *value, size_t at)
{
	const u16 ends = TFW_XSS_LETTER | TFW_XSS_EQUALS | TFW_XSS_LESS | TFW_XSS_GREATER |
			 TFW_XSS_QUOTE | TFW_XSS_APOSTROPHE;

	while (at && !tfw_xss_is(value->data[at - 1], ends))
		at--;
	return at;
}

static bool may_start_name(const struct tfw_waf_value *value, u32 name)
{
	return tfw_xss_is(tfw_xss_peek(value, name - 1),
			  TFW_XSS_SPACE | TFW_XSS_SLASH | TFW_XSS_ANY_QUOTE | TFW_XSS_COLON) ||
	       tfw_xss_has(value, name - 5, TFW_STR("http-"));
}

/* Judges the attribute whose name is from @name to @end, and whose '=' is at @at. */
static noinline int judge_attribute(struct tfw_waf_xss *xss, const struct tfw_waf_value *value,
				    u32 name, u32 end, u32 at)
{
	bool is_handler = tfw_xss_has(value, name, TFW_STR("on"));
	struct tfw_xss_tags *tags = &xss->tags;
	u8 kind = EVENT;

	tfw_waf_spend(value, 200);
	if (!is_handler)
		kind = tfw_lexicon_find(&attributes, value->data + name, end - name);
	if (!kind || !may_start_name(value, name))
		return TFW_WAF_CLEAN;
	if (!is_handler && tags->elements && tfw_xss_crowded(&xss->nr_looks, at))
		return name;
	catch_up(tags, value->data, name + 1);
	if (!(tags->own & NAME) &&
	    ((name && !(tags->page & NAME)) || tfw_xss_skip(value, end, TFW_XSS_SPACE) != at))
		return TFW_WAF_CLEAN;
	if (is_handler)
		return handler(xss, value, name, end - name, at);
	return activates(value, at, kind, tags->elements) ? name : TFW_WAF_CLEAN;
}

int tfw_xss_attribute(struct tfw_waf_xss *xss, const struct tfw_waf_value *value, u32 at)
{
	u32 end = name_end(value, at), name = tfw_xss_back(value, end, TFW_XSS_LETTER);
	u32 shortest = xss->tags.elements ? sizeof("src") - 1 : sizeof("oncut") - 1;

	if (end - name < shortest)
		return TFW_WAF_CLEAN;
	return judge_attribute(xss, value, name, end, at);
}
