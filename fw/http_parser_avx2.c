// SPDX-License-Identifier: GPL-2.0
#include "fw/http_parser_machine.h"

int tfw_machine_avx2(struct tfw_parser *parser, struct tfw_msg *msg,
		     const struct tfw_syntax *syntax, const char **pos,
		     const char *end)
{
	return tfw_machine(parser, msg, syntax, pos, end);
}
