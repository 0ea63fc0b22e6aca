// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/blocking.h"
#include "fw/proxy/config/edits.h"
#include "fw/proxy/config/limits.h"
#include "fw/proxy/config/origins.h"
#include "fw/proxy/config/rules.h"
#include "fw/proxy/config/sticky.h"
#include "fw/proxy/config/waf.h"

#define G	BIT(TFW_CFG_TOP)
#define S	BIT(TFW_CFG_GROUP)
#define V	BIT(TFW_CFG_VHOST)
#define L	BIT(TFW_CFG_LOCATION)
#define FRANG	BIT(TFW_CFG_FRANG)
#define STICKY	BIT(TFW_CFG_STICKY)
#define HEALTH	BIT(TFW_CFG_HEALTH)

#define WORDS(...)	((const char *const []){ __VA_ARGS__, NULL })
#define VALUES(lo, hi)	.min_values = lo, .max_values = hi
#define LIST(lo)	VALUES(lo, TFW_CFG_VALUES_MAX)
#define CONFIG(member)	TFW_CFG_MEMBER(config, member)
#define GROUP(member)	TFW_CFG_MEMBER(group_conf, member)
/* msecs_to_jiffies() takes anything above INT_MAX to mean never. */
#define TIMEOUT		TFW_CFG_TIME(0, 24 * TFW_CFG_DAY_MS)

const struct tfw_directive tfw_directives[] = {
	/* Clients */
#include "fw/proxy/config/rows/listen.h"
	{ "keepalive_timeout", G, TIMEOUT, .preset = "75s",
	  CONFIG(settings.keepalive_timeout) },
	{ "client_send_timeout", G, TIMEOUT, .preset = "60s",
	  CONFIG(settings.client_send_timeout) },
	{ "client_ws_timeout", G, TIMEOUT, .preset = "1h", CONFIG(tunnel_timeout) },
	{ "request_buffer", G, TFW_CFG_SIZE(0, SZ_1G), .preset = "1M",
	  CONFIG(request_buffer) },
	{ "response_buffer", G, TFW_CFG_SIZE(0, SZ_1G), .preset = "1M",
	  CONFIG(response_buffer) },
	{ "http_max_header_list_size", G, TFW_CFG_SIZE(0, TFW_CFG_HEAD_MAX),
	  .preset = "64K", CONFIG(settings.request.max_head) },

	/* HTTP/2 */
	{ "max_concurrent_streams", G, TFW_CFG_INTEGER(1, 65536), .preset = "100",
	  CONFIG(settings.max_concurrent_streams) },
	{ "ctrl_frame_rate_multiplier", G, TFW_CFG_INTEGER(1, 65536), .preset = "1",
	  CONFIG(settings.ctrl_multiplier) },
	{ "window_update_frame_rate_multiplier", G, TFW_CFG_INTEGER(1, 65536),
	  .preset = "1", CONFIG(settings.window_update_multiplier) },

#include "fw/proxy/config/rows/origins.h"
#include "fw/proxy/config/rows/rules.h"
#include "fw/proxy/config/rows/limits.h"
#include "fw/proxy/config/rows/blocking.h"
#include "fw/proxy/config/rows/edits.h"
#include "fw/proxy/config/rows/sticky.h"
#include "fw/proxy/config/rows/waf.h"
#include "fw/proxy/config/rows/watch.h"

	/* TLS */
	{ "tls_certificate", G | V, "FILE", VALUES(1, 1), .repeats = true,
	  .read = tfw_cfg_certificate },
	{ "tls_certificate_key", G | V, "FILE", VALUES(1, 1), .repeats = true,
	  .read = tfw_cfg_certificate_key },
	{ "tls_match_any_server_name", G | V, TFW_CFG_BOOL, CONFIG(tls.matches_any) },
	{ "tls_tickets", G | V, "[BOOL] [secret=TEXT] [lifetime=TIME]", VALUES(0, 1),
	  .attrs = WORDS("secret", "lifetime"), .read = tfw_cfg_tickets },
	{ "tls_handshake_timeout", G, TFW_CFG_TIME(100, 10 * 60 * 1000), .preset = "10s",
	  CONFIG(tls.handshake_timeout) },

	/* Cache */
	{ "cache", G, "0|1|2", VALUES(1, 1), .preset = "2", .read = tfw_cfg_cache },
	{ "cache_size", G, TFW_CFG_SIZE(SZ_16M, 128ULL * SZ_1G), .preset = "256M",
	  CONFIG(cache.size) },
	{ "cache_max_object_size", G, TFW_CFG_SIZE(1, SZ_1G), .preset = "32M",
	  CONFIG(cache.max_object) },
	{ "cache_lock_timeout", G, TIMEOUT, .preset = "5s", CONFIG(cache.lock_timeout) },
	{ "cache_methods", G, "METHOD...", LIST(1), .read = tfw_cfg_cache_methods },
	{ "cache_ttl", G, TFW_CFG_TIME(0, 1000ULL * INT_MAX), CONFIG(cache.ttl) },
	{ "cache_purge", G, "[invalidate|immediate]", VALUES(0, 1),
	  .read = tfw_cfg_cache_purge },
	{ "cache_purge_acl", G, "IP[/LEN]...", LIST(1),
	  .read = tfw_cfg_cache_purge_acl },
	{ "cache_control_ignore", G | V | L, "DIRECTIVE...", LIST(1),
	  .repeats = true, .read = tfw_cfg_cache_control_ignore },
	{ "cache_resp_hdr_del", G | V | L, "NAME...", LIST(1), .repeats = true,
	  .read = tfw_cfg_cache_resp_hdr_del },
	{ "cache_key_ignore_query", G | V | L, "NAME...", LIST(1),
	  .repeats = true, .read = tfw_cfg_cache_key_ignore_query },
	{ "cache_use_stale", G | V | L, "STATUS...", LIST(1),
	  .read = tfw_cfg_cache_use_stale },
	{ "cache_with_cookies", G | V | L, "[BOOL]", VALUES(0, 1),
	  .read = tfw_cfg_cache_with_cookies },

	/* Ignored */
	{ "cache_db", G, "PATH", VALUES(1, 1), .read = tfw_cfg_ignore },
	{ "client_db", G, "PATH", VALUES(1, 1), .read = tfw_cfg_ignore },
	{ "filter_db", G, "PATH", VALUES(1, 1), .read = tfw_cfg_ignore },
	{ "sessions_db", G, "PATH", VALUES(1, 1), .read = tfw_cfg_ignore },
	{ "client_tbl_size", G, "SIZE", VALUES(1, 1), .read = tfw_cfg_ignore_size },
	{ "filter_tbl_size", G, "SIZE", VALUES(1, 1), .read = tfw_cfg_ignore_size },
	{ "sessions_tbl_size", G, "SIZE", VALUES(1, 1), .read = tfw_cfg_ignore_size },
	{ "client_lru_size", G, "N", VALUES(1, 1), .read = tfw_cfg_ignore_integer },

	/* Not supported: clients */
	{ "client_mem", G },

	/* Not supported: fingerprints */
	{ "tft", G },
	{ "tfh", G },
	{ "ja5t", G },
	{ "ja5h", G },

	/* Not supported: logs */
	{ "mmap_log_buffer_size", G },

	{}
};

static_assert(ARRAY_SIZE(tfw_directives) <= TFW_DIRECTIVES_MAX);
