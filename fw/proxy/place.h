/* SPDX-License-Identifier: GPL-2.0 */
/* Where a directive stands. The configuration owns the file's name. */
#ifndef TFW_PLACE_H
#define TFW_PLACE_H

#include "lib/str.h"

/* Both count from 1, the column in characters. */
struct tfw_place {
	const char *file;
	u32 line, column;
};

#endif /* TFW_PLACE_H */
