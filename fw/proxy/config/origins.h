/* SPDX-License-Identifier: GPL-2.0 */
/* The handlers of rows/origins.h. See reader.h for the context. */
#ifndef TFW_CONFIG_ORIGINS_H
#define TFW_CONFIG_ORIGINS_H

#include "fw/proxy/config/value.h"

/* The open srv_group, or what the top level says of origins. */
static inline struct tfw_group_conf *tfw_cfg_this_group(const struct tfw_cfg_reader *r)
{
	return r->block->objects[TFW_CFG_OBJECT_group_conf];
}

/* origins.c */
int tfw_cfg_start_origins(struct tfw_cfg_reader *r);
int tfw_cfg_server(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_group(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_close_group(struct tfw_cfg_reader *r);
struct tfw_group_conf *tfw_cfg_find_group(const struct tfw_cfg_reader *r,
					  struct tfw_str name);
int tfw_cfg_finish_origins(struct tfw_cfg_reader *r);

/* balancing.c */
int tfw_cfg_sched(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_nonidempotent(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_finish_balancing(struct tfw_cfg_reader *r);

/* health.c */
int tfw_cfg_health_check(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_close_health_check(struct tfw_cfg_reader *r);
int tfw_cfg_request(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_request_url(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_resp_code(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_resp_crc32(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_check_interval(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_health(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_failover(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_health_stat(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_health_stat_server(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_apm_stats(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);

#endif /* TFW_CONFIG_ORIGINS_H */
