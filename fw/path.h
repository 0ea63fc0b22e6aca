/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A request's target as rules see it, so that no other spelling of a path gets
 * past them. Its strings point into the target or the arena. Runs on a core.
 */
#ifndef TFW_PATH_H
#define TFW_PATH_H

#include "fw/arena.h"
#include "lib/str.h"

struct tfw_target {
	/* Simplified as below, and then with its dot segments resolved. */
	struct tfw_str path;
	struct tfw_str query;	/* as sent, with its '?'; or empty */
	/*
	 * An origin might take it for another path: it has a '#', or what some
	 * servers take for a dot segment.
	 */
	bool ambiguous;
	/* And normalising has not taken that away, so rules may misjudge it. */
	bool disguised;
};

/* Copies the path only if it has to change. Returns 0 or -ENOMEM. */
int tfw_target_normalise(struct tfw_target *target, struct tfw_str sent,
			 struct tfw_arena *arena);

/*
 * Writes @path with its unreserved characters (RFC 3986, 2.3) decoded and its
 * repeated slashes merged. Returns the length, which is no greater.
 */
u32 tfw_path_simplify(char *out, struct tfw_str path);

#endif /* TFW_PATH_H */
