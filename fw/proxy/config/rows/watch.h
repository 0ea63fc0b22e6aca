/* SPDX-License-Identifier: GPL-2.0 */
/* Rows of the table in directives.c. */
	{ "access_log", G, "off|dmesg|journal|PATH [format=F]", VALUES(0, 2), .repeats = true,
	  .attrs = WORDS("format"), .unsupported = WORDS("logger_config"),
	  .read = tfw_cfg_access_log },
	{ "metrics_listen", G, "PORT|ADDR", VALUES(1, 1), .read = tfw_cfg_metrics_listen },
