// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/filter/limits.h"
#include "fw/proxy/tls.h"
#include "lib/shared.h"

#define HOST_MAX	255
#define ANY_CERT	U32_MAX

struct tfw_cert_names {
	refcount_t refs;
	struct tfw_dict dict;
	struct tfw_region memory;
};

/* A name, in lower case, right behind the number of a certificate that has it. */
struct key {
	u32 cert;
	char name[HOST_MAX];
};

static struct tfw_str text_of(const struct key *key, u32 len)
{
	return tfw_str((const char *)key, sizeof(key->cert) + len);
}

bool tfw_item_next(struct tfw_str *text, struct tfw_str *key, struct tfw_str *value)
{
	const char *end = text->len ? memchr(text->data, 0, text->len) : NULL, *equals;

	if (!end)
		return false;
	equals = memchr(text->data, '=', end - text->data);
	*key = tfw_str(text->data, (equals ?: end) - text->data);
	*value = equals ? tfw_str(equals + 1, end - equals - 1) : TFW_STR("");
	*text = tfw_str_from(*text, end + 1 - text->data);
	return true;
}

static int add_name(struct tfw_cert_names *names, u32 cert, struct tfw_str name)
{
	struct key key = { .cert = cert };

	/* No host can be such a name. */
	if (!name.len || name.len > HOST_MAX)
		return 0;
	tfw_put_lower(key.name, name);
	if (tfw_dict_find(&names->dict, text_of(&key, name.len)))
		return 0;
	return tfw_dict_add(&names->dict, &names->memory, text_of(&key, name.len), names);
}

static int read_items(struct tfw_cert_names *names, struct tfw_str answer, u32 nr_certs)
{
	struct tfw_str key, value;
	u32 nr = 0;

	while (tfw_item_next(&answer, &key, &value)) {
		cond_resched();
		nr += tfw_str_eq(key, TFW_STR("cert"));
		if (!tfw_str_eq(key, TFW_STR("name")))
			continue;
		if (!nr)
			return -EINVAL;
		if (add_name(names, nr - 1, value) || add_name(names, ANY_CERT, value))
			return -ENOMEM;
	}
	return answer.len || nr != nr_certs ? -EINVAL : 0;
}

int tfw_cert_names_read(struct tfw_cert_names **result, struct tfw_str answer, u32 nr_certs)
{
	struct tfw_cert_names *names = kzalloc(sizeof(*names), GFP_KERNEL);
	int err;

	if (!names)
		return -ENOMEM;
	refcount_set(&names->refs, 1);
	err = read_items(names, answer, nr_certs);
	if (err)
		tfw_cert_names_put(names);
	else
		*result = names;
	return err;
}

struct tfw_cert_names *tfw_cert_names_get(struct tfw_cert_names *names)
{
	refcount_inc(&names->refs);
	return names;
}

void tfw_cert_names_put(struct tfw_cert_names *names)
{
	if (!names || !refcount_dec_and_test(&names->refs))
		return;
	tfw_region_free(&names->memory);
	kfree(names);
}

/* A wildcard stands for the whole first label, and no more (RFC 9525, section 6.3). */
static bool covers(const struct tfw_cert_names *names, u32 cert, struct tfw_str host)
{
	struct key key __tfw_uninitialized;
	const char *dot;

	if (!host.len || host.len > HOST_MAX)
		return false;
	key.cert = cert;
	tfw_put_lower(key.name, host);
	if (tfw_dict_find(&names->dict, text_of(&key, host.len)))
		return true;
	dot = memchr(host.data, '.', host.len);
	if (!dot || dot == host.data)
		return false;
	host = tfw_str_from(host, dot - host.data);
	key.name[0] = '*';
	tfw_put_lower(key.name + 1, host);
	return tfw_dict_find(&names->dict, text_of(&key, host.len + 1));
}

bool tfw_cert_serves(const struct tfw_shown *shown, struct tfw_str host)
{
	return covers(shown->names, shown->cert, host) ||
	       (shown->is_fallback && !covers(shown->names, ANY_CERT, host));
}

enum tfw_verdict __tfw_check_authority(struct tfw_request *request)
{
	const struct tfw_conn *conn = tfw_stream_conn(request->client);
	struct tfw_str authority = request->client->head.authority;

	if (!conn)
		return TFW_ANSWERED;
	if (!authority.len || likely(tfw_cert_serves(&conn->shown, tfw_route_host(authority))))
		return TFW_PASS;
	return tfw_limit_asking(request) ?:
	       tfw_refuse_request(request, &(struct tfw_refusal){
			.reason = TFW_REASON_MISDIRECTED, .status = 421, .value = authority });
}
