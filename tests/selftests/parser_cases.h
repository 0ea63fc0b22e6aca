/* SPDX-License-Identifier: GPL-2.0 */
/* Heads and the verdict on each, for the self-tests and the unit tests. */
#ifndef TFW_PARSER_CASES_H
#define TFW_PARSER_CASES_H

#include "fw/http_parser.h"

struct head_case {
	enum tfw_parse_kind kind;
	int result;
	struct tfw_str text;
};

#define OK			TFW_PARSE_DONE
#define REQUEST(result, text)	{ TFW_PARSE_REQUEST, result, TFW_STR_INIT(text) }
#define RESPONSE(result, text)	{ TFW_PARSE_RESPONSE, result, TFW_STR_INIT(text) }
#define TRAILERS(result, text)	{ TFW_PARSE_TRAILERS, result, TFW_STR_INIT(text) }

#define LINE(result, line) \
	REQUEST(result, line "\r\nHost: www.example.com\r\n\r\n")
#define FIELDS(result, fields) \
	REQUEST(result, "POST / HTTP/1.1\r\nHost: a\r\n" fields "\r\n\r\n")
#define HOST(result, host) \
	REQUEST(result, "GET /index.html HTTP/1.1\r\nHost: " host "\r\n\r\n")
#define STATUS(result, line) \
	RESPONSE(result, line "\r\nContent-Length: 1024\r\n\r\n")

static const struct head_case head_cases[] = {
	LINE(OK, "GET / HTTP/1.1"),
	LINE(OK, "\r\nGET / HTTP/1.1"),
	LINE(OK, "\n\r\n\n\n\n\n\n\r\nPUT / HTTP/1.0"),
	LINE(OK, "M-SEARCH / HTTP/1.1"),
	LINE(OK, "get / HTTP/1.9"),
	LINE(OK, "GET /a?b=|^{}[]`\\&c=\xc3\xa9%zz HTTP/1.1"),
	LINE(OK, "GET http://b.example:8080/x?y HTTP/1.1"),
	LINE(OK, "GET HTTPS://[::1]?y HTTP/1.1"),
	LINE(OK, "OPTIONS * HTTP/1.1"),
	LINE(OK, "CONNECT b.example:443 HTTP/1.1"),
	LINE(-400, "\n\n\n\n\n\n\n\n\nGET / HTTP/1.1"),
	LINE(-400, "\rGET / HTTP/1.1"),
	LINE(-400, " GET / HTTP/1.1"),
	LINE(-400, " / HTTP/1.1"),
	LINE(-400, "G(T / HTTP/1.1"),
	LINE(-400, "GET\t/ HTTP/1.1"),
	LINE(-400, "GET  / HTTP/1.1"),
	LINE(-400, "GET  HTTP/1.1"),
	LINE(-400, "GET /  HTTP/1.1"),
	LINE(-400, "GET /a b HTTP/1.1"),
	LINE(-400, "GET /\0 HTTP/1.1"),
	LINE(-400, "GET /\x7f HTTP/1.1"),
	LINE(-400, "GET /<a> HTTP/1.1"),
	LINE(-400, "GET /"),
	LINE(-400, "GET / http/1.1"),
	LINE(-400, "GET / HTTP/1.1 "),
	LINE(-400, "GET / HTTP/1.10"),
	LINE(-400, "GET / HTTP/1.1\r"),
	LINE(-400, "GET / HTTP/1.1\r\n A: b"),
	LINE(-400, "GET * HTTP/1.1"),
	LINE(-400, "OPTIONS *a HTTP/1.1"),
	LINE(-400, "GET a.example:80 HTTP/1.1"),
	LINE(-400, "GET ftp://a/ HTTP/1.1"),
	LINE(-400, "GET http:// HTTP/1.1"),
	LINE(-400, "GET http:///a HTTP/1.1"),
	LINE(-400, "GET http://user@a/ HTTP/1.1"),
	LINE(-400, "GET http://a:1@b/ HTTP/1.1"),
	LINE(-400, "GET http://a\\b/ HTTP/1.1"),
	LINE(-400, "GET http://a#b/ HTTP/1.1"),
	LINE(-400, "CONNECT / HTTP/1.1"),
	LINE(-400, "CONNECT b.example HTTP/1.1"),
	LINE(-400, "CONNECT 443 HTTP/1.1"),
	LINE(-505, "GET / HTTP/0.9"),
	LINE(-505, "PRI * HTTP/2.0"),

	REQUEST(OK, "GET / HTTP/1.0\r\n\r\n"),
	REQUEST(OK, "GET / HTTP/1.1\nHost: a\nEmpty:\nBlank:\t\nA: b\t\n\n"),
	REQUEST(-400, "GET / HTTP/1.1\r\n\r\n"),
	REQUEST(-400, "GET http://a/ HTTP/1.1\r\n\r\n"),
	REQUEST(-400, "GET / HTTP/1.1\r\nHost: a\r\n\rX"),
	REQUEST(-400, "GET / HTTP/1.0\r\nHost: a\r\nHost: a\r\n\r\n"),
	REQUEST(-400, "PUT / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n"),

	HOST(OK, ""),
	HOST(OK, "my_service.example.:"),
	HOST(OK, "192.0.2.1:65535"),
	HOST(OK, "[2001:DB8::192.0.2.1]:80"),
	HOST(OK, "just-fills-the-vector.info:8080"),
	HOST(OK, "a-name-that-is-longer-than-a-vector.example:8080"),
	HOST(-400, "a-name-that-is-longer-than-a-vector.example/"),
	HOST(-400, "a b"),
	HOST(-400, "a,b"),
	HOST(-400, "a/b"),
	HOST(-400, "a@b"),
	HOST(-400, "%61"),
	HOST(-400, ":80"),
	HOST(-400, "a:65536"),
	HOST(-400, "a:4294967376"),
	HOST(-400, "a:80:80"),
	HOST(-400, "[::1"),
	HOST(-400, "[::1]a"),
	HOST(-400, "[::g]"),
	HOST(-400, "[]"),

	FIELDS(OK, "A:b\r\nEmpty:\r\nBlank: \t \r\nPadded: \t a \t b \t"),
	FIELDS(OK, "Name: caf\xc3\xa9 \xff"),
	FIELDS(OK, "!#$%&'*+-.^_`|~: token"),
	FIELDS(OK, "A-Name-That-Just-Fills-A-Vector!: a\r\nA-Name-That-Is-Longer-Than-A-Vector: b"),
	FIELDS(OK, "Connection: Keep-Alive\r\nA:  b\r\nC: d \r\nE: \r\nF: \tg"),
	FIELDS(OK, "Expect: something-else"),
	FIELDS(OK, "Connection: ,close , X-A,"),
	FIELDS(OK, "Connection: a,b,c,d,e,f,g,h,close\r\nConnection: i,j,k,l,m,n,o,p"),
	FIELDS(-400, "Connection: a,b,c,d,e,f,g,h,i\r\nConnection: j,k,l,m,n,o,p,q"),
	FIELDS(-400, "Connection: a b"),
	FIELDS(-400, "Connection: \"close\""),
	FIELDS(-400, "hOST: a"),
	FIELDS(-400, "A : b"),
	FIELDS(-400, "A\t: b"),
	FIELDS(-400, ": b"),
	FIELDS(-400, "A"),
	FIELDS(-400, "\x01: b"),
	FIELDS(-400, "\xc3\xa9: b"),
	FIELDS(-400, "A: b\r\n c"),
	FIELDS(-400, "A: b\r\n\tC: d"),
	FIELDS(-400, "A: b\r\n "),
	FIELDS(-400, "A: b\rC: d"),
	FIELDS(-400, "A: b\r"),
	FIELDS(-400, "A: b\0"),
	FIELDS(-400, "A: \x7f"),

	FIELDS(OK, "Content-Length: 9223372036854775807"),
	FIELDS(OK, "Content-Length: 000000000000000000000000005 "),
	FIELDS(OK, "Content-Length: 5\r\nContent-Length: 5"),
	FIELDS(-400, "Content-Length: 5\r\nContent-Length: 6"),
	FIELDS(-400, "Content-Length: 0\r\nContent-Length: 6"),
	FIELDS(-400, "Content-Length: 9223372036854775808"),
	FIELDS(-400, "Content-Length: 18446744073709551621"),
	FIELDS(-400, "Content-Length:"),
	FIELDS(-400, "Content-Length: +5"),
	FIELDS(-400, "Content-Length: -0"),
	FIELDS(-400, "Content-Length: 0x5"),
	FIELDS(-400, "Content-Length: 5 5"),
	FIELDS(-400, "Content-Length: 5, 6"),

	FIELDS(OK, "Transfer-Encoding: chunked"),
	FIELDS(OK, "TRANSFER-ENCODING:\tChunked "),
	FIELDS(-400, "Transfer-Encoding: chunked\r\nContent-Length: 0"),
	FIELDS(-400, "Content-Length: 5\r\nTransfer-Encoding: chunked"),
	FIELDS(-400, "Content-Length: 5\r\nTransfer-Encoding: gzip, chunked"),
	FIELDS(-400, "Transfer-Encoding: chunked, chunked"),
	FIELDS(-400, "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked"),
	FIELDS(-400, "Transfer-Encoding: chunked\r\nTransfer-Encoding:"),
	FIELDS(-400, "Transfer-Encoding: chunked, gzip"),
	FIELDS(-400, "Transfer-Encoding: chunked;a=b"),
	FIELDS(-400, "Transfer-Encoding: \"chunked\""),
	FIELDS(-400, "Transfer-Encoding: \vchunked"),
	FIELDS(-400, "Transfer-Encoding: identity"),
	FIELDS(-501, "Transfer-Encoding: gzip, chunked"),
	FIELDS(-501, "Transfer-Encoding: gzip\r\nTransfer-Encoding: chunked"),

	STATUS(OK, "HTTP/1.1 200 OK"),
	STATUS(OK, "HTTP/1.0 100"),
	STATUS(OK, "\r\nHTTP/1.1 599 "),
	STATUS(OK, "HTTP/1.1 404 Non trouv\xc3\xa9\t!"),
	STATUS(OK, "HTTP/1.1 200 OK\r\nHost: a b\r\nHost: c"),
	STATUS(-400, "HTTP/1.1 099 Low"),
	STATUS(-400, "HTTP/1.1 600 High"),
	STATUS(-400, "HTTP/1.1 20 Short"),
	STATUS(-400, "HTTP/1.1 2000"),
	STATUS(-400, "HTTP/1.1 200OK"),
	STATUS(-400, "HTTP/1.1  200 OK"),
	STATUS(-400, "HTTP/1.1 200 O\0K"),
	STATUS(-400, "HTTP/1.1 200 O\rK"),
	STATUS(-400, "ICY 200 OK"),
	STATUS(-400, "GET / HTTP/1.1"),
	STATUS(-400, "HTTP/1.1 200 OK\r\nA: b\r\n c"),
	STATUS(-400, "HTTP/1.1 200 OK\r\nContent-Length: 1"),
	STATUS(-400, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked"),
	STATUS(-505, "HTTP/2.0 200 OK"),
	RESPONSE(OK, "HTTP/1.1 204\n\n"),
	RESPONSE(OK, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"),
	RESPONSE(-400, "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\n\r\n"),
	RESPONSE(-501, "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip,chunked\r\n\r\n"),

	TRAILERS(OK, "\r\n"),
	TRAILERS(OK, "Checksum: 0123456789abcdef0123456789abcdef\r\n\r\n"),
	TRAILERS(OK, "Content-Length: x\r\nHost: a b\r\nTransfer-Encoding: y\r\n\r\n"),
	TRAILERS(-400, "\n"),
	TRAILERS(-400, "A: b\n\r\n"),
	TRAILERS(-400, "A: b\r\n\n"),
	TRAILERS(-400, "A: b\r\n c\r\n\r\n"),
	TRAILERS(-400, "GET / HTTP/1.1\r\n\r\n"),
};

#endif /* TFW_PARSER_CASES_H */
