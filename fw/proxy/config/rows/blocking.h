/* SPDX-License-Identifier: GPL-2.0 */
/* Rows of the table in directives.c. */
	{ "response_body", G },
	{ "block_action", G },
	{ "ip_block", FRANG },
