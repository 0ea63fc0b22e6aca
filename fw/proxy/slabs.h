/* SPDX-License-Identifier: GPL-2.0 */
/* The slab caches of the portable code, for whoever creates them. */
#ifndef TFW_SLABS_H
#define TFW_SLABS_H

#include "fw/http2.h"
#include "fw/proxy/cache.h"
#include "fw/proxy/txn.h"
#include "fw/proxy/waf/scan.h"

#define TFW_PROXY_SLABS							\
	&tfw_http1_slab, &tfw_http2_slab, &tfw_http2_stream_slab,	\
	&tfw_txn_slab, &tfw_fetch_slab, &tfw_fill_slab, &tfw_waf_slab

#endif /* TFW_SLABS_H */
