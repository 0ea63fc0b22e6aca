// SPDX-License-Identifier: GPL-2.0
/* Inspection's decoders and splitters. tests/waf holds the detectors to their corpus. */
#include "fw/proxy/waf/agents.h"
#include "tests/unit/unit.h"
#include "tests/waf/properties.h"

#define FORM		"application/x-www-form-urlencoded"
#define JSON		"application/json"
#define XML		"text/xml"
#define MULTIPART	"multipart/form-data; boundary=b"
#define PART(parameters, content) \
	"--b\r\nContent-Disposition: form-data; " parameters "\r\n\r\n" content "\r\n"
#define END		"--b--\r\n"
#define LOOKUP		"${jndi:x}"

static void check_decoding(enum tfw_waf_coding coding, const char *in, const char *expected)
{
	struct tfw_waf_decoder d;
	u8 out[256] = {};

	waf_start();
	tfw_waf_decode_start(&d, coding, (const u8 *)in, strlen(in), out);
	CHECK(tfw_waf_decode(&d, strlen(in)));
	CHECK_MSG(!strcmp((char *)out, expected), "%s gives %s", in, out);
}

TEST(each_coding_undoes_its_own_escapes)
{
	check_decoding(TFW_WAF_PERCENT, "a%20b+%2F%2527%zz%2", "a b+/%27%zz%2");
	check_decoding(TFW_WAF_FORM, "a%20b+%2B&lt;", "a b +&lt;");
	check_decoding(TFW_WAF_JSON, "\\\"\\/\\n\\u0041\\u00e9\\u20ac\\ud83d\\ude00%41\\u12",
		       "\"/\nA\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80%41\\u12");
	check_decoding(TFW_WAF_XML, "a&lt;&#65;<!-- b -->c<![CDATA[&lt;]>]]]><?d?>&e;",
		       "a<Ac&lt;]>]&e;");
	check_decoding(TFW_WAF_PRINTABLE, "a=3D=\r\nb=\nc=", "a=bc=");
	check_decoding(TFW_WAF_DISGUISE, "%u0027+&#x0000003cx&#60&colon;&Tab;\\x41\\u{42}\\n",
		       "' <x<:\tAB\\n");
	check_decoding(TFW_WAF_DISGUISE, "\xc0\xae\xe0\x80\xaf\xf0\x80\x80\xa7\xe0\xa4\x95",
		       "./'\xe0\xa4\x95");
}

/* The items of a body as "name=value" lines, and "!" if it is malformed. */
static const char *items_of(enum tfw_waf_format format, const char *text)
{
	static struct tfw_waf_splitter s;
	static char items[1024];
	struct tfw_waf_decoder d;
	char *p = items;

	waf_start();
	tfw_waf_splitter_init(&s, true);
	tfw_waf_split_start(&s, format, tfw_text(text));
	s.boundary = TFW_STR("b");
	s.last = true;
	while (tfw_waf_split(&s) == TFW_WAF_ITEM) {
		if (!s.item.name.len && !s.item.raw.len)
			continue;
		p += sprintf(p, "%.*s=", s.item.name.len, s.item.name.data);
		tfw_waf_decode_start(&d, s.item.coding, s.item.raw.data, s.item.raw.len, (u8 *)p);
		tfw_waf_decode(&d, s.item.raw.len);
		p = stpcpy((char *)d.out, "\n");
	}
	sprintf(p, "%s", s.malformed ? "!" : "");
	tfw_waf_splitter_free(&s);
	return items;
}

#define CHECK_ITEMS(format, text, expected)					\
	CHECK_MSG(!strcmp(items_of(TFW_WAF_AS_##format, text), expected), "%s",	\
		  items_of(TFW_WAF_AS_##format, text))

TEST(pairs_are_split)
{
	CHECK_ITEMS(FORM, "a=1&&b%5B%5D=x+y=z&c&=d&e=", "a=1\nb[]=x y=z\nc=\n=d\ne=\n");
	CHECK_ITEMS(COOKIES, "a=1+2;  b = \"x%20y\" ;c", "a=1+2\nb=x y\nc=\n");
}

TEST(a_json_value_goes_by_its_nearest_key)
{
	CHECK_ITEMS(JSON, "{\"a\":[1,{\"b\\u0041\":true},\"x\\\"\"], \"c\":{}} [-1.5e+3]",
		    "a=1\nbA=true\na=x\"\n=-1.5e+3\n");
}

TEST(broken_json_is_still_read)
{
	CHECK_ITEMS(JSON, "{/**/\"a\":\"b\",}", "=/**/\na=b\n!");
	CHECK_ITEMS(JSON, "{'a':'b'}", "='a':'b'}\n!");
	CHECK_ITEMS(JSON, "[\"a", "=a\n!");
	CHECK_ITEMS(JSON, "[1}", "=1\n!");
	CHECK_ITEMS(JSON, "]", "!");
}

TEST(xml_gives_its_texts_and_attributes)
{
	CHECK_ITEMS(XML, "<?xml v='1'?>\n<n:a x=\"&lt;\" n:y='\"'>\n <b>c<!-- > -->d</b><e/>f</n:a>",
		    "=\nx=<\ny=\"\nb=cd\na=f\n");
	CHECK_ITEMS(XML, "<!DOCTYPE a [<!ENTITY x SYSTEM \"y\">]><a><![CDATA[<b>]]></a>",
		    "SYSTEM=y\n=]>\na=<b>\n");
	CHECK_ITEMS(XML, "<a><b>c</a>", "b=c\n!");
	CHECK_ITEMS(XML, "<a b='c", "b=c\n!");
}

TEST(multipart_gives_values_and_file_names)
{
	CHECK_ITEMS(MULTIPART, PART("name=a", "x\r\n--c") PART("name=\"f\"; filename=\"g\"", "y")
		    PART("name=e; filename=\"\"", "z") END, "a=x\r\n--c\nf=g\ne=\ne=z\n=\r\n\n");
	CHECK_ITEMS(MULTIPART, "--b\nContent-Disposition: x; name=a\n\n--b--", "a=\n");
	CHECK_ITEMS(MULTIPART, "--other\r\n", "=--other\r\n\n!");
}

static struct waf_outcome post(const char *type, const char *body)
{
	struct waf_request request = waf_post(type, tfw_text(body));

	waf_start();
	CHECK_MSG(waf_is_steady(request, 1), "%s", body);
	return waf_inspect(&request);
}

#define CHECK_FOUND(type, body)	CHECK_EQ(post(type, body).classes, BIT(TFW_WAF_JNDI))
#define CHECK_FAULT(type, body, fault) CHECK_EQ(post(type, body).faults, BIT(TFW_WAF_##fault))

TEST(disguises_come_off)
{
	CHECK_FOUND(FORM, "a=%2524%257Bjndi%253Ax%257D");
	CHECK_FOUND(FORM, "a=%26dollar;%26%23123;jndi:x}");
	CHECK_FOUND(FORM, "a=%c0%a4{jndi:x}");
	CHECK_FOUND(FORM, "%24{jndi:x}");
	CHECK_FOUND(JSON, "[\"\\u0024{jndi:x}\"]");
	CHECK_FOUND(JSON, "{\"%25c0%25a4{jndi:x}\":1}");
	CHECK_FOUND(XML, "<a>${jn<!---->di<![CDATA[:x}]]></a>");
	CHECK_FOUND(MULTIPART, PART("name=a\r\nContent-Transfer-Encoding: quoted-printable",
				    "=24{jn=\r\ndi:x}") END);
}

/* Some servers keep only the low byte of each character in a field. */
TEST(every_byte_of_an_escaped_character_counts)
{
	CHECK_EQ(post(JSON, "[\"x\\u560d\\u560aSet-Cookie: a=b\"]").classes, BIT(TFW_WAF_HEADER));
}

static u32 found_in_agent(const char *agent)
{
	return waf_inspect(&(struct waf_request){
		.id = TFW_FIELD_USER_AGENT, .name = TFW_STR("User-Agent"), .value = tfw_text(agent),
	}).classes;
}

TEST(an_agent_is_remembered_only_if_clean_and_only_as_it_is)
{
	char agent[] = "Mozilla/5.0 (X11; Linux x86_64) x{jndi:x} AppleWebKit/537.36 Safari/537.36";

	waf_start();
	CHECK(!found_in_agent(agent));
	CHECK(tfw_agent_is_clean(tfw_text(agent), TFW_WAF_ALL));
	strstr(agent, "x{")[0] = '$';
	CHECK_EQ(found_in_agent(agent), BIT(TFW_WAF_JNDI));
	CHECK_EQ(found_in_agent(agent), BIT(TFW_WAF_JNDI));
	/* As where that class is excepted. */
	tfw_agent_remember(tfw_text(agent), TFW_WAF_ALL & ~BIT(TFW_WAF_JNDI));
	CHECK_EQ(found_in_agent(agent), BIT(TFW_WAF_JNDI));
}

TEST(a_label_does_not_hide_a_body)
{
	CHECK_FOUND("text/plain", " {\"a\":\"\\u0024{jndi:x}\"}");
	CHECK_FOUND("text/plain", "\xef\xbb\xbf[\"\\u0024{jndi:x}\"]");
	CHECK_FOUND(JSON, "\xef\xbb\xbf[\"\\u0024{jndi:x}\"]");
	CHECK_FOUND("", "a=" LOOKUP);
	CHECK_FOUND("Application/Vnd.Api+JSON; charset=utf-8", "[\"" LOOKUP "\"]");
	CHECK_FOUND(FORM ", x", "a=" LOOKUP);
	CHECK(!post("text/plain", LOOKUP).classes);
	CHECK(!post("image/png", "a=" LOOKUP).classes);
}

TEST(only_a_plain_file_is_passed_over)
{
	CHECK(!post(MULTIPART, PART("name=a; filename=f", LOOKUP) END).classes);
	CHECK_FOUND(MULTIPART, PART("name=a; filename=\"" LOOKUP "\"", "") END);
	CHECK_FOUND(MULTIPART, PART("name=a; filename*=f", LOOKUP) END);
	CHECK_FOUND(MULTIPART, PART("name='a; filename=f'", LOOKUP) END);
	CHECK_FOUND(MULTIPART, PART("name=a; filename=f; filename=\"\"", LOOKUP) END);
	CHECK_FOUND(MULTIPART, PART("name=a", "\r\n--bx\r\nContent-Disposition: ; filename=f\r\n\r\n"
				    LOOKUP) END);
	CHECK_FOUND(MULTIPART, END PART("name=a", LOOKUP) END);
	CHECK(post(MULTIPART "2", PART("name=a", LOOKUP) END).classes & BIT(TFW_WAF_JNDI));
}

TEST(faults_are_told)
{
	struct waf_request request = waf_post(JSON, TFW_STR("[\"" LOOKUP "\"]"));

	CHECK_FAULT(JSON, "{", MALFORMED);
	CHECK_FAULT("multipart/form-data", END, MALFORMED);
	CHECK_FAULT(MULTIPART "; boundary=c", END, AMBIGUOUS);
	CHECK_FAULT("multipart/form-data; x=\"boundary=c\"; boundary=b", END, AMBIGUOUS);
	CHECK_FAULT(JSON "; charset=UTF-16", "{}", ENCODED);
	CHECK(!post("text/plain", "{").faults);

	request.limit = request.body.len;
	CHECK(!waf_inspect(&request).faults);
	request.limit -= 2;
	CHECK_EQ(waf_inspect(&request).faults, BIT(TFW_WAF_OVERSIZE));
	CHECK_EQ(waf_inspect(&request).classes, BIT(TFW_WAF_JNDI));
}

static struct tfw_str repeat(const char *before, const char *unit, u32 times, const char *after)
{
	static char text[SZ_1M];
	char *p = stpcpy(text, before);

	while (times--)
		p = stpcpy(p, unit);
	return tfw_str(text, stpcpy(p, after) - text);
}

TEST(depth_hides_nothing)
{
	struct waf_request request = waf_post(JSON, repeat("", "[", 100000, "\"" LOOKUP "\""));

	waf_start();
	CHECK_EQ(waf_inspect(&request).classes, BIT(TFW_WAF_JNDI));
	request = waf_post(XML, repeat("", "<a>", 100000, LOOKUP));
	CHECK_EQ(waf_inspect(&request).classes, BIT(TFW_WAF_JNDI));
}

TEST(a_long_value_takes_many_turns)
{
	struct waf_request request = waf_post(FORM, repeat("a=", "%41$", SZ_128K, LOOKUP));
	struct waf_outcome outcome;

	waf_start();
	outcome = waf_inspect(&request);
	CHECK_EQ(outcome.classes, BIT(TFW_WAF_JNDI));
	CHECK(outcome.turns > 2 * request.body.len / TFW_WAF_TURN);
}

TEST(any_allocation_may_fail)
{
	struct waf_request request = waf_post(FORM, repeat("%61=", "%41", 2000, LOOKUP));
	struct waf_outcome outcome;
	long nth = 0;

	waf_start();
	request.piece = waf_random_piece;
	do {
		waf_seed = 1;
		tfw_core_trim();
		shim_fail_countdown = ++nth;
		outcome = waf_inspect(&request);
		CHECK(outcome.no_memory || outcome.classes == BIT(TFW_WAF_JNDI));
	} while (!shim_fail_countdown);
	shim_fail_countdown = 0;
	CHECK(nth > 10 && !outcome.no_memory);
}

static struct tfw_str random_text(void)
{
	static const char *const pieces[] = {
		"'", "\"", " ", "or", "1=1", "union select", "--", "/*", "*/", "(", ")", ";", "|",
		"`", "$(", "id", "<", ">", "script", " onload=", "javascript:", "../", "etc/passwd",
		"\r\n", "Set-Cookie: ", "${", "jndi:", "{{", "7*7", "}", "%", "25", "27", "+", "&",
		"#", "lt", "=", "\\", "u00", "[", "]", "{", ":", ",", "<a>", "</a>", "<![CDATA[",
		"]]>", "<!--", "-->", "\r\n--b", "\r\nContent-Disposition: x; name=", "\xc0",
		"; filename=", "\r\n\r\n", "a", "1", "-", ".", "&a=",
		"0123456789abcdefghijklmnopqrstuvwxyz",
	};
	static char text[2048];
	u32 n = 1 + unit_random(24);
	char *p = text;

	while (n--)
		p = stpcpy(p, pieces[unit_random(ARRAY_SIZE(pieces))]);
	return tfw_str(text, p - text);
}

TEST(no_outcome_depends_on_how_the_work_is_cut)
{
	u32 i, nr_found = 0;

	waf_start();
	for (i = 0; i < 20000; i++) {
		struct tfw_str text = random_text();
		struct waf_request request = waf_post(waf_types[i % ARRAY_SIZE(waf_types)], text);

		request.limit = unit_random(4) ? 0 : unit_random(text.len + 1);
		CHECK_MSG(waf_is_steady(request, i), "%s", text.data);
		CHECK_MSG(waf_decodes_steadily(i % (TFW_WAF_DISGUISE + 1), text, 1 + i % 5), "%s",
			  text.data);
		CHECK_MSG(waf_detects_steadily(text, unit_random(256)), "%s", text.data);
		nr_found += !!waf_inspect(&request).classes;
	}
	CHECK(nr_found > 200);
}
