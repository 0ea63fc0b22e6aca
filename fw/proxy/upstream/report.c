// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/generation.h"
#include "fw/proxy/upstream/report.h"
#include "fw/proxy/upstream/tally.h"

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
		const struct tfw_tally_slice *slice = tally->slices[i];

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
