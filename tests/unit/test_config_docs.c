// SPDX-License-Identifier: GPL-2.0
/* Holds docs/configuration.md and etc/tempesta.conf against the reader. */
#include <libgen.h>

#include "tests/unit/test_config.h"

static char manual[SZ_256K], shipped[SZ_16K], limits[SZ_16K];

static void slurp(const char *name, char *text, size_t size)
{
	char source[] = __FILE__, path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/../../%s", dirname(source), name);
	file = fopen(path, "r");
	CHECK_MSG(file, "cannot open %s", path);
	CHECK(fread(text, 1, size, file) < size);
	fclose(file);
}

/* The first call must come before the tests leave their directory. */
static void read_documents(void)
{
	if (*manual)
		return;
	slurp("docs/configuration.md", manual, sizeof(manual));
	slurp("etc/limits.conf", limits, sizeof(limits));
	slurp("etc/tempesta.conf", shipped, sizeof(shipped));
}

/* The text under @heading, until the next call. */
static char *section(const char *heading)
{
	static char text[sizeof(manual)];
	const char *start, *end;

	read_documents();
	start = strstr(manual, heading);
	CHECK_MSG(start, "the manual lacks %s", heading);
	end = strstr(start, "\n## ") ?: start + strlen(start);
	snprintf(text, sizeof(text), "%.*s", (int)(end - start), start);
	return text;
}

static u32 count(const char *text, const char *part)
{
	u32 n = 0;

	for (text = strstr(text, part); text; text = strstr(text + 1, part))
		n++;
	return n;
}

/* How the directive's row in the manual must begin. */
static const char *row_of(const struct tfw_directive *d)
{
	static const char *const scopes[TFW_CFG_NR_SCOPES] = {
		"", "top", "srv_group", "vhost", "location", "frang_limits",
		"sticky", "health_check", "http_chain",
	};
	static char row[512];
	const char *c, *comma = "";
	char *p = row;
	u32 i;

	p += sprintf(p, "\n| `%s%s", d->name, *d->syntax ? " " : "");
	for (c = d->syntax; *c; c++)
		p += sprintf(p, *c == '|' ? "\\%c" : "%c", *c);
	p += sprintf(p, "%s`%s | ", d->opens ? " { }" : "", d->repeats ? " +" : "");
	for (i = 0; i < TFW_CFG_NR_SCOPES; i++) {
		if (d->scopes & BIT(i)) {
			p += sprintf(p, "%s%s", comma, scopes[i]);
			comma = ", ";
		}
	}
	sprintf(p, d->preset ? " | `%s` |" : " |", d->preset);
	return row;
}

TEST(the_manual_has_just_the_supported_directives)
{
	const char *text = section("## Directives");
	const struct tfw_directive *d;
	u32 n = 0;

	for (d = tfw_directives; d->name; d++) {
		if (!d->read)
			continue;
		CHECK_MSG(strstr(text, row_of(d)), "no row %s", row_of(d) + 1);
		n++;
	}
	CHECK_EQ(count(text, "\n| `"), n);
}

TEST(the_manual_lists_just_the_unsupported_ones)
{
	const char *text = strstr(section("## Not supported"), "\n|");
	const struct tfw_directive *d;
	char name[80];
	u32 n = 0;

	CHECK(text);
	for (d = tfw_directives; d->name; d++) {
		if (d->read)
			continue;
		snprintf(name, sizeof(name), "`%s`", d->name);
		CHECK_MSG(strstr(text, name), "%s is not listed", name);
		n++;
	}
	CHECK_EQ(count(text, "`"), 2 * n);
}

TEST(the_table_is_sound)
{
	const struct tfw_directive *d, *other;

	for (d = tfw_directives; d->name; d++) {
		const char *const *attr;

		CHECK_MSG(d->scopes && d->min_values <= d->max_values &&
			  d->min <= d->max, "%s", d->name);
		CHECK_MSG(!d->width || d->width >= 8 || !(d->max >> 8 * d->width),
			  "%s overflows its member", d->name);
		for (attr = d->attrs; attr && *attr; attr++)
			CHECK_MSG(strstr(d->syntax, *attr), "%s hides %s", d->name,
				  *attr);
		for (other = tfw_directives; other < d; other++)
			CHECK_MSG(strcmp(d->name, other->name) ||
				  !(d->scopes & other->scopes),
				  "%s has two rows", d->name);
	}
}

TEST(the_shipped_file_loads_and_shows_the_defaults)
{
	const struct tfw_directive *d;
	char line[128];

	read_documents();
	put("limits.conf", limits);
	accept_text(shipped);
	check_ports("8080");
	for (d = tfw_directives; d->name; d++) {
		snprintf(line, sizeof(line), "\n#%s ", d->name);
		if (!d->preset || !strstr(shipped, line))
			continue;
		snprintf(line, sizeof(line), "\n#%s %s;", d->name, d->preset);
		CHECK_MSG(strstr(shipped, line), "no line %s", line + 1);
	}
}
