/* SPDX-License-Identifier: GPL-2.0 */
/* The handlers of rows/waf.h. See reader.h for the context. */
#ifndef TFW_CONFIG_WAF_H
#define TFW_CONFIG_WAF_H

#include "fw/proxy/config/value.h"

int tfw_cfg_waf(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_waf_except(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_waf_body_limit(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_waf_fault(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_finish_waf(struct tfw_cfg_reader *r);

#define TFW_CFG_WAF_FAULT(fault)	TFW_CFG_NUMBER(tfw_cfg_waf_fault, fault, fault)

#endif /* TFW_CONFIG_WAF_H */
