// SPDX-License-Identifier: GPL-2.0
/* "IP[/LEN]..." or file=PATH. */
#include "fw/proxy/config/rules.h"

#define LIST_MAX	1000000
#define ALL_LISTS_MAX	4000000
#define FILE_BYTES_MAX	(256 * SZ_1M)	/* in all of them together */

struct list {
	struct tfw_addr_set *set;
	u32 nr;
};

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static int add(struct tfw_cfg_reader *r, struct list *list, struct tfw_str word,
	       const struct tfw_place *place)
{
	struct tfw_cidr cidr;

	if (tfw_cidr_parse(&cidr, word))
		return tfw_cfg_fail(r, place,
				    "%s is not an address or network such as 192.0.2.1, 10.0.0.0/8 or fd00::/16",
				    tfw_cfg_quote(r, word));
	if (++list->nr > LIST_MAX)
		return tfw_cfg_fail(r, place, "more than %d addresses in one list",
				    LIST_MAX);
	if (++r->rules->nr_networks > ALL_LISTS_MAX)
		return tfw_cfg_fail(r, place, "more than %d addresses in all lists",
				    ALL_LISTS_MAX);
	return tfw_addr_set_add(list->set, &r->config->memory, &cidr);
}

/* @place is that of the first byte of @text. */
static int parse(struct tfw_cfg_reader *r, struct list *list, struct tfw_str text,
		 struct tfw_place place)
{
	const char *p = text.data, *end = p + text.len;
	int err = 0;

	list->set = tfw_region_zalloc(&r->config->memory, sizeof(*list->set));
	if (!list->set)
		return -ENOMEM;
	while (p < end && !err) {
		const char *start = p;

		if (*p == '#') {
			while (p < end && *p != '\n' && *p != '\r')
				p++;
		} else if (is_space(*p)) {
			p++;
		} else {
			while (p < end && !is_space(*p) && *p != '#')
				p++;
			err = add(r, list, tfw_str(start, p - start), &place);
		}
		place.line += *start == '\n';
		place.column = *start == '\n' ? 1 : place.column + (p - start);
		cond_resched();
	}
	if (!err)
		tfw_addr_set_finish(list->set);
	return err;
}

static int fail_to_read(struct tfw_cfg_reader *r, const char *path,
			const char *why)
{
	return tfw_cfg_fail(r, &r->previous.place, "cannot read \"%s\": %s",
			    tfw_cfg_path(r, path), why);
}

static int load(struct tfw_cfg_reader *r, struct list *list, const char *path)
{
	struct tfw_file_info info;
	u32 size, skip;
	char *data;
	int err;

	err = tfw_file_stat(path, &info);
	if (err)
		goto unreadable;
	if (info.kind != TFW_FILE_REGULAR)
		return fail_to_read(r, path, "it is not a regular file");
	if (info.size > FILE_BYTES_MAX - r->rules->network_bytes)
		return fail_to_read(r, path, "the lists are larger than 256 MiB in all");
	size = info.size;
	r->rules->network_bytes += size;

	data = tfw_region_zalloc(&r->scratch, size);
	err = data ? tfw_file_read(path, data, &size) : -ENOMEM;
	if (err)
		goto unreadable;
	skip = size >= 3 && !memcmp(data, "\xef\xbb\xbf", 3) ? 3 : 0;
	return parse(r, list, tfw_str(data + skip, size - skip),
		     (struct tfw_place){ path, 1, 1 });
unreadable:
	return err == -ENOMEM ? err : fail_to_read(r, path, tfw_cfg_file_fault(err));
}

/* A relative path starts at the file that names it. */
static int read_file(struct tfw_cfg_reader *r, struct list *list)
{
	char *path = tfw_cfg_resolve(r, r->previous.text);
	struct tfw_str key;

	if (!path)
		return -ENOMEM;
	key = tfw_text(path);
	if (!r->previous.text.len || key.len >= TFW_CONFIG_PATH_MAX)
		return tfw_cfg_fail(r, &r->previous.place, "the path is %s",
				    r->previous.text.len ? "too long" : "empty");
	list->set = tfw_dict_find(&r->rules->networks, key);
	if (list->set)
		return 0;
	return load(r, list, path) ?:
	       tfw_dict_add(&r->rules->networks, &r->scratch, key, list->set);
}

static int read_inline(struct tfw_cfg_reader *r, struct list *list)
{
	struct tfw_place place = r->previous.place;
	int err;

	place.column += r->previous.quoted;
	err = parse(r, list, r->previous.text, place);
	if (!err && !list->nr)
		return tfw_cfg_fail(r, &r->previous.place, "the list has no address");
	return err;
}

int tfw_cfg_networks(struct tfw_cfg_reader *r, const struct tfw_addr_set **set)
{
	int err = tfw_cfg_take_string(r, "\"ADDRESS...\" or file=PATH");
	struct list list = {};

	if (err)
		return err;
	if (r->token.kind == TFW_CFG_ASSIGN && tfw_text_is(r->previous.text, "file"))
		err = tfw_cfg_advance(r) ?: tfw_cfg_take_string(r, "a path") ?:
		      read_file(r, &list);
	else
		err = read_inline(r, &list);
	*set = list.set;
	return err;
}
