/* SPDX-License-Identifier: GPL-2.0 */
/* Why a request or a connection is refused: X(id, name, whether it is an attack). */
#ifndef TFW_REASONS_H
#define TFW_REASONS_H

#define TFW_REASONS(X)							\
	X(MALFORMED, "malformed", false)				\
	X(UNSUPPORTED, "unsupported", false)				\
	X(ALPHABET, "alphabet", false)					\
	X(POST_VALIDATE, "http_post_validate", false)			\
	X(DISGUISED, "disguised_path", false)				\
	X(NO_VHOST, "no_vhost", false)					\
	X(NO_RULE, "no_rule", false)					\
	X(PURGE, "cache_purge_acl", false)				\
	X(PROXY_PROTOCOL, "proxy_protocol", false)			\
	X(BLOCKED, "blocked", true)					\
	X(RULE, "rule", true)						\
	X(REQUEST_RATE, "request_rate", true)				\
	X(REQUEST_BURST, "request_burst", true)				\
	X(CONNECTION_RATE, "tcp_connection_rate", true)			\
	X(CONNECTION_BURST, "tcp_connection_burst", true)		\
	X(CONNECTIONS, "concurrent_tcp_connections", true)		\
	X(TLS_RATE, "tls_connection_rate", true)			\
	X(TLS_BURST, "tls_connection_burst", true)			\
	X(TLS_INCOMPLETE, "tls_incomplete_connection_rate", true)	\
	X(MISDIRECTED, "misdirected", false)				\
	X(HEADER_TIMEOUT, "client_header_timeout", true)		\
	X(BODY_TIMEOUT, "client_body_timeout", true)			\
	X(HEADER_CHUNKS, "http_header_chunk_cnt", true)			\
	X(BODY_CHUNKS, "http_body_chunk_cnt", true)			\
	X(FIELD_LEN, "http_hdr_len", true)				\
	X(FIELD_COUNT, "http_header_cnt", true)				\
	X(URI_LEN, "http_uri_len", true)				\
	X(BODY_LEN, "http_body_len", true)				\
	X(METHOD, "http_methods", true)					\
	X(HOST, "http_strict_host_checking", true)			\
	X(CT_REQUIRED, "http_ct_required", true)			\
	X(CT_VALS, "http_ct_vals", true)				\
	X(CT_EMPTY, "http_allow_empty_body_content_type", false)	\
	X(TRAILER_SPLIT, "http_trailer_split_allowed", true)		\
	X(METHOD_OVERRIDE, "http_method_override_allowed", true)	\
	X(RESP_CODE, "http_resp_code_block", true)			\
	X(COOKIE, "sticky", true)					\
	X(CHALLENGE, "js_challenge", false)				\
	X(WAF_SQL, "waf_sql", true)					\
	X(WAF_XSS, "waf_xss", true)					\
	X(WAF_SHELL, "waf_shell", true)					\
	X(WAF_PATH, "waf_path", true)					\
	X(WAF_HEADER, "waf_header", true)				\
	X(WAF_JNDI, "waf_jndi", true)					\
	X(WAF_TEMPLATE, "waf_template", true)				\
	X(WAF_BODY, "waf_body", false)

enum tfw_reason {
#define X(id, name, attack) TFW_REASON_##id,
	TFW_REASONS(X)
#undef X
	TFW_NR_REASONS
};

#endif /* TFW_REASONS_H */
