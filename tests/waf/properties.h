/* SPDX-License-Identifier: GPL-2.0 */
/* What holds of inspection for any input. The unit tests and the fuzzers share it. */
#ifndef TFW_TEST_WAF_PROPERTIES_H
#define TFW_TEST_WAF_PROPERTIES_H

#include "tests/waf/request.h"

static const char *const waf_types[] = {
	"application/x-www-form-urlencoded", "application/json", "text/xml",
	"multipart/form-data; boundary=b", "text/plain", "",
};

static u32 waf_seed;

static inline u32 waf_random_piece(u32 left)
{
	waf_seed = waf_seed * 1103515245 + 12345;
	return min(left, 1 + (waf_seed >> 16) % (waf_seed & 0x100 ? 4 : 80));
}

static inline u32 waf_one_byte(u32 left)
{
	return 1;
}

static inline bool waf_same(struct waf_outcome a, struct waf_outcome b)
{
	return a.classes == b.classes && a.faults == b.faults && a.digest == b.digest &&
	       !a.no_memory && !b.no_memory;
}

/* Neither the pieces, nor the turns, nor the vectors change an outcome. */
static inline bool waf_is_steady(struct waf_request request, u32 seed)
{
	struct waf_outcome whole = waf_inspect(&request);
	bool simd = shim_simd, steady;

	waf_seed = seed;
	request.piece = waf_random_piece;
	steady = waf_same(whole, waf_inspect(&request));
	request.piece = waf_one_byte;
	request.fuel = 1;
	shim_simd = false;
	steady &= waf_same(whole, waf_inspect(&request));
	shim_simd = simd;
	return steady;
}

/* Of just its size, so that a sanitizer sees a step past either end. */
static inline u8 *waf_copy(struct tfw_str text)
{
	u8 *copy = malloc(text.len);

	if (!copy)
		abort();
	return memcpy(copy, text.data, text.len);
}

static inline u64 waf_marks_of(const u8 *p, const u8 *end)
{
	u64 marks = 0;

	tfw_waf_sift_bytes(p, end, 0, &marks);
	return marks;
}

/* In steps and in place it gives what it gives at once, and tells its marks truly. */
static inline bool waf_decodes_steadily(enum tfw_waf_coding coding, struct tfw_str text, u32 step)
{
	u8 *in = waf_copy(text), *out = waf_copy(text);
	struct tfw_waf_decoder whole, stepped;
	bool steady;

	tfw_waf_decode_start(&whole, coding, in, text.len, out);
	steady = tfw_waf_decode(&whole, text.len);
	tfw_waf_decode_start(&stepped, coding, in, text.len, in);
	while (!tfw_waf_decode(&stepped, step))
		;
	steady &= whole.out - out == stepped.out - in && !memcmp(in, out, whole.out - out) &&
		  whole.marks == waf_marks_of(out, whole.out) && whole.marks == stepped.marks &&
		  (whole.changed || !memcmp(out, text.data, text.len));
	free(in);
	free(out);
	return steady;
}

#define X(id, name)							\
static inline int waf_scan_##name(const struct tfw_waf_value *value, u32 step) \
{									\
	struct tfw_waf_##name state = {};				\
	int at = TFW_WAF_CLEAN;						\
	u32 until = 0;							\
									\
	while (tfw_waf_may_be_##name(value) && at == TFW_WAF_CLEAN && until < value->len) { \
		until = min(until + step, value->len);			\
		at = tfw_waf_scan_##name(&state, value, until);		\
	}								\
	return at;							\
}
TFW_WAF_CLASSES(X)
#undef X

/* Each detector finds in steps what it finds at once, and within the value. */
static inline bool waf_detects_steadily(struct tfw_str text, u32 choice)
{
	s64 credit = 0;
	struct tfw_waf_value value = {
		.credit = &credit,
		.len = text.len, .place = choice % TFW_WAF_NR_PLACES, .is_name = choice & 0x80,
	};
	bool steady = true;
#define X(id, name) waf_scan_##name,
	int (*const scans[])(const struct tfw_waf_value *, u32) = { TFW_WAF_CLASSES(X) };
#undef X
	u8 *copy;
	u32 i;

	if (text.len < TFW_WAF_SHORTEST)
		return true;
	copy = waf_copy(text);
	value.data = copy;
	value.marks = waf_marks_of(copy, copy + text.len);
	for (i = 0; i < ARRAY_SIZE(scans); i++) {
		int at = scans[i](&value, value.len);

		steady &= at >= TFW_WAF_CLEAN && at <= (int)value.len &&
			  at == scans[i](&value, 1 + choice / 8 % 16);
	}
	free(copy);
	return steady;
}

#endif /* TFW_TEST_WAF_PROPERTIES_H */
