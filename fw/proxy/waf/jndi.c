// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/jndi.h"
#include "fw/proxy/waf/lexicon.h"

/* "jndi", of which Java's case folding lets the last letter be one of two bytes. */
#define JNDI_MAX	5

static const struct tfw_words prefix_words[] = {
	{ 1, "env sys java ctx main spring k8s docker web bundle log4j jvmrunargs sd event" },
	{ 1, "lower upper base64 base64decoder urldecoder script url dns file const" },
	{ 1, "localhost properties resourcebundle xml" },
	{}
};

static struct tfw_lexicon prefixes;

void tfw_waf_jndi_init(void)
{
	tfw_lexicon_build(&prefixes, prefix_words);
}

static __always_inline bool opens(const u8 *p, const u8 *end)
{
	return p[0] == '$' && end - p > 2 && p[1] == '{';
}

/* A shell's ${file:-x} and ${url:0:5} name nothing after the colon. */
static bool is_known(const u8 *prefix, const u8 *colon, const u8 *end)
{
	struct tfw_str text = tfw_str((const char *)prefix, colon - prefix);

	if (text.len <= JNDI_MAX && tfw_str_iprefix(text, TFW_STR("jnd")))
		return true;
	return text.len && end - colon > 2 && !tfw_waf_marks[colon[1]] && colon[2] != ':' &&
	       tfw_lexicon_find(&prefixes, prefix, text.len);
}

/* Look-ups nest, and one inside another's prefix has no use but to spell it in secret. */
int tfw_waf_scan_jndi(struct tfw_waf_jndi *jndi, const struct tfw_waf_value *value, u32 until)
{
	const u8 *data = value->data, *end = data + value->len, *p = data + jndi->at, *start;

	while (p < data + until) {
		if (!opens(p, end)) {
			p++;
			continue;
		}
		for (start = p, p += 2; p < end && !tfw_waf_marks[*p];)
			p++;
		if (p == end)
			break;
		if (*p == ':' && jndi->outer)
			return jndi->outer - 1;
		if (*p == ':' && is_known(start + 2, p, end))
			return start - data;
		jndi->outer = opens(p, end) ? jndi->outer ?: start - data + 1 : 0;
	}
	jndi->at = p - data;
	return TFW_WAF_CLEAN;
}
