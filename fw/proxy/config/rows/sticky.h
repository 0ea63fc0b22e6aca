/* SPDX-License-Identifier: GPL-2.0 */
/* Rows of the table in directives.c. */
	{ "sticky", G | V },
	{ "cookie", STICKY },
	{ "cookie_options", STICKY },
	{ "learn", STICKY },
	{ "secret", STICKY },
	{ "sess_lifetime", STICKY },
	{ "sticky_sessions", STICKY },
	{ "js_challenge", STICKY },
