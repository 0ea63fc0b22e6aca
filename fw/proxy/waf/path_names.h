/* SPDX-License-Identifier: GPL-2.0 */
/* The files that the path detector knows, by how their paths end. */
#ifndef TFW_WAF_PATH_NAMES_H
#define TFW_WAF_PATH_NAMES_H

#include "fw/proxy/waf/path.h"

enum tfw_path_grade {
	TFW_PATH_ORDINARY,
	TFW_PATH_PRIVATE,	/* not to be climbed to */
	TFW_PATH_SECRET,	/* not to be named at all */
};

#define TFW_PATH_KEY_LEN	5
#define TFW_PATH_KEY_BITS	12

/* For each key, the number of the first name that has it, or 0. */
extern u8 tfw_path_index[BIT(TFW_PATH_KEY_BITS)];

/* Each byte in lower case, and '/' for a backslash. */
extern u8 tfw_path_folded[256];

static __always_inline bool tfw_is_slash(u8 c)
{
	return tfw_path_folded[c] == '/';
}

/* A hash of the last bytes of a path, blind to case and to the kind of slash. */
static __always_inline u32 tfw_path_key(const u8 *end)
{
	u32 last = get_unaligned_le32(end - 4) >> 8 | 0x202020;

	last = last << 8 | tfw_path_folded[end[-4]];
	return (last + tfw_path_folded[end[-5]] * 31) * 0x9e3779b1 >> (32 - TFW_PATH_KEY_BITS);
}

enum tfw_path_grade __tfw_path_grade(const u8 *start, const u8 *end, u8 first);

static __always_inline enum tfw_path_grade tfw_path_grade(const u8 *start, const u8 *end)
{
	u8 first = end - start < TFW_PATH_KEY_LEN ? 0 : tfw_path_index[tfw_path_key(end)];

	return first ? __tfw_path_grade(start, end, first) : TFW_PATH_ORDINARY;
}

void tfw_path_names_init(void);

#endif /* TFW_WAF_PATH_NAMES_H */
