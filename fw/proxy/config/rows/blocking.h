/* SPDX-License-Identifier: GPL-2.0 */
/* Rows of the table in directives.c. */
	{ "block_action", G, "error|attack reply|drop [nolog]", VALUES(2, 3),
	  .repeats = true, .read = tfw_cfg_block_action },
	{ "filter_mode", G, "enforce|log", VALUES(1, 1), .preset = "enforce",
	  .read = tfw_cfg_filter_mode },
	{ "response_body", G, "STATUS FILE", VALUES(2, 2), .repeats = true,
	  .read = tfw_cfg_response_body },
	{ "ip_block", FRANG, "TIME|forever|off", VALUES(0, 1), .read = tfw_cfg_ip_block },
	{ "never_block", G, "IP[/LEN]...", LIST(1), .read = tfw_cfg_never_block },
