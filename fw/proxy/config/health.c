// SPDX-License-Identifier: GPL-2.0
/* Checking servers, and counting their responses. */
#include "fw/proxy/config/origins.h"

#define CHECKS_MAX	10000
#define REQUEST_MAX	SZ_16K
#define INTERVAL_MIN_MS	100

static const struct tfw_check_conf automatic = {
	.request = TFW_STR_INIT("GET / HTTP/1.0\r\n\r\n"),
	.statuses = { 1, { { 200, 200 } } },
	.checksum = TFW_CHECKSUM_FIRST_SEEN,
	.interval = 10000,
};

int tfw_cfg_health_check(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *value = entry->values;
	const struct tfw_check_conf *first;
	struct tfw_str name;

	if (r->checks.nr_items == CHECKS_MAX)
		return tfw_cfg_fail(r, &entry->place, "more than %d checks", CHECKS_MAX);
	if (tfw_cfg_keep_lower(r, value->text, &name))
		return -ENOMEM;
	first = tfw_dict_find(&r->checks, name);
	if (first)
		return tfw_cfg_fail(r, &value->place, "duplicate check %s; the first is at %s",
				    tfw_cfg_quote(r, value->text),
				    tfw_cfg_where(r, &first->place));
	r->check = tfw_region_zalloc(&r->config->memory, sizeof(*r->check));
	if (!r->check)
		return -ENOMEM;
	r->check->place = entry->place;
	return tfw_dict_add(&r->checks, &r->scratch, name, r->check);
}

/* Here alone "\r" and "\n" are what they are in C. A line may also just end. */
static char *put_request(char *to, struct tfw_str raw)
{
	const char *p, *end = raw.data + raw.len;
	char last = 0, c;

	for (p = raw.data; p < end; p++, last = c) {
		c = *p;
		if (c == '\\' && p + 1 < end) {
			c = *++p;
			c = c == 'r' ? '\r' : c == 'n' ? '\n' : c;
		}
		if (c == '\n' && last != '\r')
			*to++ = '\r';
		*to++ = c;
	}
	return to;
}

static bool has_blank_line(struct tfw_str text)
{
	u32 i;

	for (i = 0; i + 4 <= text.len; i++)
		if (!memcmp(text.data + i, "\r\n\r\n", 4))
			return true;
	return false;
}

int tfw_cfg_request(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *value = entry->values;
	char *text;

	if (value->raw.len > REQUEST_MAX)
		return tfw_cfg_fail(r, &value->place, "the request is longer than %d bytes",
				    REQUEST_MAX);
	text = tfw_region_zalloc(&r->config->memory, 2 * value->raw.len + 1);
	if (!text)
		return -ENOMEM;
	r->check->request = tfw_str(text, put_request(text, value->raw) - text);
	if (has_blank_line(r->check->request))
		return 0;
	return tfw_cfg_fail(r, &value->place,
			    "the request's head never ends: add an empty line, as in \"GET / HTTP/1.0\\r\\n\\r\\n\"");
}

int tfw_cfg_request_url(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_str url = entry->values->text;
	bool good = url.len && url.len <= REQUEST_MAX && url.data[0] == '/';
	u32 i;

	for (i = 0; good && i < url.len; i++)
		good = (u8)url.data[i] > ' ';
	if (!good)
		return tfw_cfg_fail(r, &entry->values->place, "%s is not a path, such as /health",
				    tfw_cfg_quote(r, url));
	r->check->url = tfw_str(tfw_region_strdup(&r->config->memory, url), url.len);
	return r->check->url.data ? 0 : -ENOMEM;
}

static int read_status(struct tfw_cfg_reader *r, const struct tfw_cfg_token *value,
		       struct tfw_status_range *range)
{
	u32 first, last;

	if (!tfw_cfg_is_status(value->text, &first, &last))
		return tfw_cfg_fail(r, &value->place,
				    "%s is not a status from 100 to 599, or a class such as 5*",
				    tfw_cfg_quote(r, value->text));
	*range = (struct tfw_status_range){ first, last };
	return 0;
}

static int read_statuses(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
			 struct tfw_status_list *list)
{
	int err = 0;

	if (entry->nr_values > TFW_MAX_STATUS_RANGES)
		return tfw_cfg_fail(r, &entry->values[TFW_MAX_STATUS_RANGES].place,
				    "more than %d statuses", TFW_MAX_STATUS_RANGES);
	for (; list->nr < entry->nr_values && !err; list->nr++)
		err = read_status(r, &entry->values[list->nr], &list->ranges[list->nr]);
	return err;
}

int tfw_cfg_resp_code(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return read_statuses(r, entry, &r->check->statuses);
}

int tfw_cfg_resp_crc32(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	bool learned = tfw_text_is(entry->values->text, "auto");
	u64 crc = 0;
	int err = learned ? 0 : tfw_cfg_integer(r, entry->values, 0, U32_MAX, &crc);

	r->check->checksum = learned ? TFW_CHECKSUM_FIRST_SEEN : TFW_CHECKSUM_GIVEN;
	r->check->crc = crc;
	return err;
}

int tfw_cfg_check_interval(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	u64 ms = 0;
	int err = tfw_cfg_time(r, entry->values, INTERVAL_MIN_MS, TFW_CFG_DAY_MS, &ms);

	r->check->interval = ms;
	return err;
}

int tfw_cfg_close_health_check(struct tfw_cfg_reader *r)
{
	const struct tfw_str start = TFW_STR("GET "), rest = TFW_STR(" HTTP/1.0\r\n\r\n");
	struct tfw_check_conf *check = r->check;
	struct tfw_str url = check->url.len ? check->url : TFW_STR("/");
	char *text;

	if (!check->interval)
		return tfw_cfg_fail(r, &check->place,
				    "the check needs a \"timeout\", which is its interval");
	if (!check->statuses.nr && check->checksum != TFW_CHECKSUM_GIVEN)
		return tfw_cfg_fail(r, &check->place,
				    "the check needs \"resp_code\", or \"resp_crc32\" with a number");
	if (check->request.len)
		return 0;
	text = tfw_region_zalloc(&r->config->memory, start.len + url.len + rest.len);
	if (!text)
		return -ENOMEM;
	tfw_str_put(tfw_str_put(tfw_str_put(text, start), url), rest);
	check->request = tfw_str(text, start.len + url.len + rest.len);
	return 0;
}

int tfw_cfg_health(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_group_conf *group = tfw_cfg_this_group(r);
	const struct tfw_cfg_token *value = entry->values;
	struct tfw_str name;

	if (tfw_cfg_keep_lower(r, value->text, &name))
		return -ENOMEM;
	group->check = tfw_dict_find(&r->checks, name);
	if (!group->check && tfw_text_is(name, "auto"))
		group->check = &automatic;
	if (group->check)
		return 0;
	return tfw_cfg_fail(r, &value->place, "no health_check named %s is defined above this line",
			    tfw_cfg_quote(r, value->text));
}

int tfw_cfg_failover(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_upstream_conf *conf = &r->config->upstream;
	struct tfw_status_range statuses;
	u64 count, window;
	int err;

	if (conf->nr_failovers == TFW_MAX_FAILOVERS)
		return tfw_cfg_fail(r, &entry->place, "more than %d of these lines",
				    TFW_MAX_FAILOVERS);
	err = read_status(r, entry->values, &statuses) ?:
	      tfw_cfg_integer(r, entry->values + 1, 1, U16_MAX, &count) ?:
	      tfw_cfg_time(r, entry->values + 2, INTERVAL_MIN_MS, TFW_CFG_DAY_MS, &window);
	if (!err)
		conf->failovers[conf->nr_failovers++] =
			(struct tfw_failover){ statuses, count, window };
	return err;
}

int tfw_cfg_health_stat(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return read_statuses(r, entry, &r->config->upstream.counted);
}

int tfw_cfg_health_stat_server(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return read_statuses(r, entry, &r->config->upstream.counted_by_server);
}

int tfw_cfg_apm_stats(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *window = tfw_cfg_attr(entry, "window");
	struct tfw_upstream_conf *conf = &r->config->upstream;
	u64 ms = conf->window;
	int err = window ? tfw_cfg_time(r, window, 1000, 3600 * 1000, &ms) : 0;

	conf->window = ms;
	return err ?: tfw_cfg_attr_integer(r, entry, "scale", 1, TFW_MAX_SLICES, &conf->nr_slices);
}
