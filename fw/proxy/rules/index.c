// SPDX-License-Identifier: GPL-2.0
/* A request against an index. */
#include "fw/conn.h"
#include "fw/proxy/route.h"
#include "fw/str.h"
#include "lib/regex.h"

static void match_regexes(const struct tfw_probe *probe, struct tfw_str text,
			  struct tfw_search *search)
{
	DECLARE_BITMAP(matched, TFW_REGEX_SET_MAX) = {};
	unsigned long bits;
	u32 i;

	tfw_regex_match(probe->regexes, text, matched);
	for (i = 0; i < probe->nr_regexes; i += BITS_PER_LONG)
		for (bits = matched[i / BITS_PER_LONG]; bits; bits &= bits - 1)
			tfw_search_note(search, probe->regex_ids[i + __ffs(bits)]);
}

/* @text is what @sent comes to. */
static void test(const struct tfw_probe *probe, struct tfw_str text,
		 struct tfw_str sent, struct tfw_search *search)
{
	u32 stop = search->stop;

	if (probe->trie.nodes)
		tfw_trie_search(&probe->trie, text, search);
	if (probe->regexes && probe->regex_ids[0] < search->stop)
		match_regexes(probe, text, search);
	if (search->stop != stop || probe->negated)
		search->value = sent;
}

static void *allocate(struct tfw_facts *facts, u32 size)
{
	void *p = tfw_arena_alloc(facts->arena, size);

	facts->out_of_memory |= !p;
	return p;
}

static const struct tfw_target *target_of(struct tfw_facts *facts)
{
	if (!facts->target.path.data &&
	    tfw_target_normalise(&facts->target, facts->head->target, facts->arena))
		facts->out_of_memory = true;
	return &facts->target;
}

/* @b starts with a delimiter, for which it gets @delimiter. */
static struct tfw_str join(struct tfw_facts *facts, struct tfw_str a,
			   char delimiter, struct tfw_str b)
{
	char *text;

	if (!b.len)
		return a;
	if (a.data + a.len == b.data && b.data[0] == delimiter)
		return tfw_str(a.data, a.len + b.len);
	text = allocate(facts, a.len + b.len);
	if (!text)
		return a;
	tfw_str_put(tfw_str_put(text, a), b);
	text[a.len] = delimiter;
	return tfw_str(text, a.len + b.len);
}

static struct tfw_str whole_target(struct tfw_facts *facts, struct tfw_str *kept,
				   char delimiter)
{
	const struct tfw_target *target = target_of(facts);

	if (!kept->data)
		*kept = join(facts, target->path, delimiter, target->query);
	return *kept;
}

/* Without a final dot on the host, or zeros before the port. */
static struct tfw_str host_and_port(struct tfw_facts *facts)
{
	struct tfw_str authority = facts->head->authority;
	struct tfw_str host = tfw_route_host(authority);
	const char *p = host.data + host.len, *end = host.data + authority.len;

	if (p < end && *p == '.')
		p++;
	while (end - p > 2 && p[1] == '0')
		p++;
	if (!facts->host_and_port.data)
		facts->host_and_port = join(facts, host, ':', tfw_str(p, end - p));
	return facts->host_and_port;
}

/* Takes what comes before @delimiter, and that, off @list. */
static struct tfw_str take(struct tfw_str *list, char delimiter)
{
	const char *start = list->data, *end = start + list->len, *p = start;

	while (p < end && *p != delimiter)
		p++;
	list->data = p + (p < end);
	list->len = end - list->data;
	return tfw_str(start, p - start);
}

static bool is_named(const struct tfw_source *source, struct tfw_str name)
{
	if (name.len < source->name.len)
		return false;
	if (source->name_match == TFW_MATCH_SUFFIX)
		name.data += name.len - source->name.len;
	if (source->name_match != TFW_MATCH_EQ)
		name.len = source->name.len;
	return tfw_str_eq(name, source->name);
}

static void test_cookies(const struct tfw_probe *probe, struct tfw_str list,
			 struct tfw_search *search)
{
	while (list.len) {
		struct tfw_str pair = tfw_trim(take(&list, ';'));

		if (pair.len && is_named(&probe->source, tfw_trim(take(&pair, '='))))
			test(probe, tfw_trim(pair), pair, search);
	}
}

/* As a form's fields are decoded. */
static struct tfw_str decode(char *out, struct tfw_str text)
{
	const char *p, *end = text.data + text.len;
	u32 len = 0;

	for (p = text.data; p < end; p++) {
		if (*p == '%' && end - p > 2 && isxdigit(p[1]) && isxdigit(p[2])) {
			out[len++] = hex_to_bin(p[1]) << 4 | hex_to_bin(p[2]);
			p += 2;
		} else {
			out[len++] = *p == '+' ? ' ' : *p;
		}
	}
	return tfw_str(out, len);
}

static void test_params(const struct tfw_probe *probe, struct tfw_facts *facts,
			struct tfw_search *search)
{
	struct tfw_str list = target_of(facts)->query;

	if (list.len && !facts->decoded)
		facts->decoded = allocate(facts, list.len);
	if (!facts->decoded)
		return;
	for (take(&list, '?'); list.len;) {
		struct tfw_str pair = take(&list, '&');

		if (is_named(&probe->source, decode(facts->decoded, take(&pair, '='))))
			test(probe, decode(facts->decoded, pair), pair, search);
	}
}

static void test_body(const struct tfw_probe *probe, struct tfw_facts *facts,
		      struct tfw_search *search)
{
	const struct tfw_param *param;

	if (!facts->params) {
		facts->wants_params = true;
		return;
	}
	for (param = facts->params[probe->source.number]; param; param = param->next) {
		struct tfw_str value = tfw_str((const char *)param->value, param->len);

		test(probe, value, value, search);
	}
}

static struct tfw_str decimal(struct tfw_facts *facts, u32 n)
{
	char *digits = allocate(facts, 10);

	return digits ? tfw_str_number(digits + 10, n, 10) : TFW_STR("");
}

/* The value of a part that a request has just one of. */
static struct tfw_str read_part(enum tfw_part part, struct tfw_facts *facts)
{
	switch (part) {
	case TFW_PART_PATH:
		return target_of(facts)->path;
	case TFW_PART_TARGET:
		return whole_target(facts, &facts->joined, '?');
	case TFW_PART_SPLIT_TARGET:
		return whole_target(facts, &facts->split, TFW_QUERY_MARK);
	case TFW_PART_HOST:
		return tfw_route_host(facts->head->authority);
	case TFW_PART_HOST_AND_PORT:
		return host_and_port(facts);
	case TFW_PART_AUTHORITY:
		return facts->head->authority;
	case TFW_PART_METHOD:
		return facts->head->method_name;
	case TFW_PART_SCHEME:
		return facts->peer->secure ? TFW_STR("https") : TFW_STR("http");
	case TFW_PART_PORT:
		return decimal(facts, facts->peer->local.port);
	case TFW_PART_MARK:
		return decimal(facts, facts->mark);
	default:
		return TFW_STR("");
	}
}

static void run(const struct tfw_probe *probe, struct tfw_facts *facts,
		struct tfw_search *search)
{
	const struct tfw_source *source = &probe->source;
	const struct tfw_msg *head = facts->head;
	const struct tfw_field *f;
	struct tfw_str text;

	switch (source->part) {
	case TFW_PART_FIELD:
		tfw_for_each_field(f, head)
			if (tfw_str_ieq(tfw_field_name(f), source->name))
				test(probe, tfw_field_value(f), tfw_field_value(f), search);
		break;
	case TFW_PART_COOKIE:
		tfw_for_each_field(f, head)
			if (f->id == TFW_FIELD_COOKIE)
				test_cookies(probe, tfw_field_value(f), search);
		break;
	case TFW_PART_PARAM:
		test_params(probe, facts, search);
		break;
	case TFW_PART_BODY_PARAM:
		test_body(probe, facts, search);
		break;
	case TFW_PART_CLIENT:
		if (tfw_addr_set_has(source->clients, &facts->peer->remote))
			test(probe, TFW_STR(""), TFW_STR(""), search);
		break;
	case TFW_PART_PATH:
	case TFW_PART_TARGET:
	case TFW_PART_SPLIT_TARGET:
		test(probe, read_part(source->part, facts), head->target, search);
		break;
	default:
		text = read_part(source->part, facts);
		test(probe, text, text, search);
	}
}

static noinline void run_negated(const struct tfw_probe *probe,
				 struct tfw_facts *facts,
				 struct tfw_search *search)
{
	enum tfw_effect effect = tfw_rule_effect(probe->first);
	struct tfw_search alone = { .stop = TFW_NO_RULE };

	run(probe, facts, &alone);
	if (effect < TFW_NR_SETTINGS ? alone.settings[effect] :
				       alone.stop == probe->first)
		return;
	tfw_search_note(search, probe->first);
	if (search->stop == probe->first)
		search->value = alone.value;
}

/* Returns whether it noted a setting that turned out to lie past the stop. */
static bool scan(const struct tfw_index *index, struct tfw_facts *facts,
		 struct tfw_search *search)
{
	u32 i;

	memset(search->settings, 0, sizeof(search->settings));
	for (i = 0; i < index->nr_probes; i++) {
		const struct tfw_probe *probe = &index->probes[i];

		if (probe->first >= search->stop)
			break;
		if (probe->negated)
			run_negated(probe, facts, search);
		else
			run(probe, facts, search);
	}
	for (i = 0; i < TFW_NR_SETTINGS; i++)
		if (search->settings[i] > search->stop)
			return true;
	return false;
}

void tfw_index_search(const struct tfw_index *index, struct tfw_facts *facts,
		      struct tfw_search *search)
{
	search->stop = index->otherwise ?: TFW_NO_RULE;
	search->value = TFW_STR("");
	/* A second scan knows the stop from the start. */
	if (unlikely(scan(index, facts, search)))
		scan(index, facts, search);
}
