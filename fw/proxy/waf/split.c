// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/split.h"

void tfw_waf_splitter_init(struct tfw_waf_splitter *s, bool wants_all)
{
	s->wants_all = wants_all;
	s->arena = (struct tfw_arena){};
	tfw_waf_room_init(&s->room);
}

void tfw_waf_splitter_free(struct tfw_waf_splitter *s)
{
	tfw_arena_drop(&s->arena);
	tfw_waf_room_free(&s->room);
}

void tfw_waf_split_start(struct tfw_waf_splitter *s, enum tfw_waf_format format,
			 struct tfw_str input)
{
	static const struct {
		u8 place, coding;
	} formats[] = {
		[TFW_WAF_AS_QUERY] = { TFW_WAF_IN_QUERY, TFW_WAF_FORM },
		[TFW_WAF_AS_COOKIES] = { TFW_WAF_IN_COOKIE, TFW_WAF_PERCENT },
		[TFW_WAF_AS_FORM] = { TFW_WAF_IN_FORM, TFW_WAF_FORM },
		[TFW_WAF_AS_JSON] = { TFW_WAF_IN_JSON, TFW_WAF_JSON },
		[TFW_WAF_AS_XML] = { TFW_WAF_IN_XML, TFW_WAF_XML },
		[TFW_WAF_AS_MULTIPART] = { TFW_WAF_IN_FORM, TFW_WAF_VERBATIM },
	};

	memset(s, 0, offsetof(struct tfw_waf_splitter, wants_all));
	s->format = format;
	s->p = (const u8 *)input.data;
	s->end = s->p + input.len;
	s->item.raw.place = formats[format].place;
	s->item.coding = formats[format].coding;
	s->item.classes = TFW_WAF_ALL;
	s->item.name = TFW_STR("");
}

int tfw_waf_carry(struct tfw_waf_splitter *s, const u8 *until)
{
	u32 len = until - s->start;

	if (tfw_waf_room_need(&s->room, s->carried + len, s->carried))
		return -ENOMEM;
	memcpy(s->room.data + s->carried, s->start, len);
	s->carried += len;
	return 0;
}

int tfw_waf_split_feed(struct tfw_waf_splitter *s, struct tfw_str input)
{
	const u8 *data = (const u8 *)input.data;

	if (s->start && data != s->end) {
		if (tfw_waf_carry(s, s->end))
			return -ENOMEM;
		s->start = data;
	}
	s->p = data;
	s->end = data + input.len;
	return 0;
}

int tfw_waf_copy_name(struct tfw_waf_splitter *s, struct tfw_str raw, enum tfw_waf_coding coding)
{
	u32 len = min_t(u32, raw.len, TFW_WAF_NAME_MAX);
	struct tfw_waf_decoder decoder;
	u8 *name;

	s->item.name = TFW_STR("");
	if (!len)
		return 0;
	name = tfw_arena_alloc(&s->arena, len);
	if (!name)
		return -ENOMEM;
	tfw_waf_decode_start(&decoder, coding, (const u8 *)raw.data, len, name);
	tfw_waf_decode(&decoder, len);
	s->item.name = tfw_str((const char *)name, decoder.out - name);
	return 0;
}

bool tfw_waf_next_parameter(struct tfw_str *list, struct tfw_str *name, struct tfw_str *value)
{
	const char *p = list->data, *end = p + list->len, *start;

	while (p < end && *p != ';')
		p++;
	if (p == end)
		return false;
	for (start = ++p; p < end && *p != '=' && *p != ';';)
		p++;
	*name = tfw_trim(tfw_str(start, p - start));
	for (p += p < end && *p == '='; p < end && tfw_is_blank(*p);)
		p++;
	if (p < end && *p == '"') {
		for (start = ++p; p < end && *p != '"'; p++)
			p += *p == '\\' && end - p > 1;
		*value = tfw_str(start, p - start);
	} else {
		for (start = p; p < end && *p != ';';)
			p++;
		*value = tfw_trim(tfw_str(start, p - start));
	}
	*list = tfw_str(p, end - p);
	return true;
}
