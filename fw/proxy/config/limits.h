/* SPDX-License-Identifier: GPL-2.0 */
/* The handlers of rows/limits.h. See reader.h for the context. */
#ifndef TFW_CONFIG_LIMITS_H
#define TFW_CONFIG_LIMITS_H

#include "fw/proxy/config/value.h"

#define TFW_CFG_FIELDS_MAX	512
#define TFW_CFG_FIELD_LEN_MAX	SZ_128K
#define TFW_CFG_TYPES_MAX	256

/* A level has just opened, and the outer one is as the lines above left it. */
int tfw_cfg_open_limits(struct tfw_cfg_reader *r);
int tfw_cfg_finish_limits(struct tfw_cfg_reader *r);

/*
 * These store a struct tfw_limit where the row says: in the configuration, or
 * with TFW_CFG_LOCAL() in the current level's limits.
 */
int tfw_cfg_limit_count(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_limit_size(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_limit_if(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_limit_unless(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);

#define TFW_CFG_LOCAL(member)						\
	.object = TFW_CFG_OBJECT_cfg_level,				\
	.offset = offsetof(struct tfw_local_limits, member)

int tfw_cfg_frang(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_whitelist_mark(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_client_timeout(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_request_rate(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_request_burst(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_connection_rate(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_connection_burst(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_connections(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_handshake_rate(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_handshake_burst(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_unfinished_rate(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_http_methods(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_http_ct_vals(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_resp_code_block(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);

#endif /* TFW_CONFIG_LIMITS_H */
