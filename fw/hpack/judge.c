// SPDX-License-Identifier: GPL-2.0
#include "fw/hpack/judge.h"

#include "fw/field.h"
#include "fw/str_simd.h"
#include "fw/uri.h"

#define CONNECTION_SPECIFIC						\
	(TFW_HAS(CONNECTION) | TFW_HAS(KEEP_ALIVE) | TFW_HAS(TE) |	\
	 TFW_HAS(PROXY_CONNECTION) | TFW_HAS(TRANSFER_ENCODING) |	\
	 TFW_HAS(UPGRADE))

/* A token's bytes, less the capitals. */
static const bool in_name[256] = {
	['!'] = true, ['#' ... '\''] = true, ['*'] = true, ['+'] = true,
	['-'] = true, ['.'] = true, ['0' ... '9'] = true, ['^' ... 'z'] = true,
	['|'] = true, ['~'] = true,
};

static noinline u8 identify_odd(struct tfw_str name)
{
	u32 i;

	if (tfw_str_eq(name, TFW_STR(":method")))
		return TFW_HPACK_ID_METHOD;
	if (tfw_str_eq(name, TFW_STR(":scheme")))
		return TFW_HPACK_ID_SCHEME;
	if (tfw_str_eq(name, TFW_STR(":path")))
		return TFW_HPACK_ID_PATH;
	if (tfw_str_eq(name, TFW_STR(":authority")))
		return TFW_HPACK_ID_AUTHORITY;
	if (name.len && name.data[0] == ':')
		return TFW_HPACK_ID_UNKNOWN_PSEUDO;
	for (i = 0; i < name.len; i++)
		if (!in_name[(u8)name.data[i]])
			return TFW_HPACK_ID_NO_TOKEN;
	return name.len ? TFW_HPACK_ID_UNWANTED : TFW_HPACK_ID_NO_TOKEN;
}

u8 tfw_hpack_identify(const struct tfw_syntax *syntax, struct tfw_str name)
{
	const u8 *p = name.data, *end = p + name.len;
	bool good = name.len;

	for (; p < end; p++)
		good &= in_name[*p] & syntax->token.has[*p];
	return likely(good) ? tfw_field_id(syntax, name) : identify_odd(name);
}

static __always_inline bool within(const struct tfw_alphabet *alphabet, bool simd,
				   struct tfw_str text)
{
	const char *end = text.data + text.len;

	if (simd && text.len >= TFW_VECTOR / 2)
		return tfw_span_avx2(alphabet, text) == text.len;
	return tfw_skip(alphabet, text.data, end) == end;
}

static __always_inline bool has_blank_end(struct tfw_str value)
{
	return value.len && (tfw_is_blank(value.data[0]) ||
			     tfw_is_blank(value.data[value.len - 1]));
}

/* Whether RFC 9113, section 8.2.1, forbids @value under any syntax. */
static noinline bool is_forbidden(struct tfw_str value)
{
	u32 i;

	for (i = 0; i < value.len; i++)
		if (!value.data[i] || value.data[i] == '\r' || value.data[i] == '\n')
			return true;
	return has_blank_end(value);
}

static enum tfw_hpack_verdict judge_method(const struct tfw_syntax *syntax,
					   struct tfw_str method)
{
	const u8 *p = method.data, *end = p + method.len;
	bool wanted = true;

	if (p == end)
		return TFW_HPACK_BAD_METHOD;
	for (; p < end; p++) {
		if (!in_name[tfw_lower(*p)])
			return TFW_HPACK_BAD_METHOD;
		wanted &= syntax->token.has[*p];
	}
	if (!wanted)
		return TFW_HPACK_UNWANTED_METHOD;
	return TFW_HPACK_METHOD + tfw_method_id(method);
}

static enum tfw_hpack_verdict judge_path(const struct tfw_syntax *syntax,
					 bool simd, struct tfw_str path)
{
	u32 i;

	if (!path.len || (path.data[0] != '/' && !tfw_str_eq(path, TFW_STR("*"))))
		return TFW_HPACK_BAD_PATH;
	if (likely(within(&syntax->target, simd, path)))
		return TFW_HPACK_PATH;
	for (i = 0; i < path.len; i++)
		if ((u8)path.data[i] <= ' ' || path.data[i] == 0x7f)
			return TFW_HPACK_BAD_PATH;
	return TFW_HPACK_UNWANTED_PATH;
}

static enum tfw_hpack_verdict
judge_odd(const struct tfw_syntax *syntax, bool simd, u8 id, struct tfw_str value)
{
	switch (id) {
	case TFW_HPACK_ID_PATH:
		return judge_path(syntax, simd, value);
	case TFW_HPACK_ID_METHOD:
		return judge_method(syntax, value);
	case TFW_HPACK_ID_SCHEME:
		return tfw_str_ieq(value, TFW_STR("https")) ||
		       tfw_str_ieq(value, TFW_STR("http")) ? TFW_HPACK_SCHEME :
							     TFW_HPACK_BAD_SCHEME;
	case TFW_HPACK_ID_AUTHORITY:
		if (likely(tfw_uri_is_authority(syntax, value)))
			return TFW_HPACK_AUTHORITY;
		return is_forbidden(value) ? TFW_HPACK_BAD_VALUE :
					     TFW_HPACK_UNWANTED_AUTHORITY;
	case TFW_HPACK_ID_UNKNOWN_PSEUDO:
		return TFW_HPACK_UNKNOWN_PSEUDO;
	case TFW_HPACK_ID_UNWANTED:
		return is_forbidden(value) ? TFW_HPACK_BAD_VALUE :
					     TFW_HPACK_UNWANTED_NAME;
	}
	return TFW_HPACK_BAD_NAME;
}

enum tfw_hpack_verdict tfw_hpack_judge(const struct tfw_syntax *syntax, bool simd,
				       u8 id, struct tfw_str value)
{
	if (id >= TFW_NR_FIELDS)
		return judge_odd(syntax, simd, id, value);
	if (unlikely(CONNECTION_SPECIFIC & BIT_ULL(id)) &&
	    !(id == TFW_FIELD_TE && tfw_str_ieq(value, TFW_STR("trailers"))))
		return TFW_HPACK_HOP_BY_HOP;
	if (unlikely(has_blank_end(value) ||
		     !within(tfw_syntax_value(syntax, id), simd, value)))
		return id == TFW_FIELD_CONTENT_LENGTH || is_forbidden(value) ?
		       TFW_HPACK_BAD_VALUE : TFW_HPACK_UNWANTED_VALUE;
	if (id == TFW_FIELD_COOKIE)
		return TFW_HPACK_CRUMB;
	return TFW_APPLIED_FIELDS & BIT_ULL(id) ? TFW_HPACK_APPLIED : TFW_HPACK_PLAIN;
}

bool tfw_hpack_prejudge(const struct tfw_syntax *syntax, bool simd, u8 *verdicts)
{
	if (!within(&syntax->token, simd, TFW_STR("abcdefghijklmnopqrstuvwxyz-EGOPST")))
		return false;
	verdicts[2] = TFW_HPACK_METHOD + TFW_METHOD_GET;
	verdicts[3] = TFW_HPACK_METHOD + TFW_METHOD_POST;
	if (within(&syntax->target, false, TFW_STR("/index.html"))) {
		verdicts[4] = TFW_HPACK_PATH;
		verdicts[5] = TFW_HPACK_PATH;
	}
	verdicts[6] = TFW_HPACK_SCHEME;
	verdicts[7] = TFW_HPACK_SCHEME;
	return true;
}
