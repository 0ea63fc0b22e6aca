// SPDX-License-Identifier: GPL-2.0
/* The commands of /proc/tempesta/control. */
#include "fw/proxy/command.h"
#include "lib/text.h"
#include "tests/unit/unit.h"

static struct tfw_command command;

static const char *parse(const char *line)
{
	return tfw_command_parse(&command, tfw_text(line));
}

static char *random_text(char *out, const char *alphabet)
{
	u32 len = 1 + unit_random(30);

	out[len] = '\0';
	while (len--)
		out[len] = alphabet[unit_random(strlen(alphabet))];
	return out;
}

TEST(near_misses_are_refused)
{
	static const char *const lines[] = {
		"", "\n", " stop", "stopp", "stop\n\n", "stop\r\n", "stop\nstart", "start  /a",
		"purge", "purge all x", "purge tag", "purge tag a b", "purge url", "purge url a/b",
		"purge url http:", "purge url http:/", "purge url http:/a", "purge url http://",
		"purge url http:///a", "purge url http://u@a/", "purge url http://a?b",
		"purge url http://a/b c", "purge prefix ftp://a/", "blocked", "blocked # flush",
		"blocked add", "blocked flush now",
	};

	for (u32 i = 0; i < ARRAY_SIZE(lines); i++)
		CHECK_MSG(parse(lines[i]), "\"%s\" is taken", lines[i]);
}

TEST(each_limit_is_exact)
{
	static const struct {
		const char *start;
		u32 len;
	} limits[] = {
		{ "start /", sizeof("start ") - 1 + TFW_CONFIG_PATH_MAX - 1 },
		{ "purge tag ", sizeof("purge tag ") - 1 + TFW_PURGE_TAGS_MAX },
		{ "purge url http://a/", TFW_COMMAND_MAX },
	};
	static char line[TFW_COMMAND_MAX + 1];

	for (u32 i = 0; i < ARRAY_SIZE(limits); i++) {
		memset(line, 'x', sizeof(line));
		memcpy(line, limits[i].start, strlen(limits[i].start));
		CHECK(!tfw_command_parse(&command, tfw_str(line, limits[i].len)));
		CHECK(tfw_command_parse(&command, tfw_str(line, limits[i].len + 1)));
	}
}

TEST(any_path_and_url_read_back)
{
	char line[128], host[32], rest[32];

	for (int round = 0; round < 2000; round++) {
		const char *end = unit_random(2) ? "\n" : "";

		snprintf(line, sizeof(line), "reload /%s%s", random_text(rest, "a/ #\"\\\xe9"), end);
		CHECK(!parse(line) && command.verb == TFW_COMMAND_RELOAD);
		CHECK(tfw_str_eq(tfw_str_from(command.path, 1), tfw_text(rest)));

		snprintf(line, sizeof(line), "purge url %s://%s/%s%s%s",
			 unit_random(2) ? "http" : "HTTPS", random_text(host, "aB1.:[]"),
			 random_text(rest, "a/?&=%@:"), unit_random(2) ? "#/?" : "", end);
		CHECK(!parse(line) && command.purge.scope == TFW_RECALL_URL);
		CHECK(tfw_str_eq(command.purge.host, tfw_text(host)));
		CHECK(tfw_str_eq(tfw_str_from(command.purge.text, 1), tfw_text(rest)));
	}
}
