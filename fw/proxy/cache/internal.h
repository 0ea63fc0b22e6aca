/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the cache that deal with requests call each other by. */
#ifndef TFW_CACHE_INTERNAL_H
#define TFW_CACHE_INTERNAL_H

#include "fw/proxy/cache.h"
#include "fw/proxy/cache/entry.h"

enum tfw_visit_state {
	TFW_VISIT_IDLE,
	TFW_VISIT_WAITING,
	TFW_VISIT_SENDING,
	TFW_VISIT_PURGING,
};

#define TFW_CONDITIONS							\
	(TFW_HAS(IF_NONE_MATCH) | TFW_HAS(IF_MODIFIED_SINCE) |		\
	 TFW_HAS(IF_RANGE) | TFW_HAS(RANGE))

static inline const struct tfw_cache_conf *
tfw_conf_of(const struct tfw_subject *subject)
{
	return &subject->gen->config->cache;
}

/* Sets the key for @request at the subject's location. Returns as key.h does. */
static inline int tfw_subject_key(struct tfw_subject *subject,
				  const struct tfw_msg *request,
				  struct tfw_stream *client)
{
	const struct tfw_location *location = subject->location;
	int err = tfw_key_text(&subject->key.text, &client->arena,
			       location->vhost->name, request,
			       &location->cache.ignored_params);

	if (err)
		return err;
	subject->filtered = subject->key.text.len < location->vhost->name.len +
			    request->authority.len + request->target.len + 2;
	subject->key.secure = client->peer.secure;
	tfw_store_hash(subject->gen->store, &subject->key);
	return 0;
}

/* Whether @stale, which may be NULL, is to be used in place of an error. */
static inline bool tfw_stands_in(const struct tfw_entry *stale,
				 const struct tfw_cache_control *cc,
				 const struct tfw_subject *subject, u16 status)
{
	return stale && !READ_ONCE(stale->purged) &&
	       tfw_use_on_error(&stale->fresh, cc, &subject->location->cache, status);
}

/* admit.c */

/* Whether the field @id of @msg starts with the type of server-sent events. */
bool tfw_names_event_stream(const struct tfw_msg *msg, enum tfw_field_id id);

/* Whether the response that @fetch has may be stored. Starts @model either way. */
bool tfw_admit(struct tfw_entry *model, const struct tfw_subject *subject,
	       struct tfw_fetch *fetch);
/*
 * Makes the entry, with the body of @stale if there is one. Fields that are not
 * stored go to @leader, if there is one. A failure changes no response.
 */
struct tfw_entry *tfw_admit_entry(struct tfw_entry *model,
				  const struct tfw_subject *subject,
				  struct tfw_stream *origin,
				  const struct tfw_entry *stale,
				  struct tfw_visit *leader);
void tfw_remember_pass(const struct tfw_subject *subject);

/* fill.c */

/*
 * Prepares a fetch of what @visit asks for, which validates visit->stale. With
 * @pending it sets that to an entry by which others can join, once it is linked.
 */
struct tfw_fill *tfw_fill_new(struct tfw_visit *visit, struct tfw_entry **pending);
/* One of these follows. @leader may be NULL. */
void tfw_fill_start(struct tfw_fill *fill, struct tfw_visit *leader);
void tfw_fill_free(struct tfw_fill *fill);
/* Takes over the fetch of @leader, which has its head, and returns whether it did. */
bool tfw_fill_adopt(struct tfw_visit *leader);
/* Its leader, which no longer reads, has left before the head came. */
void tfw_fill_abandon(struct tfw_fill *fill);

/* serve.c */

/*
 * Answers from @entry, with @status as Cache-Status. This never sleeps while
 * the core is atomic. After TFW_CACHE_WAIT, tfw_serve_body() sends the pages.
 */
enum tfw_cache_result tfw_serve(struct tfw_visit *visit,
				const struct tfw_entry *entry,
				struct tfw_str status);
enum tfw_cache_result tfw_serve_body(struct tfw_visit *visit);

/* purge.c: TFW_CACHE_FETCH means that the request has become a GET. */
enum tfw_cache_result tfw_purge(struct tfw_visit *visit);
enum tfw_cache_result tfw_purge_resume(struct tfw_visit *visit);
/* Both are lists with blanks between. */
bool tfw_has_any_tag(struct tfw_str stored, struct tfw_str wanted);

/* invalidate.c */
void tfw_invalidate(struct tfw_visit *visit, const struct tfw_msg *response);
/* Whether the field @id of @response names the URL that @visit asked for. */
bool tfw_names_own_url(struct tfw_visit *visit, const struct tfw_msg *response,
		       enum tfw_field_id id);

#endif /* TFW_CACHE_INTERNAL_H */
