// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/file.h"
#include "fw/proxy/config/value.h"

static int find_format(struct tfw_str text)
{
	static const char *const names[TFW_NR_FORMATS] = {
#define X(id, word) word,
		TFW_LOG_FORMATS(X)
#undef X
	};
	int i;

	for (i = 0; i < TFW_NR_FORMATS; i++)
		if (tfw_text_is(text, names[i]))
			return i;
	return -1;
}

/* Leaves @format as it is if @entry names none. */
static int read_format(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry, int *format)
{
	const struct tfw_cfg_token *name = tfw_cfg_attr(entry, "format");

	if (name)
		*format = find_format(name->text);
	r->config->watch.timed |= *format == TFW_FORMAT_EXTENDED || *format == TFW_FORMAT_JSON;
	if (*format >= 0)
		return 0;
	return tfw_cfg_fail(r, &name->place,
			    "unknown format %s; use combined, extended, json or tempesta",
			    tfw_cfg_quote(r, name->text));
}

static int fail_twice(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return tfw_cfg_fail(r, &entry->place, "the access log goes there already");
}

static int add_dmesg(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_watch_conf *conf = &r->config->watch;
	int format = TFW_FORMAT_TEMPESTA;
	int err = read_format(r, entry, &format);

	if (!err && conf->to_dmesg)
		return fail_twice(r, entry);
	conf->to_dmesg = true;
	conf->dmesg_format = format;
	return err;
}

static int add_log(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry, const char *path)
{
	struct tfw_watch_conf *conf = &r->config->watch;
	int format = TFW_FORMAT_COMBINED;
	int err = read_format(r, entry, &format);
	struct tfw_log_target *log;

	if (err)
		return err;
	if (conf->nr_logs == TFW_LOGS_MAX)
		return tfw_cfg_fail(r, &entry->place, "more than %d access logs", TFW_LOGS_MAX);
	conf->logs = conf->logs ?: tfw_region_zalloc(&r->config->memory, TFW_LOGS_MAX * sizeof(*log));
	if (!conf->logs)
		return -ENOMEM;
	for (log = conf->logs; log < conf->logs + conf->nr_logs; log++)
		if (!strcmp(log->path, path))
			return fail_twice(r, entry);
	conf->nr_logs++;
	log->format = format;
	memcpy(log->path, path, strlen(path));
	return 0;
}

/* tempestad makes the file, but not its directory. */
static int add_file(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *name = entry->values;
	char *path = tfw_cfg_resolve(r, name->text), *base;
	struct tfw_file_info info;
	char first;
	int err;

	if (!path)
		return -ENOMEM;
	if (strlen(path) >= sizeof(r->config->watch.logs->path))
		return tfw_cfg_fail(r, &name->place, "the path is too long");
	if (!tfw_file_stat(path, &info) && info.kind == TFW_FILE_DIRECTORY)
		return tfw_cfg_fail(r, &name->place, "\"%s\" is a directory; name a file in it",
				    tfw_cfg_path(r, path));
	base = strrchr(path, '/') + 1;
	first = *base;
	*base = '\0';
	err = tfw_file_stat(path, &info);
	if (err && err != -ENOMEM && err != -EACCES)
		return tfw_cfg_fail(r, &name->place, "cannot write in \"%s\": %s",
				    tfw_cfg_path(r, path), tfw_cfg_file_fault(err));
	*base = first;
	return err == -ENOMEM ? err : add_log(r, entry, path);
}

static int add_place(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	const struct tfw_cfg_token *where = entry->values;
	bool on;

	if (!entry->nr_values || tfw_text_is(where->text, "dmesg"))
		return add_dmesg(r, entry);
	if (tfw_text_is(where->text, "journal"))
		return add_log(r, entry, "");
	if (memchr(where->text.data, '/', where->text.len))
		return add_file(r, entry);
	/* The dialect's older releases have a switch here. */
	if (tfw_cfg_bool(r, where, &on))
		return tfw_cfg_fail(r, &where->place,
				    "%s is no place for a log; use off, dmesg, journal or a path with a '/'",
				    tfw_cfg_quote(r, where->text));
	r->access_log_is_off |= !on;
	return on ? add_dmesg(r, entry) : 0;
}

int tfw_cfg_access_log(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	struct tfw_watch_conf *conf = &r->config->watch;
	const struct tfw_cfg_token *second = entry->values ? entry->values + 1 : NULL;
	int err;
	u32 i;

	for (i = 0; i < entry->nr_values; i++)
		if (tfw_text_is(entry->values[i].text, "mmap"))
			return tfw_cfg_fail(r, &entry->values[i].place,
					    "\"mmap\" of \"access_log\" is not supported; name a file");
	if (entry->nr_values > 1)
		return tfw_cfg_fail(r, &second->place, "unexpected %s; %s",
				    tfw_cfg_quote(r, second->text), find_format(second->text) < 0 ?
				    "each place needs a line of its own" : "write format= before it");
	err = add_place(r, entry);
	if (err || !(conf->to_dmesg || conf->nr_logs))
		return err;
	conf->on = true;
	return r->access_log_is_off ?
	       tfw_cfg_fail(r, &entry->place, "the access log can't be both off and on") : 0;
}
