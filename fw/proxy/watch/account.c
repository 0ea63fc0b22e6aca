// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/refusal.h"
#include "fw/proxy/watch.h"
#include "lib/text.h"

static const u16 longest[TFW_NR_TEXTS] = {
#define X(id, most) most,
	TFW_RECORD_TEXTS(X)
#undef X
};

#define X(id, most) + (most)
static_assert(sizeof(struct tfw_record) TFW_RECORD_TEXTS(X) <= TFW_RECORD_MAX);
#undef X

/* Texts are added in the order of their ids. */
static __always_inline char *add_text(struct tfw_record *record, char *p,
				      enum tfw_record_text id, struct tfw_str text)
{
	if (unlikely(text.len > longest[id])) {
		record->lens[id] = longest[id];
		p = tfw_str_put(p, tfw_str(text.data, longest[id] - strlen("...")));
		return tfw_str_put(p, TFW_STR("..."));
	}
	record->lens[id] = text.len;
	return tfw_str_put(p, text);
}

void __tfw_account_head(struct tfw_request *request)
{
	const struct tfw_msg *head = &request->client->head;
	u64 wanted = head->present & (TFW_HAS(REFERER) | TFW_HAS(USER_AGENT));
	struct tfw_asked *asked = &request->asked;
	const struct tfw_field *f;

	request->account.version = head->version;
	*asked = (struct tfw_asked){ head->method_name, head->target, head->authority };
	if (!wanted)
		return;
	tfw_for_each_field(f, head) {
		if (likely(!(wanted >> f->id & 1)))
			continue;
		*(f->id == TFW_FIELD_REFERER ? &asked->referer : &asked->agent) = tfw_field_value(f);
		wanted &= ~BIT_ULL(f->id);
		if (!wanted)
			break;
	}
}

/* One byte more than a record takes tells that it is cut. */
static bool keep(struct tfw_request *request, struct tfw_str *text, enum tfw_record_text id)
{
	u32 len = min_t(u32, text->len, longest[id] + 1);
	const char *copy = len ? tfw_arena_dup(&request->client->arena, text->data, len) : "";

	if (copy)
		*text = tfw_str(copy, len);
	return copy;
}

int tfw_account_keep(struct tfw_request *request)
{
	struct tfw_asked *asked = &request->asked;

	if (!request->account.version)
		return 0;
	return keep(request, &asked->method, TFW_TEXT_METHOD) &&
	       keep(request, &asked->target, TFW_TEXT_TARGET) &&
	       keep(request, &asked->host, TFW_TEXT_HOST) &&
	       keep(request, &asked->referer, TFW_TEXT_REFERER) &&
	       keep(request, &asked->agent, TFW_TEXT_AGENT) ? 0 : -ENOMEM;
}

static char *add_head(struct tfw_record *record, char *p, const struct tfw_asked *asked)
{
	p = add_text(record, p, TFW_TEXT_METHOD, asked->method);
	p = add_text(record, p, TFW_TEXT_TARGET, asked->target);
	p = add_text(record, p, TFW_TEXT_HOST, asked->host);
	p = add_text(record, p, TFW_TEXT_REFERER, asked->referer);
	return add_text(record, p, TFW_TEXT_AGENT, asked->agent);
}

static void add_texts(struct tfw_record *record, const struct tfw_request *request)
{
	const struct tfw_location *location = request->route.location;
	const struct tfw_account *account = &request->account;
	char *p = record->texts;

	memset(record->lens, 0, sizeof(record->lens));
	record->version = account->version;
	if (location)
		p = add_text(record, p, TFW_TEXT_VHOST, location->vhost->name);
	if (account->version)
		p = add_head(record, p, &request->asked);
	if (unlikely(account->objection))
		p = add_text(record, p, TFW_TEXT_VERDICT,
			     tfw_text(tfw_reason_names[account->reason]));
	if (request->id.len)
		p = add_text(record, p, TFW_TEXT_ID, request->id);
	record->size = ALIGN(p - (char *)record, 8);
}

static u64 waited_ns(const struct tfw_account *account, u64 now)
{
	return (account->answered_ns ?: now) - account->asked_ns;
}

static void make_record(const struct tfw_request *request, u16 status, u64 now)
{
	const struct tfw_account *account = &request->account;
	const struct tfw_stream *client = request->client;
	struct tfw_record *record = tfw_record_open();

	if (unlikely(!record))
		return;
	record->status = status;
	record->cache = account->cache;
	record->flags = (client->peer.secure ? TFW_RECORD_SECURE : 0) |
			(account->asked_ns ? TFW_RECORD_WAITED : 0) |
			(account->objection == TFW_LET_PASS ? TFW_RECORD_LET_PASS : 0);
	record->ended_ns = now ? ktime_mono_to_real(now) : ktime_get_real_ns();
	record->took_ns = now - account->began_ns;
	record->waited_ns = account->asked_ns ? waited_ns(account, now) : 0;
	record->body_bytes = client->sent;
	record->client = client->peer.remote;
	record->origin = account->origin;
	add_texts(record, request);
	tfw_record_submit(record, &request->config->watch);
}

static void count(const struct tfw_request *request, const struct tfw_counts *counts, u16 status,
		  u64 now)
{
	const struct tfw_location *location = request->route.location;
	struct tfw_vhost_counts *its = location ? location->vhost->counts : NULL;
	struct tfw_core_counts *common = &counts->common->cores[tfw_core()->id];
	const struct tfw_account *account = &request->account;
	struct tfw_core_vhost_counts *vhost = &(its ?: counts->vhosts->counts)->cores[tfw_core()->id];

	vhost->classes[min(status / 100, TFW_NR_CLASSES) - 1]++;
	vhost->body_bytes += request->client->sent;
	common->outcomes[account->cache]++;
	/* A tunnel lasts for as long as its client likes. */
	if (status != 101)
		tfw_latencies_add(&common->requests, now - account->began_ns);
	if (account->asked_ns)
		tfw_latencies_add(&common->origins, waited_ns(account, now));
}

void __tfw_account_end(struct tfw_request *request, const struct tfw_generation *gen)
{
	const struct tfw_watch_conf *conf = &request->config->watch;
	const struct tfw_account *account = &request->account;
	u16 status = account->status;
	u64 now = conf->timed ? ktime_get_ns() : 0;

	if (unlikely(!status))
		status = account->objection == TFW_REFUSED ? TFW_STATUS_DROPPED : TFW_STATUS_LEFT;
	/* It failed, or its client left, before it was admitted. */
	if (unlikely(!account->version) && request->client->events & TFW_STREAM_HEAD)
		__tfw_account_head(request);
	if (conf->metrics)
		count(request, &gen->counts, status, now);
	if (conf->nr_logs || conf->to_dmesg)
		make_record(request, status, now);
}
