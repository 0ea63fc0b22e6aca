/* SPDX-License-Identifier: GPL-2.0 */
/* Rows of the table in directives.c. */
	{ "listen", G, "PORT|ADDR [proto=P] [proxy_protocol]", VALUES(1, 2),
	  .flag = "proxy_protocol",
	  .repeats = true, .attrs = WORDS("proto"), .read = tfw_cfg_listen },
	{ "trusted_proxies", G, "IP[/LEN]...", LIST(1), .read = tfw_cfg_trusted_proxies },
