// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/cache.h"
#include "fw/proxy/filter/alphabets.h"
#include "fw/proxy/filter/edits.h"
#include "fw/proxy/filter/limits.h"
#include "fw/proxy/filter/proxies.h"
#include "fw/proxy/filter/refusal.h"
#include "fw/proxy/filter/sticky.h"
#include "fw/proxy/forward.h"
#include "fw/proxy/reply.h"
#include "fw/proxy/rules.h"
#include "fw/proxy/tls.h"
#include "fw/proxy/tunnel.h"
#include "fw/proxy/txn.h"
#include "fw/proxy/waf.h"
#include "fw/proxy/watch.h"
#include "fw/proxy/watch/trace.h"

/* Each step returns the next, or WAIT to be run again at the next event. */
#define STEPS(X)							\
	X(ADMIT) X(READ_PARAMS) X(INSPECT) X(HOLD_BODY) X(ASK_CACHE) X(AWAIT_CACHE)	\
	X(FETCH) X(AWAIT_RESPONSE) X(RELAY) X(DELIVER) X(TUNNEL) X(SCRAPE) X(FINISH)

enum step {
#define X(id) id,
	STEPS(X)
#undef X
	WAIT,
};

static const char *const step_names[] = {
#define X(id) #id,
	STEPS(X)
#undef X
};

struct tfw_txn {
	struct tfw_task task;
	struct tfw_generation *gen;
	struct tfw_fetch *fetch;
	enum step step;
	bool has_body;			/* and is routed */
	const struct tfw_waf_policy *params_policy;	/* during READ_PARAMS */
	struct tfw_request request;
	struct tfw_visit visit;
	union {
		struct tfw_tunnel tunnel;
		struct tfw_scrape scrape;
	};
	struct tfw_stream client;
	struct tfw_stream_space space;
};

struct tfw_slab tfw_txn_slab = TFW_SLAB("txn", struct tfw_txn, 256);

static enum step answer(struct tfw_txn *txn, u16 status)
{
	tfw_reply(&txn->request, status);
	return FINISH;
}

/* For what cannot be let through even to see what happens. */
static enum step refuse(struct tfw_txn *txn, enum tfw_reason reason, u16 status,
			const char *cause)
{
	struct tfw_refusal refusal = { .reason = reason, .status = status, .cause = cause };

	if (!tfw_refuse_request(&txn->request, &refusal))
		tfw_reply(&txn->request, status);
	return FINISH;
}

static enum step out_of_memory(struct tfw_txn *txn)
{
	tfw_stat_inc(CLIENT_ERRORS);
	return answer(txn, 503);
}

static enum step bad_request(struct tfw_txn *txn)
{
	const struct tfw_stream *client = &txn->client;
	enum tfw_reason reason = TFW_REASON_MALFORMED;

	if (txn->step == ADMIT && tfw_identify_client(&txn->request))
		return FINISH;
	if (client->status == 503)
		return answer(txn, 503);
	if (txn->step == ADMIT && client->status != 408 &&
	    tfw_limit_asking(&txn->request))
		return FINISH;
	if (tfw_refuse_bad_byte(&txn->request))
		return FINISH;
	if (client->status == 408)
		reason = client->events & TFW_STREAM_HEAD ? TFW_REASON_BODY_TIMEOUT :
							    TFW_REASON_HEADER_TIMEOUT;
	return refuse(txn, reason, client->status, client->error);
}

/* A client whose expectation is not met may never send the body that @step waits for. */
static enum step before_body(struct tfw_txn *txn, enum step step)
{
	if (unlikely(txn->client.head.flags & TFW_MSG_EXPECTS_OTHER))
		return refuse(txn, TFW_REASON_UNSUPPORTED, 417, "Expect is not 100-continue");
	return step;
}

/* A proxy that holds the body has to ask for it itself. */
static enum step meet_expectation(struct tfw_txn *txn)
{
	struct tfw_msg *head = &txn->client.head;

	if (before_body(txn, HOLD_BODY) == FINISH)
		return FINISH;
	if (!(head->flags & TFW_MSG_CONTINUE))
		tfw_msg_drop(head, TFW_HAS(EXPECT));
	else if (txn->request.config->request_buffer)
		tfw_ask_for_body(&txn->request);
	return HOLD_BODY;
}

/* For a verdict other than TFW_PASS. */
static enum step stopped(struct tfw_txn *txn, enum tfw_verdict verdict)
{
	if (verdict == TFW_PENDING)
		return WAIT;
	return verdict == TFW_ANSWERED ? FINISH : out_of_memory(txn);
}

static enum step edit(struct tfw_txn *txn)
{
	enum tfw_verdict verdict = tfw_edit_request(&txn->request) ?: tfw_pass_chain(&txn->request);

	if (unlikely(verdict))
		return stopped(txn, verdict);
	if (unlikely(txn->client.head.present & TFW_HAS(EXPECT)))
		return meet_expectation(txn);
	return HOLD_BODY;
}

static enum step inspect(struct tfw_txn *txn)
{
	enum tfw_verdict verdict = tfw_waf_inspect(&txn->request);

	return verdict ? stopped(txn, verdict) : edit(txn);
}

static bool brings_body(const struct tfw_stream *client)
{
	return !(client->events & TFW_STREAM_END) || client->body.len || client->trailers;
}

static enum step route(struct tfw_txn *txn)
{
	struct tfw_request *request = &txn->request;
	enum tfw_verdict verdict;

	txn->has_body = brings_body(&txn->client);
	verdict = tfw_apply_rules(request) ?:
		  tfw_check_route(request) ?:
		  tfw_limit_head(request) ?:
		  (txn->has_body ? tfw_limit_body(request) : TFW_PASS) ?:
		  tfw_check_cookie(request);
	if (unlikely(verdict))
		return stopped(txn, verdict);
	return tfw_waf_is_on(request) ? before_body(txn, INSPECT) : edit(txn);
}

static enum step read_params(struct tfw_txn *txn)
{
	enum tfw_verdict verdict = tfw_limit_body_pieces(&txn->request) ?:
				   tfw_waf_read_params(&txn->request, txn->params_policy);

	return verdict ? stopped(txn, verdict) : route(txn);
}

static enum tfw_verdict scrub(struct tfw_stream *client)
{
	return tfw_forward_scrub(client) ||
	       (unlikely(client->head.flags & TFW_MSG_UPGRADE) && tfw_offer_upgrade(client)) ?
	       TFW_NO_MEMORY : TFW_PASS;
}

static enum step admit(struct tfw_txn *txn)
{
	struct tfw_request *request = &txn->request;
	struct tfw_stream *client = &txn->client;
	enum tfw_verdict verdict;

	if (!(client->events & TFW_STREAM_HEAD))
		return tfw_limit_pieces(request) ? FINISH : WAIT;
	if (unlikely(client->peer.monitors)) {
		txn->scrape = (struct tfw_scrape){};
		return tfw_scrape_begin(request) ? SCRAPE : FINISH;
	}
	trace_tempesta_request(request);
	tfw_account_head(request);
	tfw_stat_inc(CLIENT_RECEIVED);

	if (tfw_identify_client(request))
		return FINISH;
	if (unlikely(tfw_mem_scarce()))
		return out_of_memory(txn);
	if (unlikely(client->head.method == TFW_METHOD_CONNECT))
		return tfw_limit_asking(request) ? FINISH :
		       refuse(txn, TFW_REASON_UNSUPPORTED, 405, "CONNECT");
	verdict = tfw_check_authority(request) ?:
		  scrub(client) ?:
		  tfw_limit_client(request) ?:
		  tfw_check_alphabets(request);
	if (unlikely(verdict))
		return stopped(txn, verdict);
	if (request->config->rules && brings_body(client)) {
		txn->params_policy = tfw_rules_want_body(request);
		if (txn->params_policy)
			return before_body(txn, READ_PARAMS);
	}
	return route(txn);
}

/* No origin hears of a request until its body is whole, or fills the buffer. */
static enum step hold_body(struct tfw_txn *txn)
{
	struct tfw_stream *client = &txn->client;
	u32 buffer = txn->request.config->request_buffer;
	struct tfw_msg *head = &client->head;

	if (!(client->events & TFW_STREAM_END)) {
		if (tfw_mem_tight())
			buffer = min_t(u32, buffer, SZ_16K);
		if (buffer && client->body.len <= buffer) {
			tfw_stream_want(client, buffer + 1);
			return WAIT;
		}
	} else if (unlikely(client->trailers)) {
		head->flags = (head->flags & ~TFW_MSG_LENGTH) | TFW_MSG_CHUNKED;
	} else if (head->flags & TFW_MSG_CHUNKED && buffer &&
		   client->body.len <= buffer) {
		head->flags ^= TFW_MSG_CHUNKED | TFW_MSG_LENGTH;
		head->content_length = client->body.len;
	}
	return ASK_CACHE;
}

static enum step after_cache(struct tfw_txn *txn, enum tfw_cache_result result)
{
	if (result == TFW_CACHE_DONE)
		return FINISH;
	tfw_account_ask(&txn->request);
	if (result == TFW_CACHE_WAIT) {
		txn->step = AWAIT_CACHE;
		return WAIT;
	}
	return result == TFW_CACHE_FETCH ? FETCH : RELAY;
}

static enum step fetch(struct tfw_txn *txn)
{
	if (txn->has_body && tfw_limit_lately(&txn->request))
		return FINISH;
	if (tfw_forward_request(&txn->client, &txn->request.route.location->edits))
		return out_of_memory(txn);
	txn->fetch = tfw_fetch_start(&txn->task, &txn->request.route, &txn->client);
	return txn->fetch ? AWAIT_RESPONSE : out_of_memory(txn);
}

static enum step await_response(struct tfw_txn *txn)
{
	struct tfw_stream *origin = &txn->fetch->origin, *client = &txn->client;

	switch (tfw_fetch_poll(txn->fetch)) {
	case TFW_FETCH_WAITING:
		return WAIT;
	case TFW_FETCH_FAILED:
		return answer(txn, origin->status);
	case TFW_FETCH_INTERIM:
		if (tfw_stream_room(client, 0)) {
			tfw_stream_send_head(client, &origin->head, NULL, false);
			tfw_fetch_next_head(txn->fetch);
		}
		return WAIT;
	default:
		return after_cache(txn, tfw_cache_response(&txn->visit));
	}
}

static enum step open_tunnel(struct tfw_txn *txn)
{
	if (tfw_account_keep(&txn->request) ||
	    tfw_tunnel_open(&txn->tunnel, &txn->request, &txn->fetch->origin))
		return out_of_memory(txn);
	txn->has_body = false;
	return TUNNEL;
}

static enum step relay(struct tfw_txn *txn)
{
	struct tfw_stream *origin = &txn->fetch->origin, *client = &txn->client;
	bool empty;

	/* With no head out yet, a body known to be bad can get a clear answer. */
	if (unlikely(origin->events & TFW_STREAM_FAILED) && !origin->body.len)
		return answer(txn, origin->status);

	if (tfw_limit_lately(&txn->request))
		return FINISH;
	if (tfw_follow_server(&txn->request, txn->fetch))
		return out_of_memory(txn);
	tfw_stat_inc(SERVER_FORWARDED);
	if (unlikely(origin->head.status == 101))
		return open_tunnel(txn);
	if (tfw_finish_head(&txn->request, &origin->head))
		return out_of_memory(txn);
	empty = tfw_msg_has_no_body(&origin->head, client->head.method) ||
		(origin->head.flags & TFW_MSG_LENGTH && !origin->head.content_length);
	tfw_stream_send_head(client, &origin->head, &origin->held, empty);
	return empty ? FINISH : DELIVER;
}

static enum step deliver(struct tfw_txn *txn)
{
	struct tfw_stream *origin = &txn->fetch->origin, *client = &txn->client;

	tfw_stream_send_data(client, &origin->body);
	if (origin->events & TFW_STREAM_END) {
		tfw_stream_send_end(client, origin->trailers);
		return FINISH;
	}
	if (origin->events & TFW_STREAM_FAILED)
		return FINISH;

	tfw_fetch_poll(txn->fetch);
	tfw_stream_want(origin,
			tfw_stream_room(client, txn->request.config->response_buffer));
	return WAIT;
}

static enum step watch_body(struct tfw_txn *txn)
{
	enum tfw_verdict verdict = tfw_limit_body(&txn->request);

	if (!verdict)
		return txn->step;
	return txn->request.responding ? FINISH : stopped(txn, verdict);
}

static void finish(struct tfw_txn *txn)
{
	if (txn->fetch && txn->fetch->tried)
		txn->request.account.origin = *txn->fetch->tried;
	tfw_account_end(&txn->request, txn->gen);
	trace_tempesta_done(&txn->request);
	tfw_waf_leave(&txn->request);
	tfw_cache_leave(&txn->visit);
	if (txn->fetch)
		tfw_fetch_free(txn->fetch);
	tfw_stream_close(&txn->client);
	tfw_generation_put(txn->gen);
	tfw_task_cancel(&txn->task);
	tfw_slab_free(&tfw_txn_slab, txn);
}

static void run(struct tfw_task *task)
{
	struct tfw_txn *txn = container_of(task, struct tfw_txn, task);
	const struct tfw_stream *client = &txn->client;
	enum step step = txn->step;

	/* An answer that has begun goes on, whatever becomes of the upload. */
	if (unlikely(client->events & TFW_STREAM_RESET) && step != TUNNEL)
		step = FINISH;
	else if (unlikely(client->events & TFW_STREAM_FAILED) && step < DELIVER)
		step = bad_request(txn);
	else if (unlikely(txn->has_body))
		step = watch_body(txn);

	while (step != WAIT) {
		txn->step = step;
		trace_tempesta_step(&txn->request, step_names[step]);
		switch (step) {
		case ADMIT:
			step = admit(txn);
			break;
		case READ_PARAMS:
			step = read_params(txn);
			break;
		case INSPECT:
			step = inspect(txn);
			break;
		case HOLD_BODY:
			step = hold_body(txn);
			break;
		case ASK_CACHE:
			step = after_cache(txn, tfw_cache_request(&txn->visit));
			break;
		case AWAIT_CACHE:
			step = after_cache(txn, tfw_cache_resume(&txn->visit));
			break;
		case FETCH:
			step = fetch(txn);
			break;
		case AWAIT_RESPONSE:
			step = await_response(txn);
			break;
		case RELAY:
			step = relay(txn);
			break;
		case DELIVER:
			step = deliver(txn);
			break;
		case TUNNEL:
			step = tfw_tunnel_run(&txn->tunnel, &txn->client, &txn->fetch->origin) ?
			       WAIT : FINISH;
			break;
		case SCRAPE:
			step = tfw_scrape_run(&txn->request, &txn->scrape, txn->gen) ? WAIT : FINISH;
			break;
		default:
			finish(txn);
			return;
		}
	}
}

struct tfw_stream *tfw_stream_accept(void)
{
	struct tfw_txn *txn = tfw_slab_alloc(&tfw_txn_slab);

	if (!txn)
		return NULL;
	tfw_task_init(&txn->task, tfw_core(), run);
	tfw_stream_init(&txn->client, &txn->task, &txn->space);
	txn->gen = tfw_generation_hold(tfw_core()->generation);
	memset(&txn->request, 0, offsetof(struct tfw_request, asked));
	txn->request.client = &txn->client;
	txn->request.config = txn->gen->config;
	tfw_account_begin(&txn->request);
	txn->fetch = NULL;
	txn->step = ADMIT;
	txn->has_body = false;
	tfw_visit_init(&txn->visit, &txn->request, &txn->fetch, txn->gen);
	return &txn->client;
}
