// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <getopt.h>

#include "lib/log.h"
#include "lib/text.h"
#include "tools/tempestactl/check.h"
#include "tools/tempestactl/cli.h"
#include "tools/tempestactl/explain.h"

#define USUAL_CLIENT	"198.51.100.7"
#define USUAL_ANSWER	"Cache-Control: max-age=60"

static const char help[] =
	"Usage: tempestactl explain [OPTION...] URL\n"
	"       tempestactl explain [OPTION...] -f FILE\n"
	"\n"
	"Tells which rules, vhost, limits, WAF verdict and cache policy a request would\n"
	"meet. The module's own code is run on it here, as a new client's first request\n"
	"over HTTP/1.1, after any TLS handshake. Nothing is sent, and root is not needed.\n"
	"\n"
	"  -c, --config FILE       The configuration (" TFW_CTL_CONFIG ")\n"
	"  -f, --file FILE         A raw request in place of a URL; - is standard input\n"
	"      --json              Write JSON\n"
	"  -v, --verbose           Also show the heads that the origin and the client get\n"
	"  -h, --help              Show this\n"
	"The request, as with curl:\n"
	"  -X, --request METHOD    -I, --head            -H, --header 'NAME: VALUE'\n"
	"  -A, --user-agent TEXT   -e, --referer URL     -b, --cookie NAME=VALUE\n"
	"  -d, --data TEXT|@FILE   --data-raw TEXT       --data-binary TEXT|@FILE\n"
	"      --data-urlencode [NAME=]TEXT\n"
	"Its connection:\n"
	"      --client IP         The client's address (" USUAL_CLIENT ")\n"
	"      --port N            The listener's port (that of the URL or of Host)\n"
	"      --https             It comes over TLS, as an https URL says too\n"
	"      --mark N            Its packets' netfilter mark\n"
	"What the origin is taken to answer, for the cache:\n"
	"      --status N          (200)\n"
	"  -R, --response-header 'NAME: VALUE'   (" USUAL_ANSWER ")\n"
	"\n"
	"Exits with 0 whatever the verdict, 1 if it cannot give one, and 2 for bad usage.\n"
	"\n"
	"  tempestactl explain -d 'q=shoes' https://www.example.org/search\n";

enum { JSON = 256, RAW, BINARY, URLENCODE, CLIENT, PORT, HTTPS, MARK, STATUS };

static const struct option options[] = {
	{ "config", required_argument, NULL, 'c' },
	{ "file", required_argument, NULL, 'f' },
	{ "json", no_argument, NULL, JSON },
	{ "verbose", no_argument, NULL, 'v' },
	{ "help", no_argument, NULL, 'h' },
	{ "request", required_argument, NULL, 'X' },
	{ "head", no_argument, NULL, 'I' },
	{ "header", required_argument, NULL, 'H' },
	{ "user-agent", required_argument, NULL, 'A' },
	{ "referer", required_argument, NULL, 'e' },
	{ "cookie", required_argument, NULL, 'b' },
	{ "data", required_argument, NULL, 'd' },
	{ "data-raw", required_argument, NULL, RAW },
	{ "data-binary", required_argument, NULL, BINARY },
	{ "data-urlencode", required_argument, NULL, URLENCODE },
	{ "client", required_argument, NULL, CLIENT },
	{ "port", required_argument, NULL, PORT },
	{ "https", no_argument, NULL, HTTPS },
	{ "mark", required_argument, NULL, MARK },
	{ "status", required_argument, NULL, STATUS },
	{ "response-header", required_argument, NULL, 'R' },
	{}
};

static struct {
	const char *config, *file;
	bool json, verbose;
	u32 status;
	struct tfw_ctl_bytes response_fields;
	struct tfw_ctl_draft draft;
	struct tfw_ctl_question question;
} given = { .config = TFW_CTL_CONFIG, .status = 200 };

static int misused(const char *what)
{
	if (what)
		warnx("%s", what);
	fputs("Try \"tempestactl explain --help\".\n", stderr);
	return TFW_CTL_USAGE;
}

static int add_field(struct tfw_ctl_bytes *lines, const char *name, const char *text)
{
	if (strpbrk(text, "\r\n") || (!*name && (*text == ':' || !strchr(text, ':'))))
		return misused("a field is one line, of the form 'NAME: VALUE'");
	tfw_ctl_appendf(lines, "%s%s\r\n", name, text);
	return 0;
}

static int is_unreserved(int c)
{
	return isalnum(c) || (c && strchr("-._~", c));
}

static int add_data(int option, const char *text)
{
	struct tfw_ctl_bytes *body = &given.draft.body;
	size_t len;

	tfw_ctl_append(body, "&", !!body->data);
	if (option == URLENCODE) {
		len = strchr(text, '=') ? strcspn(text, "=") + 1 : 0;
		tfw_ctl_append(body, text, len > 1 ? len : 0);
		tfw_ctl_append_encoded(body, tfw_text(text + len), is_unreserved);
		return 0;
	}
	if (option == RAW || *text != '@') {
		tfw_ctl_append(body, text, strlen(text));
		return 0;
	}
	len = body->len;
	if (tfw_ctl_append_file(body, text + 1))
		return 1;
	/* As curl does, -d leaves out a file's line ends. */
	for (size_t i = len; i < body->len; i++)
		if (option == BINARY || !strchr("\r\n", body->data[i]))
			body->data[len++] = body->data[i];
	body->len = len;
	return 0;
}

static int read_number(const char *name, const char *text, u32 least, u32 most, u32 *number)
{
	char *end;
	unsigned long long value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	*number = value;
	if (isdigit((u8)*text) && !*end && value >= least && value <= most)
		return 0;
	warnx("--%s takes a number from %u to %u", name, least, most);
	return misused(NULL);
}

static int read_option(int option, const char *text)
{
	struct tfw_peer *peer = &given.question.peer;
	struct tfw_ctl_draft *draft = &given.draft;
	u32 port;

	switch (option) {
	case 'c':
		given.config = text;
		return 0;
	case 'f':
		given.file = text;
		return 0;
	case JSON:
		given.json = true;
		return 0;
	case 'v':
		given.verbose = true;
		return 0;
	case 'X':
	case 'I':
		draft->method = option == 'I' ? "HEAD" : text;
		return 0;
	case 'H':
		return add_field(&draft->fields, "", text);
	case 'A':
		return add_field(&draft->fields, "User-Agent: ", text);
	case 'e':
		return add_field(&draft->fields, "Referer: ", text);
	case 'b':
		return add_field(&draft->fields, "Cookie: ", text);
	case 'd':
	case RAW:
	case BINARY:
	case URLENCODE:
		return add_data(option, text);
	case CLIENT:
		return tfw_addr_parse_ip(&peer->remote, tfw_text(text)) ?
		       misused("--client takes an IP address, such as 192.0.2.1 or 2001:db8::1") : 0;
	case PORT:
		if (read_number("port", text, 1, U16_MAX, &port))
			return TFW_CTL_USAGE;
		peer->local.port = port;
		return 0;
	case HTTPS:
		peer->secure = true;
		return 0;
	case MARK:
		return read_number("mark", text, 0, U32_MAX, &peer->mark);
	case STATUS:
		return read_number("status", text, 200, 599, &given.status);
	case 'R':
		return add_field(&given.response_fields, "", text);
	default:
		return misused(NULL);
	}
}

static int fail(const char *flaw)
{
	if (flaw)
		warnx("%s", flaw);
	return !!flaw;
}

static int make_request(int nr_urls, const char *url)
{
	const struct tfw_ctl_draft *draft = &given.draft;
	struct tfw_ctl_bytes text = {};
	const char *flaw;

	if (nr_urls != !given.file)
		return misused("give one URL, or else a raw request with -f");
	if (url) {
		flaw = tfw_ctl_request_of_url(&given.question, url, draft);
		return flaw ? misused(flaw) : 0;
	}
	if (draft->method || draft->fields.data || draft->body.data)
		return misused("a raw request has its own method, fields and body");
	return tfw_ctl_append_file(&text, given.file) ?:
	       fail(tfw_ctl_request_of_text(&given.question, tfw_str(text.data, text.len)));
}

static void make_response(void)
{
	const char *fields = given.response_fields.data ?: USUAL_ANSWER "\r\n";
	bool framed = tfw_ctl_field(fields, "Content-Length").data ||
		      tfw_ctl_field(fields, "Transfer-Encoding").data;

	tfw_ctl_appendf(&given.question.response, "HTTP/1.1 %u \r\n%s%s\r\n", given.status, fields,
			framed ? "" : "Content-Length: 0\r\n");
}

static void find_listener(struct tfw_peer *peer, const struct tfw_config *config)
{
	const struct tfw_listen_conf *listen;

	list_for_each_entry(listen, &config->listens, link) {
		if (listen->addr.port == peer->local.port &&
		    listen->protocols & (TFW_PROTO_HTTP1 | TFW_PROTO_HTTP2) &&
		    !(listen->protocols & TFW_PROTO_TLS) == !peer->secure) {
			peer->local = listen->addr;
			return;
		}
	}
	warnx("nothing listens for %s on port %u; explaining as if something did",
	      peer->secure ? "HTTPS" : "HTTP", peer->local.port);
	peer->local = tfw_addr_any_v4(peer->local.port);
}

static int explain(void)
{
	struct tfw_config *config, *spare;
	struct tfw_config_error failure;
	static struct tfw_ctl_story story;

	if (tfw_ctl_check_file(given.config, &config))
		return 1;
	tfw_log_level = TFW_LOG_ERROR;
	if (tfw_config_read(given.config, &spare, &failure))
		return fail(failure.text);
	find_listener(&given.question.peer, config);
	make_response();
	if (fail(tfw_ctl_play(&story, &given.question, config, spare)))
		return 1;
	if (given.json)
		tfw_ctl_tell_json(&story);
	else
		tfw_ctl_tell_text(&story, given.verbose);
	return 0;
}

int tfw_ctl_explain(int argc, char **argv)
{
	int option, status;

	tfw_addr_parse_ip(&given.question.peer.remote, TFW_STR(USUAL_CLIENT));
	optind = 0;
	while ((option = getopt_long(argc, argv, "c:f:vhX:IH:A:e:b:d:R:", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(help, stdout);
			return 0;
		}
		status = read_option(option, optarg);
		if (status)
			return status;
	}
	given.question.peer.remote.port = 40000;
	return make_request(argc - optind, argv[optind]) ?: explain();
}
