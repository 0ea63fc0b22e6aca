// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/generation.h"
#include "fw/proxy/upstream/tally.h"

#define FLUSH_MS	100
/* Dynamic weights follow the responses of about this long. */
#define JUDGE_MS	500
#define MAX_COST_MS	1000000U
#define FLAGS		(GFP_ATOMIC | __GFP_NOMEMALLOC | __GFP_NOWARN)

struct slice {
	u64 start;
	struct tfw_histogram times;
	u32 statuses[TFW_NR_STATUSES];
};

struct tfw_tally {
	struct slice *slices[TFW_MAX_SLICES];	/* each is made when it is needed */
	u64 judge_at;
	struct tfw_histogram unjudged;
	u64 nr_responses;
	u64 statuses[TFW_NR_STATUSES];
};

void tfw_tally_free(struct tfw_tally *tally)
{
	unsigned int i;

	for (i = 0; tally && i < TFW_MAX_SLICES; i++)
		kfree(tally->slices[i]);
	kfree(tally);
}

static struct slice *slice_for(struct tfw_tally *tally, const struct tfw_upstream_conf *conf,
			       u64 now)
{
	u32 span = conf->window / conf->nr_slices;
	struct slice **slice = &tally->slices[now / span % conf->nr_slices];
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
	struct slice *slice;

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

#define for_each_row(row, report) \
	for (row = (report)->rows; row < (report)->rows + (report)->nr_rows; row++)

static void add_row(struct tfw_server_report *report, struct tfw_status_range statuses)
{
	const struct tfw_status_row *row;

	for_each_row(row, report)
		if (!memcmp(&row->statuses, &statuses, sizeof(statuses)))
			return;
	report->rows[report->nr_rows++].statuses = statuses;
}

static void report_tally(struct tfw_server_report *report, const struct tfw_tally *tally,
			 u32 window, u64 now)
{
	struct tfw_status_row *row;
	u32 i, status;

	report->nr_responses = tally->nr_responses;
	for_each_row(row, report)
		for (status = row->statuses.first; status <= row->statuses.last; status++)
			row->total += tally->statuses[status - TFW_FIRST_STATUS];
	for (i = 0; i < TFW_MAX_SLICES; i++) {
		const struct slice *slice = tally->slices[i];

		if (!slice || slice->start + window <= now)
			continue;
		tfw_histogram_merge(&report->times, &slice->times);
		for_each_row(row, report)
			for (status = row->statuses.first; status <= row->statuses.last; status++)
				row->lately += slice->statuses[status - TFW_FIRST_STATUS];
	}
}

static void report_seat(struct tfw_server_report *report, const struct tfw_seat *seat,
			u32 window, u64 now)
{
	/* Pairs with tfw_tally_add(). The lock keeps these from being overwritten. */
	u32 nr = smp_load_acquire(&seat->nr_samples);
	bool recent = READ_ONCE(seat->heard_at) + window > now;
	const struct tfw_sample *s;
	struct tfw_status_row *row;

	report->nr_idle += READ_ONCE(seat->pool.nr_idle);
	report->nr_busy += READ_ONCE(seat->nr_busy);
	report->nr_failures += READ_ONCE(seat->nr_failures);
	report->nr_responses += nr;
	for (s = seat->samples; s < seat->samples + nr; s++) {
		if (recent)
			tfw_histogram_add(&report->times, s->ms);
		for_each_row(row, report) {
			row->total += tfw_status_in(row->statuses, s->status);
			row->lately += recent && tfw_status_in(row->statuses, s->status);
		}
	}
}

static u32 share_of(const struct tfw_member *member)
{
	const struct tfw_group *group = member->group;
	u32 i = member - group->members;
	s64 turns;

	if (tfw_member_is_leaving(member))
		return 0;
	turns = (s64)READ_ONCE(group->ends[i]) - (i ? READ_ONCE(group->ends[i - 1]) : 0);
	return max(turns, 0LL) * 10000 / group->total;
}

static void report_member(struct tfw_server_report *report, const struct tfw_member *member,
			  u64 now)
{
	const struct tfw_upstream_conf *conf = &member->group->gen->config->upstream;
	const struct tfw_server *server = member->server;
	u32 i;

	report->health = server->health;
	report->removed = server->removed;
	report->checked = member->group->conf->check && !server->removed;
	report->next_check = max(READ_ONCE(server->check_at), now) - now;
	report->share = share_of(member);
	report->max_waiting = (u64)member->conf.max_conns * member->group->conf->queue_size;
	add_row(report, (struct tfw_status_range){ 200, 200 });
	for (i = 0; i < conf->counted_by_server.nr; i++)
		add_row(report, conf->counted_by_server.ranges[i]);
	for (i = 0; i < conf->nr_failovers; i++)
		add_row(report, conf->failovers[i].statuses);

	if (server->tally)
		report_tally(report, server->tally, conf->window, now);
	for (i = 0; i < tfw_nr_cores; i++)
		report_seat(report, &server->seats[i], conf->window, now);
}

bool tfw_server_report(struct tfw_server *server, struct tfw_server_report *report,
		       u64 now)
{
	bool running;

	spin_lock(&server->lock);
	running = server->member;
	if (running)
		report_member(report, server->member, now);
	spin_unlock(&server->lock);

	report->nr_idle += READ_ONCE(server->gate.nr_idle);
	report->nr_waiting = READ_ONCE(server->gate.nr_waiting);
	report->nr_busy -= min(report->nr_busy, report->nr_waiting);
	return running;
}
