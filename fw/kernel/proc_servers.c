// SPDX-License-Identifier: GPL-2.0
/* /proc/tempesta/servers/GROUP/ADDRESS. A file stays for as long as its server does. */
#include "fw/kernel/proc.h"
#include "fw/kernel/worker.h"
#include "fw/proxy/upstream/health.h"
#include "fw/proxy/upstream/report.h"
#include "lib/log.h"

static void show_report(struct seq_file *seq, const struct tfw_server_report *r)
{
	const struct tfw_status_row *row;

	tfw_proc_show_times(seq, &r->times);
	seq_printf(seq, "Total schedulable connections\t: %llu\n", r->nr_idle);
	seq_printf(seq, "HTTP health monitor is enabled\t: %d\n", r->checked);
	seq_printf(seq, "HTTP availability\t\t: %d\n", r->health == TFW_HEALTH_UP);
	if (r->checked)
		seq_printf(seq, "\tTime until next health check\t: %llu\n",
			   DIV_ROUND_UP(r->next_check, 1000));
	for (row = r->rows; row < r->rows + r->nr_rows; row++) {
		tfw_proc_show_statuses(seq, row->statuses);
		seq_printf(seq, "%llu (%llu total)\n", row->lately, row->total);
	}
	seq_printf(seq, "Maximum forwarding queue size\t: %llu\n", r->max_waiting);
	seq_printf(seq, "Queued requests\t\t\t: %llu\n", r->nr_waiting);
	seq_printf(seq, "Busy connections\t\t: %llu\n", r->nr_busy);
	seq_printf(seq, "State\t\t\t\t: %s\n", r->removed ? "removed" : tfw_health_names[r->health]);
	seq_printf(seq, "Share\t\t\t\t: %u.%02u%%\n", r->share / 100, r->share % 100);
	seq_printf(seq, "Responses\t\t\t: %llu\n", r->nr_responses);
	seq_printf(seq, "Failures\t\t\t: %llu\n", r->nr_failures);
}

static int show_server(struct seq_file *seq, void *arg)
{
	struct tfw_server_report *report = kzalloc(sizeof(*report), GFP_KERNEL);
	bool running;

	if (!report)
		return -ENOMEM;
	running = tfw_server_report(seq->private, report, tfw_now());
	if (running)
		show_report(seq, report);
	kfree(report);
	return running ? 0 : -ENOENT;
}

static void unlist_group(const struct tfw_group *old, struct tfw_group *heir)
{
	const struct tfw_member *member;

	tfw_for_each_member(member, old) {
		if (member->server->member)
			continue;
		proc_remove(member->server->listing);
		member->server->listing = NULL;
		cond_resched();
	}
	if (heir)
		heir->listing = old->listing;
	else
		proc_remove(old->listing);
}

static bool list_group(struct proc_dir_entry *parent, struct tfw_group *group)
{
	const struct tfw_member *member;
	char name[TFW_ADDR_TEXT_MAX];

	group->listing = group->listing ?: proc_mkdir(group->conf->name, parent);
	if (!group->listing)
		return false;
	tfw_for_each_member(member, group) {
		struct tfw_server *server = member->server;

		if (server->listing)
			continue;
		if (server->addr.port == 80)
			tfw_addr_format_ip(&server->addr, name);
		else
			tfw_addr_format(&server->addr, name);
		server->listing = proc_create_single_data(name, 0444, group->listing,
							  show_server, server);
		if (!server->listing)
			return false;
		cond_resched();
	}
	return true;
}

void tfw_proc_list_servers(struct proc_dir_entry *parent, const struct tfw_generation *gen,
			   const struct tfw_generation *old)
{
	const struct tfw_group_conf *conf;

	if (old)
		list_for_each_entry(conf, &old->config->groups, link)
			unlist_group(conf->group, tfw_find_group(gen, conf->name));
	if (gen)
		list_for_each_entry(conf, &gen->config->groups, link)
			if (!list_group(parent, conf->group))
				tfw_warn("group %s: no memory for its files in /proc", conf->name);
}
