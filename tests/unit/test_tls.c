// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/tls.h"
#include "tests/unit/test_config.h"

#define ITEMS(text)	tfw_str(text, sizeof(text) - 1)
#define PAIR		"tls_certificate a.pem; tls_certificate_key a.pem;"

static bool serves(struct tfw_cert_names *names, u32 cert, bool fallback, const char *host)
{
	return tfw_cert_serves(&(struct tfw_shown){ names, cert, fallback }, tfw_text(host));
}

TEST(a_certificate_serves_its_names_and_a_fallback_those_of_no_other)
{
	struct tfw_cert_names *names;

	CHECK(!tfw_cert_names_read(&names, ITEMS("cert=0\0name=a.test\0name=*.a.test\0new=1\0"
						 "cert=1\0name=b.test\0name=[::1]\0"), 2));
	CHECK(serves(names, 0, false, "A.Test") && serves(names, 0, false, "www.a.test"));
	CHECK(!serves(names, 0, false, "x.y.a.test") && !serves(names, 0, false, ".a.test"));
	CHECK(!serves(names, 0, false, "b.test") && !serves(names, 1, false, "www.b.test"));
	CHECK(serves(names, 1, false, "[::1]") && !serves(names, 7, false, "a.test"));
	CHECK(serves(names, 1, true, "c.test") && !serves(names, 1, true, "www.a.test"));
	tfw_cert_names_put(names);
}

TEST(an_answer_is_whole_or_refused)
{
	const struct tfw_str answer = ITEMS("cert=0\0name=a\0cert=1\0");
	struct tfw_cert_names *names;
	u32 len;

	for (len = 0; len < answer.len; len++)
		CHECK_EQ(tfw_cert_names_read(&names, tfw_str(answer.data, len), 2), -EINVAL);
	CHECK_EQ(tfw_cert_names_read(&names, answer, 1), -EINVAL);
	CHECK_EQ(tfw_cert_names_read(&names, ITEMS("name=a\0cert=0\0"), 1), -EINVAL);
}

TEST(the_order_has_the_fallback_first_and_inherited_tickets)
{
	put("a.pem", "x");
	accept_text(SERVER "listen 1 proto=h2; tls_tickets secret=s lifetime=2m;\n"
		    "vhost a { proxy_pass default; tls_tickets off;\n" PAIR "}\n"
		    "vhost default { tls_match_any_server_name;\n" PAIR "}");
	CHECK_EQ(config->tls.nr_certs, 2);
	CHECK(tfw_str_eq(config->tls.order,
			 ITEMS("any=1\0site=default\0tickets=120\0secret=s\0"
			       "place=t.conf:6:17\0cert=a.pem\0place=t.conf:6:44\0key=a.pem\0site=a\0"
			       "place=t.conf:4:17\0cert=a.pem\0place=t.conf:4:44\0key=a.pem\0")));
}

TEST(mistakes_are_named)
{
	put("a.pem", "x");
	refuse_text(SERVER "listen 1 proto=https;", "2:1: a TLS listener needs a");
	refuse_text(SERVER "tls_certificate a.pem;", "2:17: no \"tls_certificate_key\" follows");
	refuse_text(SERVER "tls_certificate_key a.pem;", "2:1: a key has to follow");
	refuse_text(SERVER "tls_certificate b.pem;", "2:17: cannot read \"b.pem\": ");
	refuse_text(SERVER "tls_tickets lifetime=8d;", "2:22: \"8d\" is out of range");
	refuse_text(SERVER PAIR PAIR PAIR PAIR PAIR PAIR PAIR PAIR "\n" PAIR,
		    "3:1: more than 8 certificates");
}
