// SPDX-License-Identifier: GPL-2.0
#include "fw/str_simd.h"

#define EACH_WORD(word)	{ word, word, word, word }
#define EACH_BYTE(byte)	EACH_WORD((byte) * 0x0101010101010101ULL)

const struct tfw_vectors tfw_vectors __aligned(TFW_VECTOR) = {
	.top_bit	= EACH_BYTE(0x80),
	.low_nibble	= EACH_BYTE(0x0f),
	.columns	= EACH_WORD(0x8040201008040201ULL),
	.ascii_columns	= { 0x8040201008040201ULL, 0, 0x8040201008040201ULL, 0 },
	.case_bit	= EACH_BYTE(0x20),
	.capitals_down	= EACH_BYTE(0x80 - 'A'),
	.last_capital	= EACH_BYTE(0x80 - 'A' + 'Z'),
};

void tfw_alphabet_init(struct tfw_alphabet *alphabet)
{
	memset(alphabet->outside, 0xff, sizeof(alphabet->outside));
	memset(alphabet->has, 0, sizeof(alphabet->has));
}

void tfw_alphabet_set_range(struct tfw_alphabet *alphabet, u8 first, u8 last,
			    bool in)
{
	unsigned int c;

	for (c = first; c <= last; c++) {
		u8 *row = &alphabet->outside[c / 128][c % 16];
		u8 column = 1 << (c / 16 % 8);

		*row = in ? *row & ~column : *row | column;
		alphabet->has[c] = in;
	}
}

void tfw_alphabet_set(struct tfw_alphabet *alphabet, const char *bytes, bool in)
{
	for (; *bytes; bytes++)
		tfw_alphabet_set_range(alphabet, *bytes, *bytes, in);
}

u32 tfw_span(const struct tfw_alphabet *alphabet, struct tfw_str str)
{
	return tfw_skip(alphabet, str.data, str.data + str.len) - str.data;
}

bool tfw_str_case_eq(struct tfw_str a, struct tfw_str b)
{
	u32 i;

	if (a.len != b.len)
		return false;
	for (i = 0; i < a.len; i++)
		if (tfw_lower(a.data[i]) != tfw_lower(b.data[i]))
			return false;
	return true;
}
