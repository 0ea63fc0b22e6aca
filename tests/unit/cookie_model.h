/* SPDX-License-Identifier: GPL-2.0 */
/* A plain model of the search for a sticky cookie, for tests and the fuzzer. */
#ifndef TFW_COOKIE_MODEL_H
#define TFW_COOKIE_MODEL_H

#include "fw/proxy/filter/challenge.h"

#define MODEL_NOW	1800000000000ULL
/* From Python's hmac, for the key "key", the address :: and no User-Agent. */
#define MODEL_VALUE	"000001a3185c500043e78db2c299f0738f3e12903f6d445ad6657de1"

static inline char *model_trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && strchr(" \t", end[-1]))
		*--end = '\0';
	return text + strspn(text, " \t");
}

/* Each line of @text is a Cookie field. */
static inline enum tfw_cookie_state model_state(char *text)
{
	int tries = 0;

	while (text && tries < TFW_COOKIE_TRIES) {
		char *value = strsep(&text, ";\n"), *name = strsep(&value, "=");

		if (strcmp(model_trim(name), "id"))
			continue;
		if (value && !strcasecmp(model_trim(value), MODEL_VALUE))
			return TFW_COOKIE_VALID;
		tries++;
	}
	return tries ? TFW_COOKIE_WRONG : TFW_COOKIE_ABSENT;
}

/* Aborts if the code and the model differ. Each field is an allocation. */
static inline enum tfw_cookie_state model_check(const char *text)
{
	struct tfw_sticky_conf conf = { .name = TFW_STR("id") };
	struct tfw_msg request = { .method = TFW_METHOD_GET };
	const struct tfw_bearer bearer = { &(struct tfw_addr){}, &request, MODEL_NOW };
	char *copy = strdup(text);
	enum tfw_cookie_state state;
	struct tfw_field *f;
	const char *p, *end;

	request.fields = calloc(strlen(text) + 1, sizeof(*f));
	request.present = TFW_HAS(COOKIE);
	for (p = text; *p; p = end + !!*end) {
		end = strchrnul(p, '\n');
		request.fields[request.nr_fields++] = (struct tfw_field){
			.id = TFW_FIELD_COOKIE, .value_len = end - p,
			.value = memcpy(malloc(end - p), p, end - p),
		};
	}
	assert(!tfw_hmac_new(&conf.hmac, TFW_STR("key")));
	state = tfw_cookie_check(&conf, &bearer, &(struct tfw_token){});
	assert(state == model_state(copy));

	tfw_for_each_field(f, &request)
		f->id = TFW_FIELD_ACCEPT;
	assert(!tfw_can_be_challenged(&request) || strcasestr(text, "text/html"));

	tfw_for_each_field(f, &request)
		free((void *)f->value);
	free(request.fields);
	tfw_hmac_free(conf.hmac);
	free(copy);
	return state;
}

#endif /* TFW_COOKIE_MODEL_H */
