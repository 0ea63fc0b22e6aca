/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the module would do with one request. The proxy itself is run on it, between
 * a client and an origin that are played here, and tells of its decisions.
 *
 *   explain.c          the command line
 *   explain_request.c  that, or a file, into the bytes of a request
 *   explain_run.c      those through the proxy, into a story
 *   explain_text.c     the story for people; explain_json.c, for programs
 */
#ifndef TFW_CTL_EXPLAIN_H
#define TFW_CTL_EXPLAIN_H

#include "fw/conn.h"
#include "fw/proxy/rules/chain.h"

int tfw_ctl_explain(int argc, char **argv);

/* Bytes that grow. Like all here it lasts as long as the program, which ends without memory. */
struct tfw_ctl_bytes {
	char *data;			/* with a NUL behind */
	size_t len;
};

void tfw_ctl_append(struct tfw_ctl_bytes *bytes, const void *data, size_t len);
__printf(2, 3) void tfw_ctl_appendf(struct tfw_ctl_bytes *bytes, const char *fmt, ...);
/* @path may be "-". Returns 0 or 1, having said why. */
int tfw_ctl_append_file(struct tfw_ctl_bytes *bytes, const char *path);
/* Percent-encodes all but the bytes that @is_plain takes. */
void tfw_ctl_append_encoded(struct tfw_ctl_bytes *bytes, struct tfw_str text,
			    int (*is_plain)(int));
/* The bytes of the printable UTF-8 character that starts @text, or 0. */
u32 tfw_ctl_printable(struct tfw_str text);

struct tfw_ctl_question {
	struct tfw_ctl_bytes request;
	struct tfw_ctl_bytes response;	/* that the origin is to give */
	struct tfw_peer peer;
};

/* What options say of a request. */
struct tfw_ctl_draft {
	const char *method;		/* or NULL */
	struct tfw_ctl_bytes fields;	/* lines */
	struct tfw_ctl_bytes body;	/* with no data if there is none */
};

/* Both set the port unless it is set, and return NULL or what is wrong. */
const char *tfw_ctl_request_of_url(struct tfw_ctl_question *question, const char *url,
				   const struct tfw_ctl_draft *draft);
const char *tfw_ctl_request_of_text(struct tfw_ctl_question *question, struct tfw_str text);

/* The value of the first field @name among the @lines of a head, with no data if there is none. */
struct tfw_str tfw_ctl_field(const char *lines, const char *name);

struct tfw_ctl_refusal {
	const char *reason;
	struct tfw_place place;		/* with no file if no directive is the cause */
	struct tfw_str cause, value;
	u16 status;
	bool passes, drops, blocks;
};

struct tfw_ctl_finding {
	const char *class, *place;
	const char *key;		/* of @name in an exception; NULL in the path */
	struct tfw_str name, value;
	const char *exception;		/* the line that would let it by; NULL if one does */
};

struct tfw_ctl_story {
	const struct tfw_config *config;
	const struct tfw_rule **rules;
	const struct tfw_location *location;	/* NULL if it got to none */
	struct tfw_ctl_refusal *refusals;
	struct tfw_ctl_finding *findings;
	u32 nr_rules, nr_refusals, nr_findings;

	const struct tfw_sticky_conf *sticky;	/* whose cookie it lacks, or NULL */
	const char *cookie_fault;
	bool inspected;
	const char *body_fault;			/* or NULL */

	const struct tfw_cache_rule *cache_rule; /* or NULL */
	bool reached_cache;
	const char *bypassed, *not_stored;	/* why, or NULL */
	bool stored, lifetime_is_guessed;
	s64 lifetime;				/* seconds */

	const char *outcome;			/* one word */
	u16 status;				/* or 0 with no answer */
	const char *forwarded, *answer;		/* heads, or NULL */
};

/*
 * Takes over @config, and @spare, which is a second reading of it. Returns NULL, or
 * what is wrong with the question.
 */
const char *tfw_ctl_play(struct tfw_ctl_story *story, const struct tfw_ctl_question *question,
			 struct tfw_config *config, struct tfw_config *spare);

void tfw_ctl_tell_text(const struct tfw_ctl_story *story, bool with_heads);
void tfw_ctl_tell_json(const struct tfw_ctl_story *story);

#endif /* TFW_CTL_EXPLAIN_H */
