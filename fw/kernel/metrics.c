// SPDX-License-Identifier: GPL-2.0
/* The page of metrics, in Prometheus's text format. A core writes it, a part at a time. */
#include "fw/gather.h"
#include "fw/kernel/access.h"
#include "fw/kernel/blocklist.h"
#include "fw/kernel/memory.h"
#include "fw/kernel/worker.h"
#include "fw/proxy/cache/store.h"
#include "fw/proxy/filter/refusal.h"
#include "fw/proxy/upstream/report.h"
#include "fw/proxy/watch.h"
#include "lib/text.h"

#define ITEMS_A_TURN	64

struct page_part {
	struct tfw_gather g;
	struct tfw_scrape *at;
	const struct tfw_generation *gen;
	const struct family *family;
	int err;
};

struct family {
	const char *name, *type, *help;
	/* Writes the samples of part->at->item, and returns whether another item follows. */
	bool (*write)(struct page_part *part);
	u32 which;
};

#define sum_cores(array, member) ({					\
	unsigned int __core;						\
	u64 __sum = 0;							\
									\
	for_each_possible_cpu(__core)					\
		__sum += READ_ONCE((array)[__core].member);		\
	__sum;								\
})

static void put(struct page_part *part, const char *text)
{
	tfw_gather_str(&part->g, tfw_text(text));
}

static void put_name(struct page_part *part, const char *suffix)
{
	put(part, "tempesta_");
	put(part, part->family->name);
	put(part, suffix);
}

/* A name need not be UTF-8, as a label must, so it is escaped as in a log and then quoted. */
static void put_label(struct page_part *part, const char *before, struct tfw_str value)
{
	char escaped[8];

	put(part, before);
	put(part, "=\"");
	for (; value.len; value = tfw_str_from(value, 1)) {
		tfw_text_escape(escaped, sizeof(escaped), tfw_str(value.data, 1));
		if (escaped[1] == 'x')
			put(part, "\\");
		put(part, escaped);
	}
	put(part, "\"");
}

static void put_value(struct page_part *part, const char *before, u64 value)
{
	put(part, before);
	/* Cores' parts of a gauge are not read at one instant. */
	tfw_gather_number(&part->g, max_t(s64, value, 0), 10);
	put(part, "\n");
}

static bool put_alone(struct page_part *part, u64 value)
{
	put_name(part, "");
	put_value(part, " ", value);
	return false;
}

static void put_labelled(struct page_part *part, const char *label, const char *text, u64 value)
{
	put_name(part, "{");
	put_label(part, label, tfw_text(text));
	put_value(part, "} ", value);
}

static bool write_stat(struct page_part *part)
{
	return put_alone(part, tfw_stat_sum(part->family->which));
}

static bool write_requests(struct page_part *part)
{
	const struct tfw_counted_vhost *vhost = &part->gen->counts.vhosts[part->at->item];
	char class[] = "1xx";
	u32 i;

	for (i = 0; i < TFW_NR_CLASSES; i++, class[0]++) {
		put_name(part, "");
		put_label(part, "{vhost", vhost->name);
		put_label(part, ",code", tfw_text(class));
		put_value(part, "} ", sum_cores(vhost->counts->cores, classes[i]));
	}
	return part->at->item + 1 < part->gen->counts.nr_vhosts;
}

static bool write_bytes(struct page_part *part)
{
	const struct tfw_counted_vhost *vhost = &part->gen->counts.vhosts[part->at->item];

	put_name(part, "");
	put_label(part, "{vhost", vhost->name);
	put_value(part, "} ", sum_cores(vhost->counts->cores, body_bytes));
	return part->at->item + 1 < part->gen->counts.nr_vhosts;
}

static const char *in_seconds(char *text, u64 us)
{
	char *end = text + sprintf(text, "%llu.%06llu", us / USEC_PER_SEC, us % USEC_PER_SEC);

	while (end[-1] == '0')
		end--;
	end[-(end[-1] == '.')] = '\0';
	return text;
}

static bool write_latencies(struct page_part *part)
{
	const struct tfw_core_counts *cores = part->gen->counts.common->cores;
	bool of_origins = part->family->which;
	char text[2 * TFW_NUMBER_MAX];
	u64 count = 0;
	u32 i;

	for (i = 0; i <= TFW_NR_BOUNDS; i++) {
		count += of_origins ? sum_cores(cores, origins.buckets[i]) :
				      sum_cores(cores, requests.buckets[i]);
		put_name(part, "_bucket{le=\"");
		put(part, i < TFW_NR_BOUNDS ? in_seconds(text, tfw_latency_bounds[i]) : "+Inf");
		put_value(part, "\"} ", count);
	}
	put_name(part, "_sum ");
	put(part, in_seconds(text, of_origins ? sum_cores(cores, origins.sum_us) :
						sum_cores(cores, requests.sum_us)));
	put(part, "\n");
	put_name(part, "_count");
	put_value(part, " ", count);
	return false;
}

static bool write_outcomes(struct page_part *part)
{
	static const char *const words[TFW_NR_OUTCOMES] = {
#define X(id, word) word,
		TFW_CACHE_OUTCOMES(X)
#undef X
	};
	u32 i;

	for (i = TFW_OUTCOME_HIT; i < TFW_NR_OUTCOMES; i++)
		put_labelled(part, "result", words[i],
			     sum_cores(part->gen->counts.common->cores, outcomes[i]));
	return false;
}

static bool write_refusals(struct page_part *part)
{
	u32 reason = part->at->item;

	put_labelled(part, "reason", tfw_reason_names[reason], tfw_refusal_sum(reason));
	return reason + 1 < TFW_NR_REASONS;
}

enum {
	CACHE_OBJECTS, CACHE_BYTES, CACHE_EVICTIONS, MEMORY_USED, MEMORY_LIMIT, BLOCKED, DROPPED,
	LOG_LOST
};

static bool write_level(struct page_part *part)
{
	struct tfw_store *store = part->gen->store;
	u64 cached = store ? atomic_long_read(&store->bytes) : 0;

	switch (part->family->which) {
	case CACHE_OBJECTS:
		return put_alone(part, store ? READ_ONCE(store->nr_objects) : 0);
	case CACHE_BYTES:
		return put_alone(part, cached);
	case CACHE_EVICTIONS:
		return put_alone(part, store ? READ_ONCE(store->nr_evictions) : 0);
	case MEMORY_USED:
		return put_alone(part, atomic_long_read(&tfw_mem_used) + cached);
	case MEMORY_LIMIT:
		return put_alone(part, READ_ONCE(tfw_memory_limit));
	case BLOCKED:
		return put_alone(part, tfw_blocklist_size());
	case DROPPED:
		return put_alone(part, tfw_drop_count());
	default:
		return put_alone(part, tfw_stat_sum(TFW_STAT_LOG_DROPPED) + tfw_access_lost());
	}
}

enum { UP, RESPONSES, FAILURES, BUSY, IDLE, QUEUED };

static void write_member(struct page_part *part, const struct tfw_member *member,
			 const struct tfw_server_report *r)
{
	const u64 values[] = {
		[UP] = r->health == TFW_HEALTH_UP, [RESPONSES] = r->nr_responses,
		[FAILURES] = r->nr_failures, [BUSY] = r->nr_busy, [IDLE] = r->nr_idle,
		[QUEUED] = r->nr_waiting,
	};
	char addr[TFW_ADDR_TEXT_MAX];

	put_name(part, "");
	put_label(part, "{group", tfw_text(member->group->conf->name));
	put_label(part, ",server", tfw_str(addr, tfw_addr_format(&member->conf.addr, addr)));
	put_value(part, "} ", values[part->family->which]);
}

/* A configuration has a group, and each group a server. */
static bool write_origins(struct page_part *part)
{
	struct tfw_server_report *report = kzalloc(sizeof(*report), tfw_gfp());
	const struct list_head *groups = &part->gen->config->groups;
	struct tfw_scrape *at = part->at;
	const struct tfw_member *member;

	if (!report) {
		part->err = -ENOMEM;
		return false;
	}
	if (!at->group)
		at->group = list_first_entry(groups, struct tfw_group_conf, link);
	member = &at->group->group->members[at->member++];
	if (tfw_server_report(member->server, report, tfw_core()->now))
		write_member(part, member, report);
	kfree(report);
	if (at->member == at->group->nr_servers) {
		at->group = list_is_last(&at->group->link, groups) ? NULL :
			    list_next_entry(at->group, link);
		at->member = 0;
	}
	return at->group;
}

#define COUNTER(name, write, which, help)	{ name "_total", "counter", help, write, which }
#define GAUGE(name, write, which, help)		{ name, "gauge", help, write, which }
#define HISTOGRAM(name, which, help)	{ name "_seconds", "histogram", help, write_latencies, which }
#define STAT_COUNTER(name, id, help)		COUNTER(name, write_stat, TFW_STAT_##id, help)

static const struct family families[] = {
	COUNTER("requests", write_requests, 0, "Finished requests, by vhost and class of status."),
	COUNTER("response_body_bytes", write_bytes, 0, "Bytes of bodies passed to clients."),
	HISTOGRAM("request_duration", 0, "From a request's first byte to its response's last."),
	GAUGE("client_connections", write_stat, TFW_STAT_CLIENT_ACTIVE, "Open client connections."),
	STAT_COUNTER("client_connections_accepted", CLIENT_ESTABLISHED, "Connections of clients."),
	STAT_COUNTER("client_received_bytes", CLIENT_RX_BYTES, "Bytes received from clients."),
	STAT_COUNTER("http2_errors", H2_ERRORS, "Connections ended for breaking HTTP/2."),

	COUNTER("cache_requests", write_outcomes, 0, "Finished requests, by what the cache did."),
	GAUGE("cache_objects", write_level, CACHE_OBJECTS, "Stored responses."),
	GAUGE("cache_size_bytes", write_level, CACHE_BYTES, "Memory that the cache takes."),
	COUNTER("cache_evictions", write_level, CACHE_EVICTIONS, "Responses removed to make room."),

	HISTOGRAM("origin_duration", 1, "How long requests waited for an origin's head."),
	GAUGE("origin_up", write_origins, UP, "Whether a server gets requests."),
	COUNTER("origin_responses", write_origins, RESPONSES, "Responses of a server."),
	COUNTER("origin_failures", write_origins, FAILURES, "Failed exchanges with a server."),
	GAUGE("origin_busy_connections", write_origins, BUSY, "Connections with a request."),
	GAUGE("origin_idle_connections", write_origins, IDLE, "Connections kept for the next."),
	GAUGE("origin_queued_requests", write_origins, QUEUED, "Requests that max_conns holds up."),

	COUNTER("refusals", write_refusals, 0, "Refusals by reason, those only logged included."),
	GAUGE("blocked_clients", write_level, BLOCKED, "Entries in the table of blocks."),
	COUNTER("dropped_packets", write_level, DROPPED, "Packets of blocked clients."),

	STAT_COUNTER("tls_handshakes", TLS_SUCCEEDED, "Finished handshakes, resumed ones included."),
	STAT_COUNTER("tls_resumed_handshakes", TLS_RESUMED, "Handshakes that resumed a session."),
	STAT_COUNTER("tls_failed_handshakes", TLS_FAILED, "Handshakes that failed."),

	GAUGE("memory_used_bytes", write_level, MEMORY_USED, "Memory in use, the cache's included."),
	GAUGE("memory_limit_bytes", write_level, MEMORY_LIMIT, "net.tempesta.memory_limit."),
	COUNTER("access_log_dropped", write_level, LOG_LOST, "Lines that the access log lacks."),
};

static void write_preamble(struct page_part *part)
{
	put(part, "# HELP ");
	put_name(part, " ");
	put(part, part->family->help);
	put(part, "\n# TYPE ");
	put_name(part, " ");
	put(part, part->family->type);
	put(part, "\n");
}

int tfw_scrape_on(struct tfw_scrape *at, const struct tfw_generation *gen, struct tfw_buf *out)
{
	struct page_part part = { .at = at, .gen = gen };
	u32 left = ITEMS_A_TURN;

	tfw_gather_begin(&part.g, out);
	while (left-- && at->family < ARRAY_SIZE(families) && !part.err) {
		part.family = &families[at->family];
		if (!at->item)
			write_preamble(&part);
		if (part.family->write(&part))
			at->item++;
		else
			*at = (struct tfw_scrape){ .family = at->family + 1 };
	}
	return tfw_gather_end(&part.g) ?: part.err ?: at->family == ARRAY_SIZE(families);
}
