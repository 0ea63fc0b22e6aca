// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/judge.h"
#include "fw/proxy/waf/sift.h"

/* Percent-encoding twice, and overlong UTF-8 or an entity under that. */
#define LAYERS_MAX	3
/* What a step costs beside its bytes. */
#define STEP_FUEL	16

enum stage { SIFT, DECODE, DETECT, FINISHED, OUT_OF_MEMORY };

const char *const tfw_waf_class_names[TFW_WAF_NR_CLASSES] = {
#define X(id, name) #name,
	TFW_WAF_CLASSES(X)
#undef X
};

void tfw_waf_init(void)
{
	static bool done;

	if (done)
		return;
	done = true;
	tfw_waf_sift_init();
	tfw_waf_decode_init();
#define X(id, name) tfw_waf_##name##_init();
	TFW_WAF_CLASSES(X)
#undef X
}

static __always_inline u32 suspects_of(const struct tfw_waf_value *value)
{
	u32 suspects = 0;

	if (value->len < TFW_WAF_SHORTEST)
		return 0;
#define X(id, name) suspects |= tfw_waf_may_be_##name(value) << TFW_WAF_##id;
	TFW_WAF_CLASSES(X)
#undef X
	return suspects;
}

/* Moves on by a block, and returns where that ends. */
static __always_inline u32 next_block(struct tfw_waf_judge *judge, int *fuel)
{
	u32 len = min_t(u32, judge->value.len - judge->done, TFW_WAF_BLOCK);

	*fuel -= len + STEP_FUEL;
	judge->done += len;
	return judge->done;
}

static enum stage start_decoding(struct tfw_waf_judge *judge, enum tfw_waf_coding coding)
{
	const struct tfw_waf_value *value = &judge->value;

	/* A value that is in the room already fits it. */
	if (tfw_waf_room_need(&judge->room, value->len, 0))
		return OUT_OF_MEMORY;
	tfw_waf_decode_start(&judge->decoder, coding, value->data, value->len, judge->room.data);
	return DECODE;
}

static __always_inline bool may_be_disguised(const struct tfw_waf_judge *judge)
{
	return judge->value.marks & tfw_waf_escapes(TFW_WAF_DISGUISE) &&
	       judge->value.len > TFW_WAF_SHORTEST && judge->layers < LAYERS_MAX;
}

static __always_inline enum stage after_detecting(struct tfw_waf_judge *judge)
{
	return !judge->layers && may_be_disguised(judge) ?
	       start_decoding(judge, TFW_WAF_DISGUISE) : FINISHED;
}

static __always_inline enum stage start_detecting(struct tfw_waf_judge *judge)
{
	judge->suspects = suspects_of(&judge->value) & judge->classes;
	judge->done = 0;
	return judge->suspects ? DETECT : after_detecting(judge);
}

static __always_inline enum stage after_sifting(struct tfw_waf_judge *judge)
{
	if (judge->value.marks & tfw_waf_escapes(judge->coding))
		return start_decoding(judge, judge->coding);
	return start_detecting(judge);
}

static enum stage sift(struct tfw_waf_judge *judge, int *fuel)
{
	struct tfw_waf_value *value = &judge->value;
	const u8 *from = value->data + judge->done;

	tfw_waf_sift(from, value->data + next_block(judge, fuel), 0, &value->marks);
	return judge->done < value->len ? SIFT : after_sifting(judge);
}

static enum stage decode(struct tfw_waf_judge *judge, int *fuel)
{
	struct tfw_waf_decoder *decoder = &judge->decoder;
	struct tfw_waf_value *value = &judge->value;

	*fuel -= min_t(u32, value->len, TFW_WAF_BLOCK) + STEP_FUEL;
	if (!tfw_waf_decode(decoder, TFW_WAF_BLOCK))
		return DECODE;
	value->data = judge->room.data;
	value->len = decoder->out - value->data;
	value->marks = decoder->marks;
	if (decoder->coding != TFW_WAF_DISGUISE)
		return start_detecting(judge);

	judge->layers++;
	judge->unmasked |= decoder->changed;
	if (decoder->changed && may_be_disguised(judge))
		return start_decoding(judge, TFW_WAF_DISGUISE);
	return judge->unmasked ? start_detecting(judge) : FINISHED;
}

static __always_inline int scan(struct tfw_waf_judge *judge, enum tfw_waf_class class, int *fuel)
{
	bool starts = !judge->done;
	u32 until = next_block(judge, fuel);

	switch (class) {
#define X(id, name)							\
	case TFW_WAF_##id:						\
		if (starts)						\
			memset(&judge->name, 0, sizeof(judge->name));	\
		return tfw_waf_scan_##name(&judge->name, &judge->value, until);
	TFW_WAF_CLASSES(X)
#undef X
	default:
		return TFW_WAF_CLEAN;
	}
}

/* Gives the first suspect a block. Returns whether it has found something. */
static __always_inline bool detect(struct tfw_waf_judge *judge, int *fuel)
{
	enum tfw_waf_class class = __ffs(judge->suspects);
	int at = scan(judge, class, fuel);

	if (likely(at == TFW_WAF_CLEAN) && unlikely(judge->done < judge->value.len))
		return false;
	judge->suspects &= judge->suspects - 1;
	judge->done = 0;
	if (likely(at == TFW_WAF_CLEAN))
		return false;
	judge->classes &= ~BIT(class);
	judge->found = class;
	judge->found_at = min_t(u32, at, judge->value.len);
	return true;
}

enum tfw_waf_event tfw_waf_judge_on(struct tfw_waf_judge *judge, int *fuel)
{
	while (judge->stage < FINISHED) {
		if (unlikely(*fuel <= 0))
			return TFW_WAF_TIRED;
		if (judge->stage == SIFT)
			judge->stage = sift(judge, fuel);
		else if (judge->stage == DECODE)
			judge->stage = decode(judge, fuel);
		else if (!judge->suspects)
			judge->stage = after_detecting(judge);
		else if (detect(judge, fuel))
			return TFW_WAF_FOUND;
	}
	return judge->stage == FINISHED ? TFW_WAF_DONE : TFW_WAF_NO_MEMORY;
}

enum tfw_waf_event tfw_waf_judge(struct tfw_waf_judge *judge, const struct tfw_waf_item *item,
				 int *fuel)
{
	judge->value = item->raw;
	judge->coding = item->coding;
	judge->classes = item->classes;
	judge->layers = 0;
	judge->unmasked = false;
	if (item->raw.marks == TFW_WAF_UNSIFTED) {
		judge->value.marks = 0;
		judge->done = 0;
		judge->stage = SIFT;
	} else {
		judge->stage = after_sifting(judge);
	}
	return judge->stage == FINISHED ? TFW_WAF_DONE : tfw_waf_judge_on(judge, fuel);
}
