/* SPDX-License-Identifier: GPL-2.0 */
/* Rows of the table in directives.c. */
	{ "listen", G, "PORT|ADDR [proto=P]", VALUES(1, 1), .repeats = true,
	  .attrs = WORDS("proto"), .unsupported = WORDS("proxy_protocol"),
	  .read = tfw_cfg_listen },
	{ "trusted_proxies", G },
