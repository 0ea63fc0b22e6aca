/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The HTTP/2 codec (RFC 9113), towards clients. Everything here runs on the core
 * that owns the connection.
 */
#ifndef TFW_HTTP2_H
#define TFW_HTTP2_H

#include "fw/stream.h"

#define TFW_HTTP2_PREFACE	"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
#define TFW_HTTP2_PREFACE_LEN	24U

extern struct tfw_slab tfw_http2_slab, tfw_http2_stream_slab;

/* Becomes the codec of a client's connection. Returns 0 or -ENOMEM. */
int tfw_http2_accept(struct tfw_conn *conn);

#endif /* TFW_HTTP2_H */
