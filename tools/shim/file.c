// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fw/proxy/config/file.h"

int tfw_file_stat(const char *path, struct tfw_file_info *info)
{
	struct stat st;

	if (stat(path, &st))
		return -errno;
	info->kind = S_ISREG(st.st_mode) ? TFW_FILE_REGULAR :
		     S_ISDIR(st.st_mode) ? TFW_FILE_DIRECTORY : TFW_FILE_SPECIAL;
	info->device = st.st_dev;
	info->inode = st.st_ino;
	info->size = st.st_size;
	return 0;
}

int tfw_file_read(const char *path, char *data, u32 *size)
{
	int err = 0, fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	u32 pos = 0;

	if (fd < 0)
		return -errno;
	while (pos < *size) {
		ssize_t n = read(fd, data + pos, *size - pos);

		if (n < 0)
			err = -errno;
		if (n <= 0)
			break;
		pos += n;
	}
	close(fd);
	*size = pos;
	return err;
}

int tfw_file_list(const char *path,
		  int (*visit)(void *context, struct tfw_str name),
		  void *context)
{
	DIR *dir = opendir(path);
	struct dirent *entry;
	int err;

	if (!dir)
		return -errno;
	do {
		errno = 0;
		entry = readdir(dir);
		if (!entry)
			err = -errno;
		else
			err = visit(context, tfw_str(entry->d_name,
						     strlen(entry->d_name)));
	} while (entry && !err);
	closedir(dir);
	return err;
}
