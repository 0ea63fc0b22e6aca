// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/generation.h"
#include "fw/proxy/upstream/health.h"
#include "fw/proxy/upstream/sched.h"

/* 2^32 over the golden ratio. Steps of that share spread most evenly. */
#define GOLDEN		0x9e3779b9ULL
#define DYNAMIC_TURNS	BIT(30)
#define WEIGH_MS	250
/* Times below the clock's tick say little. In 16ths of a millisecond. */
#define LEAST_COST	(4 * 16)
/* The slowest server keeps this fraction of the fastest's share, to be measured by. */
#define MAX_RATIO	100
#define MAX_SKIPS	16

/* Of a server, from the most to the least that is asked. */
enum want {
	FREE,		/* up, and with a connection to spare */
	QUEUE,		/* up, and with room in its queue */
	ANY,		/* not ruled out by its check or a reload */
};

static u32 common_divisor(u32 a, u32 b)
{
	while (b) {
		a %= b;
		swap(a, b);
	}
	return a;
}

static u32 speed_of(const struct tfw_member *member, u32 least)
{
	return max(U32_MAX / 2 / (READ_ONCE(member->server->cost) + LEAST_COST), least);
}

/* Cores that read the ends meanwhile get some member all the same. */
static noinline void weigh(struct tfw_group *group)
{
	u32 i, nr = group->conf->nr_servers, least = 1;
	u64 sum = 0, so_far = 0;

	for (i = 0; i < nr; i++)
		least = max(least, speed_of(&group->members[i], 0) / MAX_RATIO);
	for (i = 0; i < nr; i++)
		sum += speed_of(&group->members[i], least);
	for (i = 0; i < nr; i++) {
		so_far = min(so_far + speed_of(&group->members[i], least), sum);
		WRITE_ONCE(group->ends[i], (so_far << 20) / sum * (DYNAMIC_TURNS >> 20));
	}
}

void tfw_sched_init(struct tfw_group *group)
{
	u32 i, nr = group->conf->nr_servers, unit = 0;

	for (i = 0; i < nr; i++)
		unit = common_divisor(unit, group->members[i].conf.weight);
	for (i = 0; i < nr; i++) {
		group->total += group->members[i].conf.weight / unit;
		group->ends[i] = group->total;
	}
	group->weighted = group->total > nr;
	group->stride = 1;
	if (group->conf->sched == TFW_SCHED_DYNAMIC)
		group->total = DYNAMIC_TURNS;
	/* With no divisor in common, a round takes every turn once. */
	if (group->total > nr)
		group->stride = GOLDEN * group->total >> 32;
	while (common_divisor(group->stride, group->total) > 1)
		group->stride++;
	for (i = 0; i < tfw_nr_cores; i++)
		group->cores[i].turn = (u64)i * group->stride % group->total;
}

static u64 bit_of(const struct tfw_member *member)
{
	return BIT_ULL((member - member->group->members) % 64);
}

void tfw_choice_exclude(struct tfw_choice *choice, const struct tfw_member *member)
{
	choice->tried[member->group != choice->groups[0]] |= bit_of(member);
}

static bool has_room(const struct tfw_member *member, struct tfw_choice *choice,
		     enum want want)
{
	u64 load = atomic_long_read(&member->server->load);

	if (want == FREE)
		return load < member->conf.max_conns;
	if (load < member->conf.max_conns + tfw_queue_limit(member))
		return true;
	choice->full = true;
	return false;
}

static __always_inline bool fits(struct tfw_member *member, struct tfw_choice *choice,
				 enum want want)
{
	const struct tfw_server *server = member->server;
	u8 health = READ_ONCE(server->health);

	if (choice->tried[member->group != choice->groups[0]] & bit_of(member))
		return false;
	/* To a request from before its removal, it is the last resort. */
	if (unlikely(READ_ONCE(server->removed)) &&
	    (tfw_core()->now >= READ_ONCE(server->closes_at) ||
	     (want != ANY && member != choice->home)))
		return false;
	if (unlikely(health != TFW_HEALTH_UP) &&
	    (want == ANY ? health == TFW_HEALTH_SUSPENDED :
			   !tfw_health_is_due(member, choice->repeatable)))
		return false;
	return likely(!member->conf.max_conns) || has_room(member, choice, want);
}

static u32 next_turn(struct tfw_group *group)
{
	u32 *turn = &group->cores[tfw_core()->id].turn;
	u32 low = 0, high = group->conf->nr_servers - 1;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (*turn < READ_ONCE(group->ends[middle]))
			high = middle;
		else
			low = middle + 1;
	}
	*turn += group->stride;
	if (*turn >= group->total)
		*turn -= group->total;
	return low;
}

/* A turn that can't be taken is skipped, which keeps the others in proportion. */
static struct tfw_member *by_turn(struct tfw_group *group, struct tfw_choice *choice,
				  enum want want)
{
	u32 nr = group->conf->nr_servers, i, n;
	u64 now = tfw_core()->now;

	if (unlikely(group->conf->sched == TFW_SCHED_DYNAMIC) &&
	    now >= READ_ONCE(group->weigh_at)) {
		WRITE_ONCE(group->weigh_at, now + WEIGH_MS);
		weigh(group);
	}
	for (n = min_t(u32, group->total, MAX_SKIPS), i = 0; n; n--) {
		i = next_turn(group);
		if (likely(fits(&group->members[i], choice, want)))
			return &group->members[i];
	}
	for (n = 1; n < nr; n++)
		if (fits(&group->members[(i + n) % nr], choice, want))
			return &group->members[(i + n) % nr];
	return NULL;
}

/* Equals take turns. */
static struct tfw_member *by_load(struct tfw_group *group, struct tfw_choice *choice,
				  enum want want)
{
	u32 nr = group->conf->nr_servers, first = next_turn(group), n;
	struct tfw_member *best = NULL;
	u64 least = 0;

	for (n = 0; n < nr; n++) {
		struct tfw_member *member = &group->members[(first + n) % nr];
		u64 load = atomic_long_read(&member->server->load);

		if (fits(member, choice, want) &&
		    (!best || load * best->conf.weight < least * member->conf.weight)) {
			best = member;
			least = load;
		}
	}
	return best;
}

static u32 draw(u32 key, u32 tag)
{
	u64 x = ((u64)key << 32 | tag) * 0x9e3779b97f4a7c15ULL;

	x = (x ^ x >> 32) * 0xd6e8feb86659fd93ULL;
	return (x ^ x >> 32) * 0xd6e8feb86659fd93ULL >> 32;
}

/* -log2(@x / 2^32), with 20 bits behind the point. Each squaring gives one. */
static u64 negative_log(u32 x)
{
	u32 shift = __builtin_clz(x | 1), fraction = 0, i;
	u64 y = (x | 1) << shift;

	for (i = 0; i < 20; i++) {
		y = y * y >> 31;
		fraction = fraction << 1 | y >> 32;
		y >>= y >> 32;
	}
	return ((shift + 1ULL) << 20) - fraction;
}

/*
 * Rendezvous hashing: each server draws a lot for the key, and the lowest wins.
 * So a server that comes or goes changes only the keys that it wins.
 */
static struct tfw_member *by_key(struct tfw_group *group, struct tfw_choice *choice,
				 enum want want, u32 key)
{
	struct tfw_member *member, *best = NULL;
	u64 lowest = U64_MAX;

	for (member = group->members; member < group->members + group->conf->nr_servers;
	     member++) {
		u32 x = draw(key, member->server->tag);
		u64 lot = group->weighted ? (negative_log(x) << 8) / member->conf.weight : ~x;

		if (lot < lowest && fits(member, choice, want)) {
			best = member;
			lowest = lot;
		}
	}
	return best;
}

static struct tfw_member *pick(struct tfw_group *group, struct tfw_choice *choice,
			       enum want want)
{
	u8 sched = group->conf->sched;

	/* A key waits for its own server. */
	if (unlikely(choice->session_key || sched == TFW_SCHED_HASH))
		return want == FREE ? NULL :
		       by_key(group, choice, want, choice->session_key ?: choice->target_key);
	if (unlikely(sched == TFW_SCHED_LEAST_CONN || want == QUEUE))
		return by_load(group, choice, want);
	return by_turn(group, choice, want);
}

struct tfw_member *tfw_choose(struct tfw_choice *choice)
{
	struct tfw_group *group = choice->groups[0], *backup = choice->groups[1];
	struct tfw_member *member;

	choice->full = false;
	if (unlikely(choice->home)) {
		if (fits(choice->home, choice, choice->strict ? ANY : QUEUE))
			return choice->home;
		if (choice->strict)
			return NULL;
	}
	member = pick(group, choice, FREE) ?: pick(group, choice, QUEUE);
	if (unlikely(!member) && backup)
		member = pick(backup, choice, FREE) ?: pick(backup, choice, QUEUE);
	if (likely(member) || choice->full)
		return member;
	return pick(group, choice, ANY) ?: backup ? pick(backup, choice, ANY) : NULL;
}

static struct tfw_member *find_home(const struct tfw_group *group, u32 tag)
{
	struct tfw_member *member;

	if (!group)
		return NULL;
	tfw_for_each_member(member, group)
		if (member->server->tag == tag &&
		    tfw_core()->now < READ_ONCE(member->server->closes_at))
			return member;
	return NULL;
}

static bool hashes(const struct tfw_group *group)
{
	return group && group->conf->sched == TFW_SCHED_HASH;
}

void tfw_choice_init(struct tfw_choice *choice, const struct tfw_route *route,
		     const struct tfw_msg *request)
{
	const struct tfw_location *location = route->location;
	struct tfw_str vhost = location->vhost->name;

	*choice = (struct tfw_choice){
		.groups = { location->group->group,
			    location->backup ? location->backup->group : NULL },
		.session_key = route->affinity.key,
		.repeatable = !route->once && tfw_msg_idempotent(request),
	};
	if (unlikely(route->affinity.tag)) {
		choice->home = find_home(choice->groups[0], route->affinity.tag) ?:
			       find_home(choice->groups[1], route->affinity.tag);
		choice->strict = route->affinity.strict;
	}
	if (unlikely(hashes(choice->groups[0]) || hashes(choice->groups[1])))
		choice->target_key = tfw_common_hash(vhost.data, vhost.len) +
				     tfw_common_hash(request->target.data, request->target.len);
}

bool tfw_session_moves(const struct tfw_choice *choice, u32 tag,
		       const struct tfw_member *member)
{
	const struct tfw_member *elsewhere;

	if (member->server->tag == tag)
		return false;
	if (choice->home)
		return true;
	/* A session keeps the server that it has in another location's group. */
	elsewhere = tfw_dict_find(&member->group->gen->upstreams.tags,
				  tfw_str((const char *)&tag, sizeof(tag)));
	return !elsewhere || tfw_core()->now >= READ_ONCE(elsewhere->server->closes_at);
}
