// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/sticky_cookie.h"
#include "fw/proxy/generation.h"
#include "fw/proxy/upstream/learned.h"

#define NR_BUCKETS	16384
#define WAYS		8
/* A session that has come back is as good as one this much younger, in seconds. */
#define HEAD_START	3600

struct session {
	u64 id;
	u32 tag;			/* 0 in an empty way */
	u32 born, worth;		/* in seconds of the cores' clock */
} __packed;

struct bucket {
	spinlock_t lock;		/* guards the ways */
	struct session ways[WAYS];
};

struct tfw_learned {
	refcount_t refs;
	hsiphash_key_t keys[2];
	struct bucket buckets[NR_BUCKETS];
};

struct tfw_learned *tfw_learned_get(struct tfw_learned *table)
{
	unsigned int i;

	if (table) {
		refcount_inc(&table->refs);
		return table;
	}
	table = kvzalloc(sizeof(*table), GFP_KERNEL);
	if (!table)
		return NULL;
	refcount_set(&table->refs, 1);
	get_random_bytes(table->keys, sizeof(table->keys));
	for (i = 0; i < NR_BUCKETS; i++)
		spin_lock_init(&table->buckets[i].lock);
	return table;
}

void tfw_learned_put(struct tfw_learned *table)
{
	if (table && refcount_dec_and_test(&table->refs))
		kvfree(table);
}

static u64 id_of(const struct tfw_learned *table, const struct tfw_vhost *vhost,
		 struct tfw_str value)
{
	u32 of_vhost = hsiphash(vhost->name.data, vhost->name.len, &table->keys[0]);

	return (u64)hsiphash(value.data, value.len, &table->keys[0]) << 32 |
	       (hsiphash(value.data, value.len, &table->keys[1]) ^ of_vhost);
}

/* The way that has @id, or else the one to give up for it. */
static struct session *way_for(struct bucket *bucket, u64 id)
{
	struct session *s, *least = bucket->ways;

	for (s = bucket->ways; s < bucket->ways + WAYS; s++) {
		if (s->tag && s->id == id)
			return s;
		if (s->worth < least->worth)
			least = s;
	}
	return least;
}

static u32 recall(struct tfw_learned *table, const struct tfw_vhost *vhost,
		  struct tfw_str value)
{
	u64 id = id_of(table, vhost, value), lifetime = vhost->sticky->lifetime;
	struct bucket *bucket = &table->buckets[id % NR_BUCKETS];
	u32 now = tfw_core()->now / 1000, tag = 0;
	struct session *s;

	spin_lock(&bucket->lock);
	s = way_for(bucket, id);
	if (s->id == id && (!lifetime || s->born + DIV_ROUND_UP(lifetime, 1000) >= now)) {
		s->worth = now + HEAD_START;
		tag = s->tag;
	}
	spin_unlock(&bucket->lock);
	return tag;
}

static void remember(struct tfw_learned *table, const struct tfw_vhost *vhost,
		     struct tfw_str value, u32 tag)
{
	u64 id = id_of(table, vhost, value);
	struct bucket *bucket = &table->buckets[id % NR_BUCKETS];
	u32 now = tfw_core()->now / 1000;
	struct session *s;

	spin_lock(&bucket->lock);
	s = way_for(bucket, id);
	*s = (struct session){
		.id = id, .tag = tag, .born = now,
		.worth = s->id == id ? now + HEAD_START : now + 1,
	};
	spin_unlock(&bucket->lock);
}

/* The value of the first cookie called @wanted. Of a response's, the last counts. */
static struct tfw_str find_cookie(const struct tfw_msg *msg, enum tfw_field_id id,
				  struct tfw_str wanted)
{
	struct tfw_str list, name, value, found = {};
	const struct tfw_field *f;

	if (!(msg->present & BIT_ULL(id)))
		return found;
	tfw_for_each_field(f, msg) {
		if (f->id != id)
			continue;
		for (list = tfw_field_value(f); tfw_pair_next(&list, &name, &value);) {
			if (tfw_str_eq(name, wanted))
				found = value;
			if (id == TFW_FIELD_SET_COOKIE)
				break;
			if (found.len)
				return found;
		}
	}
	return found;
}

void tfw_recall_session(struct tfw_route *route, const struct tfw_msg *request)
{
	const struct tfw_vhost *vhost = route->location->vhost;
	struct tfw_str value = find_cookie(request, TFW_FIELD_COOKIE, vhost->sticky->name);
	const struct tfw_generation *gen = route->location->group->group->gen;

	if (!value.len)
		return;
	route->affinity = (struct tfw_affinity){
		.tag = recall(gen->upstreams.learned, vhost, value),
		.key = tfw_common_hash(value.data, value.len),
		.strict = !vhost->sticky->fails_over,
	};
}

void tfw_learn_session(const struct tfw_vhost *vhost, const struct tfw_choice *choice,
		       const struct tfw_member *member, const struct tfw_msg *request,
		       const struct tfw_msg *response)
{
	struct tfw_learned *table = member->group->gen->upstreams.learned;
	struct tfw_str name = vhost->sticky->name, value;

	value = find_cookie(response, TFW_FIELD_SET_COOKIE, name);
	/* A value that no origin has set takes no room: its key places it. */
	if (!value.len && choice->home && choice->home != member)
		value = find_cookie(request, TFW_FIELD_COOKIE, name);
	if (value.len)
		remember(table, vhost, value, member->server->tag);
}
