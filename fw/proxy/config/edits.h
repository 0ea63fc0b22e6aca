/* SPDX-License-Identifier: GPL-2.0 */
/* The handlers of rows/edits.h. See reader.h for the context. */
#ifndef TFW_CONFIG_EDITS_H
#define TFW_CONFIG_EDITS_H

#include "fw/proxy/config/value.h"

/* edits.c */
int tfw_cfg_hdr_edit(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_hdr_via(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_post_validate(struct tfw_cfg_reader *r,
			  const struct tfw_cfg_entry *entry);
int tfw_cfg_replace_prefix(struct tfw_cfg_reader *r,
			   const struct tfw_cfg_entry *entry);
/* Checks that @name can name a field, and finds its id. */
int tfw_cfg_field_name(struct tfw_cfg_reader *r, const struct tfw_cfg_token *name,
		       enum tfw_field_id *id);
int tfw_cfg_finish_edits(struct tfw_cfg_reader *r);

/* alphabets.c */
int tfw_cfg_brange(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry);
int tfw_cfg_field_brange(struct tfw_cfg_reader *r,
			 const struct tfw_cfg_entry *entry);
int tfw_cfg_referer_brange(struct tfw_cfg_reader *r,
			   const struct tfw_cfg_entry *entry);
int tfw_cfg_finish_alphabets(struct tfw_cfg_reader *r);

#endif /* TFW_CONFIG_EDITS_H */
