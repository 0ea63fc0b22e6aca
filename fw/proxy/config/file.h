/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file system, as the configuration reader needs it. fw/kernel/file.c and
 * tools/shim/file.c implement it. Paths resolve as they would for the calling
 * task, through symbolic links. All of these sleep, and return 0 or a negative
 * errno.
 */
#ifndef TFW_CONFIG_FILE_H
#define TFW_CONFIG_FILE_H

#include "lib/str.h"

enum tfw_file_kind {
	TFW_FILE_REGULAR,
	TFW_FILE_DIRECTORY,
	TFW_FILE_SPECIAL,
};

struct tfw_file_info {
	enum tfw_file_kind kind;
	u64 device, inode;
	u64 size;
};

int tfw_file_stat(const char *path, struct tfw_file_info *info);

/* Reads up to *@size bytes of a regular file, and stores how many it had. */
int tfw_file_read(const char *path, char *data, u32 *size);

/*
 * Passes each name in a directory to @visit, in any order, and stops at its
 * first error. The directory may be locked meanwhile: @visit opens no file.
 */
int tfw_file_list(const char *path,
		  int (*visit)(void *context, struct tfw_str name),
		  void *context);

#endif /* TFW_CONFIG_FILE_H */
