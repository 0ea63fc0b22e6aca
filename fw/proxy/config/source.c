// SPDX-License-Identifier: GPL-2.0
/*
 * An !include is a walk of the file system, depth first and in order of name.
 * The including file keeps the stops still to be made as a list, so that
 * neither nested files nor nested directories use the stack.
 */
#include "fw/proxy/config/reader.h"

struct stop {
	struct list_head link;
	const char *path;
	struct tfw_str pattern;	/* what is still to be matched below @path */
	u32 depth;		/* 0 if no glob or search led here */
};

struct listing {
	struct tfw_cfg_reader *reader;
	struct tfw_str glob;
	const char **names;
	u32 nr_names;
};

const char *tfw_cfg_file_fault(int err)
{
	switch (err) {
	case -ENOENT:
		return "no such file or directory";
	case -EACCES:
	case -EPERM:
		return "permission denied";
	case -ENOTDIR:
		return "a part of the path is not a directory";
	case -EISDIR:
		return "it is a directory";
	case -EINVAL:
		return "it is not a regular file";
	case -ELOOP:
		return "too many symbolic links";
	case -ENAMETOOLONG:
		return "the path is too long";
	case -EFBIG:
		return "the configuration is larger than 32 MiB in all";
	case -E2BIG:
		return "the includes go through more than 100000 names";
	default:
		return "input/output error";
	}
}

static int fail_to_read(struct tfw_cfg_reader *r, const char *path, int err)
{
	struct tfw_place whole_file = { .file = path };

	if (err == -ENOMEM)
		return err;
	if (r->source)
		tfw_cfg_fail(r, &r->source->include, "cannot include \"%s\": %s",
			     tfw_cfg_path(r, path), tfw_cfg_file_fault(err));
	else
		tfw_cfg_fail(r, &whole_file, "cannot read it: %s", tfw_cfg_file_fault(err));
	return err;
}

static int open_file(struct tfw_cfg_reader *r, const char *path,
		     const struct tfw_file_info *info)
{
	struct tfw_cfg_source *s;
	u32 size = info->size;
	const char *name;
	int err;

	if (info->kind == TFW_FILE_DIRECTORY)
		return fail_to_read(r, path, -EISDIR);
	if (info->kind != TFW_FILE_REGULAR)
		return fail_to_read(r, path, -EINVAL);
	if (info->size > TFW_CFG_BYTES_MAX - r->bytes_read)
		return fail_to_read(r, path, -EFBIG);
	r->bytes_read += size;

	name = tfw_region_strdup(&r->config->memory, tfw_text(path));
	if (!name)
		return -ENOMEM;
	s = kvzalloc(sizeof(*s) + size, GFP_KERNEL | __GFP_NOWARN);
	if (!s)
		return -ENOMEM;
	err = tfw_file_read(path, s->data, &size);
	if (err) {
		kvfree(s);
		return fail_to_read(r, path, err);
	}
	s->parent = r->source;
	s->info = *info;
	s->depth = s->parent ? s->parent->depth + 1 : 0;
	s->place = (struct tfw_place){ name, 1, 1 };
	INIT_LIST_HEAD(&s->pending);
	r->source = s;
	return tfw_cfg_lexer_start(r, size);
}

static void close_file(struct tfw_cfg_reader *r)
{
	struct tfw_cfg_source *s = r->source;

	r->source = s->parent;
	kvfree(s);
}

static int open_included(struct tfw_cfg_reader *r, const char *path,
			 const struct tfw_file_info *info)
{
	const struct tfw_cfg_source *s;

	for (s = r->source; s; s = s->parent)
		if (s->info.device == info->device &&
		    s->info.inode == info->inode)
			return tfw_cfg_fail(r, &r->source->include,
					    "\"%s\" would include itself",
					    tfw_cfg_path(r, path));
	if (r->source->depth == TFW_CFG_DEPTH_MAX)
		return tfw_cfg_fail(r, &r->source->include,
				    "includes are nested more than %d deep",
				    TFW_CFG_DEPTH_MAX);
	return open_file(r, path, info);
}

static int join(struct tfw_cfg_reader *r, struct tfw_str dir,
		struct tfw_str name, const char **joined)
{
	bool slash = dir.len && name.len && dir.data[dir.len - 1] != '/';
	u32 len = dir.len + slash + name.len;
	char *path = tfw_region_zalloc(&r->scratch, len + 1);

	if (!path)
		return -ENOMEM;
	memcpy(path, dir.data, dir.len);
	if (slash)
		path[dir.len] = '/';
	memcpy(path + dir.len + slash, name.data, name.len);
	*joined = path;
	if (len >= TFW_CONFIG_PATH_MAX)
		return fail_to_read(r, path, -ENAMETOOLONG);
	return 0;
}

/* The stop that is added last is made first. */
static int add_stop(struct tfw_cfg_reader *r, struct tfw_str dir,
		    struct tfw_str name, struct tfw_str pattern, u32 depth)
{
	struct stop *stop = tfw_region_zalloc(&r->scratch, sizeof(*stop));

	if (!stop)
		return -ENOMEM;
	stop->pattern = pattern;
	stop->depth = depth;
	list_add(&stop->link, &r->source->pending);
	return join(r, dir, name, &stop->path);
}

static int collect_name(void *context, struct tfw_str name)
{
	struct listing *l = context;
	struct tfw_cfg_reader *r = l->reader;

	cond_resched();
	if (++r->names_seen > TFW_CFG_NAMES_MAX)
		return -E2BIG;
	if (tfw_str_eq(name, TFW_STR(".")) || tfw_str_eq(name, TFW_STR("..")))
		return 0;
	/* Editors and Kubernetes keep their own copies under hidden names. */
	if (name.data[0] == '.' && l->glob.data[0] != '.')
		return 0;
	if (!tfw_text_glob(l->glob, name))
		return 0;

	l->names = tfw_region_extend(&r->scratch, l->names, l->nr_names,
				     sizeof(*l->names));
	if (!l->names)
		return -ENOMEM;
	l->names[l->nr_names] = tfw_region_strdup(&r->scratch, name);
	return l->names[l->nr_names++] ? 0 : -ENOMEM;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Adds a stop for each name that matches @glob in the directory @dir. */
static int search(struct tfw_cfg_reader *r, const struct stop *dir,
		  struct tfw_str glob)
{
	struct listing l = { .reader = r, .glob = glob };
	int err;

	if (dir->depth == TFW_CFG_DEPTH_MAX)
		return tfw_cfg_fail(r, &r->source->include,
				    "directories are nested more than %d deep at \"%s\"",
				    TFW_CFG_DEPTH_MAX, tfw_cfg_path(r, dir->path));
	err = tfw_file_list(*dir->path ? dir->path : ".", collect_name, &l);
	if (err)
		return fail_to_read(r, dir->path, err);
	if (l.nr_names)
		sort(l.names, l.nr_names, sizeof(*l.names), compare_names, NULL);
	while (!err && l.nr_names--) {
		err = add_stop(r, tfw_text(dir->path),
			       tfw_text(l.names[l.nr_names]), dir->pattern,
			       dir->depth + 1);
		cond_resched();
	}
	return err;
}

/* Splits "a/b/c?/d" into the @plain "a/b/", the @glob "c?" and the rest, "d". */
static void split_pattern(struct tfw_str *pattern, struct tfw_str *plain,
			  struct tfw_str *glob)
{
	const char *p = pattern->data, *end = p + pattern->len, *part = p;

	for (; p < end && !strchr("*?[\\", *p); p++)
		if (*p == '/')
			part = p + 1;
	if (p == end)
		part = end;
	while (p < end && *p != '/')
		p++;
	*plain = tfw_str(pattern->data, part - pattern->data);
	*glob = tfw_str(part, p - part);
	while (p < end && *p == '/')
		p++;
	*pattern = tfw_str(p, end - p);
}

static bool is_conf(const char *path)
{
	size_t len = strlen(path);

	return len >= 5 && !strcmp(path + len - 5, ".conf");
}

static int make_stop(struct tfw_cfg_reader *r, struct stop *stop)
{
	bool named = !stop->depth, listed = !stop->pattern.len;
	struct tfw_str plain, glob;
	struct tfw_file_info info;
	int err;

	split_pattern(&stop->pattern, &plain, &glob);
	if (plain.len) {
		err = join(r, tfw_text(stop->path), plain, &stop->path);
		if (err)
			return err;
	}
	err = tfw_file_stat(*stop->path ? stop->path : ".", &info);
	/* What a glob only guessed may be missing; a linked x.conf may not. */
	if ((err == -ENOENT || err == -ENOTDIR) && !named &&
	    !(listed && is_conf(stop->path)))
		return 0;
	if (err)
		return fail_to_read(r, stop->path, err);

	if (info.kind == TFW_FILE_DIRECTORY)
		return search(r, stop, glob.len ? glob : TFW_STR("*"));
	if (!glob.len && (named || is_conf(stop->path)))
		return open_included(r, stop->path, &info);
	return 0;
}

static int walk_to_file(struct tfw_cfg_reader *r)
{
	struct tfw_cfg_source *s = r->source;
	int err = 0;

	while (!err && r->source == s && !list_empty(&s->pending)) {
		struct stop *stop;

		stop = list_first_entry(&s->pending, struct stop, link);
		list_del(&stop->link);
		err = make_stop(r, stop);
		cond_resched();
	}
	return err;
}

int tfw_cfg_open_main(struct tfw_cfg_reader *r, const char *path)
{
	struct tfw_file_info info;
	int err = -ENAMETOOLONG;

	if (strlen(path) < TFW_CONFIG_PATH_MAX)
		err = tfw_file_stat(path, &info);
	return err ? fail_to_read(r, path, err) : open_file(r, path, &info);
}

int tfw_cfg_include(struct tfw_cfg_reader *r)
{
	const char *file = r->source->place.file, *slash = strrchr(file, '/');
	struct tfw_str pattern = r->token.text, dir = tfw_str(file, 0);
	int err = 0;

	r->source->include = r->token.place;
	if (pattern.len >= TFW_CONFIG_PATH_MAX)
		err = -ENAMETOOLONG;
	if (++r->names_seen > TFW_CFG_NAMES_MAX)
		err = -E2BIG;
	if (err)
		return tfw_cfg_fail(r, &r->token.place, "%s", tfw_cfg_file_fault(err));

	if (slash && pattern.data[0] != '/')
		dir.len = slash + 1 - file;
	return add_stop(r, dir, TFW_STR(""), pattern, 0) ?: walk_to_file(r);
}

int tfw_cfg_next_file(struct tfw_cfg_reader *r)
{
	close_file(r);
	return walk_to_file(r);
}

void tfw_cfg_close_files(struct tfw_cfg_reader *r)
{
	while (r->source)
		close_file(r);
}

static int load(struct tfw_cfg_reader *r, const char *path, u32 size,
		struct tfw_region *region, struct tfw_str *text)
{
	char *data;

	if (size > TFW_CFG_BYTES_MAX - r->bytes_read)
		return -EFBIG;
	r->bytes_read += size;
	data = tfw_region_zalloc(region, size + 1);
	*text = tfw_str(data, size);
	return data ? tfw_file_read(path, data, &text->len) : -ENOMEM;
}

char *tfw_cfg_resolve(struct tfw_cfg_reader *r, struct tfw_str name)
{
	const char *file = r->source->place.file, *slash = strrchr(file, '/');
	bool absolute = name.len && name.data[0] == '/';
	struct tfw_str dir = tfw_str(file, slash && !absolute ? slash + 1 - file : 0);
	char *path = tfw_region_zalloc(&r->scratch, dir.len + name.len + 1);

	if (path)
		tfw_str_put(tfw_str_put(path, dir), name);
	return path;
}

int tfw_cfg_stat_file(const char *path, struct tfw_file_info *info)
{
	int err = strlen(path) < TFW_CONFIG_PATH_MAX ? tfw_file_stat(path, info) : -ENAMETOOLONG;

	if (!err && info->kind != TFW_FILE_REGULAR)
		err = info->kind == TFW_FILE_DIRECTORY ? -EISDIR : -EINVAL;
	return err;
}

int tfw_cfg_load(struct tfw_cfg_reader *r, const struct tfw_cfg_token *name,
		 u32 max, struct tfw_region *region, struct tfw_str *text)
{
	char *path = tfw_cfg_resolve(r, name->text);
	struct tfw_file_info info;
	int err;

	if (!path)
		return -ENOMEM;
	err = tfw_cfg_stat_file(path, &info);
	if (!err && info.size > max)
		return tfw_cfg_fail(r, &name->place, "\"%s\" is larger than %u bytes",
				    tfw_cfg_path(r, path), max);
	err = err ?: load(r, path, info.size, region, text);
	if (err && err != -ENOMEM)
		tfw_cfg_fail(r, &name->place, "cannot read \"%s\": %s",
			     tfw_cfg_path(r, path), tfw_cfg_file_fault(err));
	return err;
}
