// SPDX-License-Identifier: GPL-2.0
/* Directives that place and size Tempesta FW's database files. */
#include "fw/proxy/config/value.h"
#include "lib/log.h"

int tfw_cfg_ignore(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	tfw_notice("%s: \"%s\" is ignored: this proxy keeps no database files",
		   tfw_cfg_where(r, &entry->place), entry->directive->name);
	return 0;
}

int tfw_cfg_ignore_size(struct tfw_cfg_reader *r,
			const struct tfw_cfg_entry *entry)
{
	u64 bytes;

	return tfw_cfg_size(r, entry->values, 0, U64_MAX, &bytes) ?:
	       tfw_cfg_ignore(r, entry);
}

int tfw_cfg_ignore_integer(struct tfw_cfg_reader *r,
			   const struct tfw_cfg_entry *entry)
{
	u64 n;

	return tfw_cfg_integer(r, entry->values, 0, U64_MAX, &n) ?:
	       tfw_cfg_ignore(r, entry);
}
