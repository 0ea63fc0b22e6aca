// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/generation.h"
#include "fw/proxy/upstream/tally.h"

#define FLUSH_MS	100
/* Dynamic weights follow the responses of about this long. */
#define JUDGE_MS	500
#define MAX_COST_MS	1000000U
#define FLAGS		(GFP_ATOMIC | __GFP_NOMEMALLOC | __GFP_NOWARN)

void tfw_tally_free(struct tfw_tally *tally)
{
	unsigned int i;

	for (i = 0; tally && i < TFW_MAX_SLICES; i++)
		kfree(tally->slices[i]);
	kfree(tally);
}

static struct tfw_tally_slice *slice_for(struct tfw_tally *tally,
					 const struct tfw_upstream_conf *conf, u64 now)
{
	u32 span = conf->window / conf->nr_slices;
	struct tfw_tally_slice **slice = &tally->slices[now / span % conf->nr_slices];
	u64 start = now - now % span;

	if (!*slice)
		*slice = kzalloc(sizeof(**slice), FLAGS);
	if (*slice && (*slice)->start != start) {
		memset(*slice, 0, sizeof(**slice));
		(*slice)->start = start;
	}
	return *slice;
}

static void judge(struct tfw_server *server, u8 measure)
{
	struct tfw_histogram *h = &server->tally->unjudged;
	u64 cost;

	if (measure == TFW_MEASURE_AVERAGE)
		cost = h->sum * 16 / h->count;
	else
		cost = 16ULL * (measure ? tfw_histogram_percentile(h, measure) : h->min);
	cost = min_t(u64, cost, 16 * MAX_COST_MS);
	WRITE_ONCE(server->cost, server->tally->judge_at ? (server->cost + cost) / 2 : cost);
	server->tally->judge_at = tfw_core()->now + JUDGE_MS;
	memset(h, 0, sizeof(*h));
}

static void hand_in(struct tfw_server *server, const struct tfw_seat *seat)
{
	const struct tfw_group *group = server->member->group;
	bool dynamic = group->conf->sched == TFW_SCHED_DYNAMIC;
	struct tfw_tally *tally = server->tally;
	const struct tfw_sample *s;
	struct tfw_tally_slice *slice;

	slice = slice_for(tally, &group->gen->config->upstream, tfw_core()->now);
	tally->nr_responses += seat->nr_samples;
	for (s = seat->samples; s < seat->samples + seat->nr_samples; s++) {
		u32 i = s->status - TFW_FIRST_STATUS;

		if (dynamic)
			tfw_histogram_add(&tally->unjudged, s->ms);
		if (slice)
			tfw_histogram_add(&slice->times, s->ms);
		if (i < TFW_NR_STATUSES)
			tally->statuses[i]++;
		if (i < TFW_NR_STATUSES && slice)
			slice->statuses[i]++;
	}
	if (dynamic && tfw_core()->now >= tally->judge_at)
		judge(server, group->conf->measure);
}

void __tfw_tally_flush(struct tfw_seat *seat)
{
	struct tfw_server *server = seat->server;

	spin_lock(&server->lock);
	if (!server->tally)
		server->tally = kzalloc(sizeof(*server->tally), FLAGS);
	if (server->tally && server->member)
		hand_in(server, seat);
	WRITE_ONCE(seat->nr_samples, 0);
	spin_unlock(&server->lock);
	seat->flush_at = tfw_core()->now + FLUSH_MS;
}
