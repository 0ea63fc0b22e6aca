/* SPDX-License-Identifier: GPL-2.0 */
/* The handlers of rows/sticky.h. See reader.h for the context. */
#ifndef TFW_CONFIG_STICKY_H
#define TFW_CONFIG_STICKY_H

#include "fw/proxy/config/value.h"

int tfw_cfg_sticky(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_close_sticky(struct tfw_cfg_reader *r);
int tfw_cfg_cookie(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_cookie_options(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_learn(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_sticky_sessions(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_secret(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_sess_lifetime(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_js_challenge(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);

/* A level has just opened, and the outer one is as the lines above left it. */
int tfw_cfg_open_sticky(struct tfw_cfg_reader *r);
int tfw_cfg_finish_sticky(struct tfw_cfg_reader *r);
void tfw_cfg_free_sticky(struct tfw_config *config);

#endif /* TFW_CONFIG_STICKY_H */
