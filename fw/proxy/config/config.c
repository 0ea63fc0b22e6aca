// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/blocking.h"
#include "fw/proxy/config/edits.h"
#include "fw/proxy/config/limits.h"
#include "fw/proxy/config/origins.h"
#include "fw/proxy/config/rules.h"
#include "fw/proxy/config/sticky.h"
#include "fw/proxy/config/waf.h"

static struct tfw_config *new_config(void)
{
	struct tfw_config *config = kvzalloc(sizeof(*config), GFP_KERNEL);

	if (!config)
		return NULL;
	INIT_LIST_HEAD(&config->listens);
	INIT_LIST_HEAD(&config->groups);
	config->cache.ttl = TFW_NO_TTL;
	tfw_syntax_init_request(&config->settings.request);
	tfw_syntax_init_response(&config->settings.response);
	return config;
}

/* In the dialect 0 is no limit, but everything has one. */
static int finish_head_limit(struct tfw_config *config)
{
	if (!config->settings.request.max_head)
		config->settings.request.max_head = TFW_CFG_HEAD_MAX;
	return 0;
}

static int read_config(struct tfw_cfg_reader *r, const char *path)
{
	r->config = new_config();
	if (!r->config)
		return -ENOMEM;
	r->directives = tfw_directives;
	r->block = r->blocks;
	r->blocks->objects[TFW_CFG_OBJECT_config] = r->config;

	return tfw_cfg_start_origins(r) ?:
	       tfw_cfg_start_vhosts(r) ?:
	       tfw_cfg_read(r, path) ?:
	       finish_head_limit(r->config) ?:
	       tfw_cfg_finish_origins(r) ?:
	       tfw_cfg_finish_vhosts(r) ?:
	       tfw_cfg_finish_balancing(r) ?:
	       tfw_cfg_finish_cache(r) ?:
	       tfw_cfg_finish_rules(r) ?:
	       tfw_cfg_finish_limits(r) ?:
	       tfw_cfg_finish_blocking(r) ?:
	       tfw_cfg_finish_edits(r) ?:
	       tfw_cfg_finish_sticky(r) ?:
	       tfw_cfg_finish_waf(r) ?:
	       tfw_cfg_finish_tls(r) ?:
	       tfw_cfg_finish_listens(r);
}

int tfw_config_read(const char *path, struct tfw_config **config,
		    struct tfw_config_error *error)
{
	struct tfw_cfg_reader *r = kvzalloc(sizeof(*r), GFP_KERNEL);
	struct tfw_place whole_file = { .file = path };
	int err;

	*config = NULL;
	if (!r) {
		tfw_cfg_report_no_memory(error, &whole_file);
		return -ENOMEM;
	}
	r->error = error;
	r->token.place = whole_file;
	err = read_config(r, path);
	if (err == -ENOMEM)
		tfw_cfg_report_no_memory(error, &r->token.place);
	if (err)
		tfw_config_free(r->config);
	else
		*config = r->config;
	tfw_region_free(&r->scratch);
	kvfree(r);
	return err;
}

void tfw_config_free(struct tfw_config *config)
{
	if (!config)
		return;
	tfw_cfg_free_sticky(config);
	tfw_region_free(&config->memory);
	kvfree(config);
}
