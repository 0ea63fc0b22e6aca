// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/namei.h>

#include "fw/proxy/config/file.h"

struct listing {
	struct dir_context dir;
	int (*visit)(void *context, struct tfw_str name);
	void *context;
	bool advanced;
	int err;
};

int tfw_file_stat(const char *path, struct tfw_file_info *info)
{
	struct path found;
	struct kstat stat;
	int err;

	err = kern_path(path, LOOKUP_FOLLOW, &found);
	if (err)
		return err;
	err = vfs_getattr(&found, &stat, STATX_TYPE | STATX_INO | STATX_SIZE,
			  AT_STATX_SYNC_AS_STAT);
	path_put(&found);
	if (err)
		return err;

	info->kind = S_ISREG(stat.mode) ? TFW_FILE_REGULAR :
		     S_ISDIR(stat.mode) ? TFW_FILE_DIRECTORY : TFW_FILE_SPECIAL;
	info->device = stat.dev;
	info->inode = stat.ino;
	info->size = stat.size;
	return 0;
}

/*
 * kernel_read_file_from_path() won't do: it refuses a file that is empty or
 * that someone has open for writing, and it waits in the open of a FIFO.
 */
int tfw_file_read(const char *path, char *data, u32 *size)
{
	struct file *file;
	loff_t pos = 0;
	ssize_t n;

	file = filp_open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
	if (IS_ERR(file))
		return PTR_ERR(file);
	n = S_ISREG(file_inode(file)->i_mode) ? 1 : -EINVAL;
	while (n > 0 && pos < *size)
		n = kernel_read(file, data + pos, *size - pos, &pos);
	filp_close(file, NULL);
	*size = pos;
	return n < 0 ? n : 0;
}

static bool list_name(struct dir_context *dir, const char *name, int len,
		      loff_t pos, u64 inode, unsigned int type)
{
	struct listing *listing = container_of(dir, struct listing, dir);

	listing->advanced = true;
	if (!listing->err)
		listing->err = listing->visit(listing->context,
					      tfw_str(name, len));
	return !listing->err;
}

int tfw_file_list(const char *path,
		  int (*visit)(void *context, struct tfw_str name),
		  void *context)
{
	struct listing listing = {
		.dir.actor = list_name,
		.visit = visit,
		.context = context,
	};
	struct file *file;
	int err;

	file = filp_open(path, O_RDONLY | O_DIRECTORY, 0);
	if (IS_ERR(file))
		return PTR_ERR(file);
	/* As with getdents(), a file system may give only a part each time. */
	do {
		listing.advanced = false;
		err = iterate_dir(file, &listing.dir);
	} while (!err && !listing.err && listing.advanced);
	filp_close(file, NULL);
	return listing.err ?: err;
}
