// SPDX-License-Identifier: GPL-2.0
/* The code under test, since kbuild won't link one object into two modules. */
#include "fw/field.c"
#include "fw/http_parser.c"
#include "fw/msg.c"
#include "fw/str.c"
#include "fw/syntax.c"
#include "fw/uri.c"

/* There are no cores here, so an arena has only the space that it is lent. */
void *tfw_arena_grow(struct tfw_arena *arena, size_t size)
{
	return NULL;
}
