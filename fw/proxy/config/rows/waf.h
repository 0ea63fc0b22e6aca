/* SPDX-License-Identifier: GPL-2.0 */
/* Rows of the table in directives.c. */
	{ "waf", G | V | L, "on|log|off", VALUES(1, 1), .preset = "off", .read = tfw_cfg_waf },
	{ "waf_except", G | V | L, "CLASS... [param=NAME] [field=NAME] [cookie=NAME]", LIST(1),
	  .attrs = WORDS("param", "field", "cookie"), .repeats = true,
	  .read = tfw_cfg_waf_except },
	{ "waf_body_limit", G | V | L, "SIZE", .preset = "128K",
	  TFW_CFG_NUMBER(tfw_cfg_waf_body_limit, SZ_1K, 2 * SZ_1M) },
	{ "waf_body_oversize", G | V | L, "pass|refuse", .preset = "pass",
	  TFW_CFG_WAF_FAULT(TFW_WAF_OVERSIZE) },
	{ "waf_body_encoded", G | V | L, "pass|refuse", .preset = "refuse",
	  TFW_CFG_WAF_FAULT(TFW_WAF_ENCODED) },
	{ "waf_body_malformed", G | V | L, "pass|refuse", .preset = "pass",
	  TFW_CFG_WAF_FAULT(TFW_WAF_MALFORMED) },
