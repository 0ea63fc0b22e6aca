/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kinds of value that directives take. Each function reports what is wrong
 * with a token that it can't read. See reader.h for the context.
 */
#ifndef TFW_CONFIG_VALUE_H
#define TFW_CONFIG_VALUE_H

#include "fw/proxy/config/reader.h"

#define TFW_CFG_DAY_MS		(24 * 60 * 60 * 1000ULL)
#define TFW_CFG_HEAD_MAX	SZ_256K
#define TFW_CFG_DEFAULT_PORT	80

int tfw_cfg_integer(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		    u64 min, u64 max, u64 *n);
/* Leaves @n as it is if @entry has no attribute @key. */
int tfw_cfg_attr_integer(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
			 const char *key, u32 min, u32 max, u32 *n);
int tfw_cfg_size(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		 u64 min, u64 max, u64 *bytes);
int tfw_cfg_time(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		 u64 min, u64 max, u64 *ms);
int tfw_cfg_bool(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		 bool *on);
int tfw_cfg_addr(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		 struct tfw_addr *addr);
/* A port alone, which means 0.0.0.0, or an address. */
int tfw_cfg_port_or_addr(struct tfw_cfg_reader *r,
			 const struct tfw_cfg_token *token, struct tfw_addr *addr);
/* All the values of @entry, each an IP[/LEN]. */
int tfw_cfg_addr_set(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
		     struct tfw_addr_set *set);
/* Whether @text is a status, "404", or a class, "4*". Reports nothing. */
bool tfw_cfg_is_status(struct tfw_str text, u32 *first, u32 *last);

/* pattern.c */
int tfw_cfg_pattern(struct tfw_cfg_reader *r, const struct tfw_cfg_token *op,
		    const struct tfw_cfg_token *string,
		    struct tfw_pattern *pattern);
/* Copies @text into the configuration, in lower case. */
int tfw_cfg_keep_lower(struct tfw_cfg_reader *r, struct tfw_str text,
		       struct tfw_str *kept);

/* Handlers that store an entry's value in the member that its row names. */
int tfw_cfg_set_integer(struct tfw_cfg_reader *r,
			const struct tfw_cfg_entry *entry);
int tfw_cfg_set_size(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_set_time(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_set_bool(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);

/* The parts of a row for those handlers. @type is a struct without its tfw_. */
#define TFW_CFG_MEMBER(type, member)					\
	.object = TFW_CFG_OBJECT_##type,				\
	.offset = offsetof(struct tfw_##type, member),			\
	.width = sizeof(((struct tfw_##type *)0)->member)
#define TFW_CFG_NUMBER(handler, low, high)				\
	.read = handler, .min_values = 1, .max_values = 1,		\
	.min = low, .max = high
#define TFW_CFG_INTEGER(low, high)					\
	.syntax = "N", TFW_CFG_NUMBER(tfw_cfg_set_integer, low, high)
#define TFW_CFG_SIZE(low, high)						\
	.syntax = "SIZE", TFW_CFG_NUMBER(tfw_cfg_set_size, low, high)
#define TFW_CFG_TIME(low, high)						\
	.syntax = "TIME", TFW_CFG_NUMBER(tfw_cfg_set_time, low, high)
#define TFW_CFG_BOOL							\
	.syntax = "[BOOL]", .read = tfw_cfg_set_bool, .max_values = 1

#endif /* TFW_CONFIG_VALUE_H */
