/* SPDX-License-Identifier: GPL-2.0 */
/* The handlers of rows/blocking.h and of trusted_proxies. See reader.h for the context. */
#ifndef TFW_CONFIG_BLOCKING_H
#define TFW_CONFIG_BLOCKING_H

#include "fw/proxy/config/value.h"

int tfw_cfg_block_action(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_filter_mode(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_response_body(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_ip_block(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_never_block(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_trusted_proxies(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_finish_blocking(struct tfw_cfg_reader *r);

#endif /* TFW_CONFIG_BLOCKING_H */
