// SPDX-License-Identifier: GPL-2.0
/*
 * judge [--class NAME] [--missed] [--quiet] FILE...
 *
 * Lists the lines that inspection flags, or those that it does not, and counts them. The
 * files have the format of corpus/README.md; a plain value is sent as a form's.
 */
#include <getopt.h>

#include "tests/waf/request.h"

static u32 classes = TFW_WAF_ALL;
static int missed, quiet;

/* U+2400 to U+241F are pictures of the control characters. */
static struct tfw_str unpicture(char *line, size_t len)
{
	char *out = line;
	size_t i;

	for (i = 0; i < len; i++) {
		*out++ = line[i];
		if (!strncmp(line + i, "\xe2\x90", 2) && (line[i + 2] & 0xe0) == 0x80) {
			out[-1] = line[i + 2] & 0x1f;
			i += 2;
		}
	}
	return tfw_str(line, out - line);
}

static struct tfw_str as_form(char *out, struct tfw_str value)
{
	char *p = stpcpy(out, "v=");
	u32 i;

	for (i = 0; i < value.len; i++) {
		if (strchr("%+&", value.data[i]))
			p += sprintf(p, "%%%02x", value.data[i]);
		else
			*p++ = value.data[i];
	}
	return tfw_str(out, p - out);
}

static struct tfw_str as_upload(char *out, struct tfw_str name)
{
	char *p = stpcpy(out, "--b\r\nContent-Disposition: form-data; name=f; filename=\"");
	u32 i;

	for (i = 0; i < name.len; i++) {
		if (strchr("\"\r\n", name.data[i]))
			p += sprintf(p, "%%%02X", name.data[i]);
		else
			*p++ = name.data[i];
	}
	return tfw_str(out, stpcpy(p, "\"\r\n\r\n\r\n--b--\r\n") - out);
}

static struct waf_request with_field(enum tfw_field_id id, const char *name, struct tfw_str value)
{
	return (struct waf_request){ .id = id, .name = tfw_text(name), .value = value };
}

static struct waf_request request_for(const char *path, struct tfw_str line, char *room)
{
	if (strstr(path, ".target."))
		return (struct waf_request){ .target = line };
	if (strstr(path, ".cookie."))
		return with_field(TFW_FIELD_COOKIE, "Cookie", line);
	if (strstr(path, ".user-agent."))
		return with_field(TFW_FIELD_USER_AGENT, "User-Agent", line);
	if (strstr(path, ".referer."))
		return with_field(TFW_FIELD_REFERER, "Referer", line);
	if (strstr(path, ".form."))
		return waf_post("application/x-www-form-urlencoded", line);
	if (strstr(path, ".json."))
		return waf_post("application/json", line);
	if (strstr(path, ".xml."))
		return waf_post("application/xml", line);
	if (strstr(path, ".file."))
		return waf_post("multipart/form-data; boundary=b", as_upload(room, line));
	return waf_post("application/x-www-form-urlencoded", as_form(room, line));
}

static u32 judge_line(const char *path, const char *line, size_t len)
{
	char *copy = strndup(line, len), *room = malloc(3 * len + 128);
	struct waf_request request;
	u32 found;

	if (!copy || !room)
		abort();
	request = request_for(path, unpicture(copy, strlen(copy)), room);
	found = waf_inspect(&request).classes & classes;
	free(copy);
	free(room);
	return found;
}

static int judge_file(const char *path)
{
	u32 nr_lines = 0, nr_flagged = 0;
	FILE *file = fopen(path, "r");
	char *line = NULL;
	size_t size;
	ssize_t len;

	if (!file) {
		perror(path);
		return 1;
	}
	while ((len = getline(&line, &size, file)) > 0) {
		u32 found;

		len -= line[len - 1] == '\n';
		found = judge_line(path, line, len);
		nr_lines++;
		nr_flagged += !!found;
		if (!quiet && !found == !!missed)
			printf("%s\t%.*s\n", found ? tfw_waf_class_names[__ffs(found)] : "-",
			       (int)len, line);
	}
	printf("# %s: %u of %u flagged\n", path, nr_flagged, nr_lines);
	free(line);
	return fclose(file);
}

static u32 class_named(const char *name)
{
	u32 i;

	for (i = 0; i < TFW_WAF_NR_CLASSES; i++)
		if (!strcmp(name, tfw_waf_class_names[i]))
			return BIT(i);
	return 0;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "class", required_argument, NULL, 'c' },
		{ "missed", no_argument, &missed, 1 },
		{ "quiet", no_argument, &quiet, 1 },
		{}
	};
	int option, status = 0;

	while ((option = getopt_long(argc, argv, "", options, NULL)) >= 0)
		if (option)
			classes = option == 'c' ? class_named(optarg) : 0;
	if (!classes || optind == argc) {
		fputs("usage: judge [--class NAME] [--missed] [--quiet] FILE...\n", stderr);
		return 2;
	}
	waf_start();
	while (optind < argc)
		status |= judge_file(argv[optind++]);
	return status;
}
