// SPDX-License-Identifier: GPL-2.0
/*
 * Each detector's time is linear, but a value can be made to keep all of them busy, and
 * twice over. So values earn credit by their length, and work spends it. No honest text
 * comes near running out; one that does is held against the detector that is at it.
 */
#include "fw/proxy/waf/judge.h"
#include "fw/proxy/waf/sift.h"

/* Percent-encoding twice, and overlong UTF-8 or an entity under that. */
#define LAYERS_MAX	3
/* What a step costs beside its bytes. */
#define STEP_FUEL	16
/* In instructions: a step, and each byte of it that is scanned, decoded or unescaped. */
#define STEP_COST	220
#define SCAN_COST	6
#define DECODE_COST	12
#define ESCAPE_COST	30

enum stage { SIFT, DECODE, DETECT, REPORT, FINISHED, OUT_OF_MEMORY };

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
	tfw_waf_jndi_init();
	tfw_waf_header_init();
	tfw_waf_xss_init();
	tfw_waf_template_init();
	tfw_waf_sql_init();
	tfw_waf_shell_init();
	tfw_waf_path_init();
}

/* Moves on by a block, and returns where that ends. */
static __always_inline u32 next_block(struct tfw_waf_judge *judge, int *fuel)
{
	u32 len = min_t(u32, judge->value.len - judge->done, TFW_WAF_BLOCK);

	*fuel -= len + STEP_FUEL;
	judge->credit -= STEP_COST + SCAN_COST * len;
	judge->done += len;
	return judge->done;
}

static enum stage start_decoding(struct tfw_waf_judge *judge, enum tfw_waf_coding coding)
{
	const struct tfw_waf_value *value = &judge->value;

	/* A value that is in the room already fits it. */
	if (tfw_waf_room_need(&judge->room, value->len, 0))
		return OUT_OF_MEMORY;
	judge->credit -= STEP_COST + DECODE_COST * value->len;
	tfw_waf_decode_start(&judge->decoder, coding, value->data, value->len, judge->room.data);
	return DECODE;
}

static __always_inline enum stage after_detecting(struct tfw_waf_judge *judge)
{
	return !judge->layers && tfw_waf_may_be_disguised(&judge->value) ?
	       start_decoding(judge, TFW_WAF_DISGUISE) : FINISHED;
}

static __always_inline enum stage start_detecting(struct tfw_waf_judge *judge)
{
	judge->suspects = tfw_waf_suspects(&judge->value) & judge->classes;
	judge->done = 0;
	return judge->suspects ? DETECT : after_detecting(judge);
}

static __always_inline enum stage after_sifting(struct tfw_waf_judge *judge)
{
	if (judge->value.marks & tfw_waf_escapes(judge->coding))
		return start_decoding(judge, judge->coding);
	return start_detecting(judge);
}

static noinline enum stage sift(struct tfw_waf_judge *judge, int *fuel)
{
	struct tfw_waf_value *value = &judge->value;
	const u8 *from = value->data + judge->done;

	tfw_waf_sift(from, value->data + next_block(judge, fuel), 0, &value->marks);
	return judge->done < value->len ? SIFT : after_sifting(judge);
}

static noinline enum stage decode(struct tfw_waf_judge *judge, int *fuel)
{
	struct tfw_waf_decoder *decoder = &judge->decoder;
	struct tfw_waf_value *value = &judge->value;

	*fuel -= min_t(u32, value->len, TFW_WAF_BLOCK) + STEP_FUEL;
	if (!tfw_waf_decode(decoder, TFW_WAF_BLOCK))
		return DECODE;
	if (decoder->coding == TFW_WAF_DISGUISE)
		judge->credit -= (s64)ESCAPE_COST * decoder->nr_tries;
	value->data = judge->room.data;
	value->len = decoder->out - value->data;
	value->marks = decoder->marks;
	if (decoder->coding != TFW_WAF_DISGUISE)
		return start_detecting(judge);

	judge->layers++;
	judge->unmasked |= decoder->changed;
	if (decoder->changed && judge->layers < LAYERS_MAX && tfw_waf_may_be_disguised(value))
		return start_decoding(judge, TFW_WAF_DISGUISE);
	return judge->unmasked ? start_detecting(judge) : FINISHED;
}

/* Gives the first suspect a block. */
static __always_inline int scan(struct tfw_waf_judge *judge, int *fuel)
{
	bool starts = !judge->done;
	u32 until = next_block(judge, fuel);

#define X(id, name)							\
	judge->suspects & BIT(TFW_WAF_##id) ?				\
	tfw_waf_scan_##name(starts ? memset(&judge->name, 0, sizeof(judge->name)) : \
				     &judge->name, &judge->value, until) :
	return TFW_WAF_CLASSES(X) TFW_WAF_CLEAN;
#undef X
}

static __always_inline void next_suspect(struct tfw_waf_judge *judge)
{
	judge->suspects &= judge->suspects - 1;
	judge->done = 0;
}

static __always_inline enum stage detect(struct tfw_waf_judge *judge, int *fuel)
{
	while (judge->suspects) {
		int at = scan(judge, fuel);

		if (unlikely(at != TFW_WAF_CLEAN || judge->credit < 0)) {
			judge->credit = max_t(s64, judge->credit, 0);
			judge->found = __ffs(judge->suspects);
			judge->found_at = min_t(u32, max(at, 0), judge->value.len);
			return REPORT;
		}
		if (unlikely(judge->done < judge->value.len))
			return DETECT;
		next_suspect(judge);
	}
	return after_detecting(judge);
}

static __always_inline enum tfw_waf_event run(struct tfw_waf_judge *judge, enum stage stage,
					      int *fuel)
{
	while (stage < REPORT && likely(*fuel > 0)) {
		if (likely(stage == DETECT))
			stage = detect(judge, fuel);
		else
			stage = stage == SIFT ? sift(judge, fuel) : decode(judge, fuel);
	}
	if (likely(stage == FINISHED))
		return TFW_WAF_DONE;
	judge->stage = stage;
	if (stage == REPORT)
		return TFW_WAF_FOUND;
	return stage == OUT_OF_MEMORY ? TFW_WAF_NO_MEMORY : TFW_WAF_TIRED;
}

enum tfw_waf_event tfw_waf_judge_on(struct tfw_waf_judge *judge, int *fuel)
{
	if (judge->stage != REPORT)
		return run(judge, judge->stage, fuel);
	judge->classes &= ~BIT(judge->found);
	next_suspect(judge);
	return run(judge, DETECT, fuel);
}

enum tfw_waf_event tfw_waf_judge(struct tfw_waf_judge *judge, const struct tfw_waf_item *item,
				 int *fuel)
{
	enum stage stage = SIFT;

	judge->value = item->raw;
	judge->value.credit = &judge->credit;
	judge->coding = item->coding;
	judge->classes = item->classes;
	judge->layers = 0;
	judge->unmasked = false;
	if (item->raw.marks == TFW_WAF_UNSIFTED) {
		judge->value.marks = 0;
		judge->done = 0;
	} else {
		stage = after_sifting(judge);
		if (stage == FINISHED)
			return TFW_WAF_DONE;
	}
	judge->credit += (item->raw.len + 1ULL) * TFW_WAF_CREDIT;
	return run(judge, stage, fuel);
}
