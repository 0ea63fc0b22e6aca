// SPDX-License-Identifier: GPL-2.0
/*
 * The input is read as a target, a Location and a Content-Type by the edits, and
 * as a target and as each field by the alphabets, in scalar and in vector code.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "fw/proxy/filter/alphabets.h"
#include "tests/unit/edits_model.h"
#include "tools/shim/core.h"

#define REQUIRE(cond)	((cond) ? (void)0 : abort())
#define SET		" 0x2d-0x3a 0x41-0x5a 0x61-0x7a;"

static const char conf[] =
	"server 192.0.2.1; http_path_brange 0x25" SET "http_query_brange 0x25" SET
	"http_path_decoded_brange" SET "http_query_decoded_brange" SET
	"http_token_brange" SET "http_qetoken_brange" SET "http_nctl_brange" SET
	"http_xff_brange" SET "http_cookie_brange" SET "http_etag_brange" SET;
static struct tfw_config *config;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	int fd = memfd_create("conf", 0);
	struct tfw_config_error error;
	char path[32];

	shim_core_start();
	REQUIRE(write(fd, conf, strlen(conf)) == strlen(conf));
	sprintf(path, "/proc/self/fd/%d", fd);
	REQUIRE(!tfw_config_read(path, &config, &error));
	return close(fd);
}

static void scan_both_ways(const struct tfw_msg *request, struct tfw_str text)
{
	struct tfw_alphabet_scan scalar = { config->edits.alphabets };
	struct tfw_alphabet_scan vector = { config->edits.alphabets, shim_simd };
	bool hold = tfw_alphabets_hold(&scalar, request);

	REQUIRE(hold == tfw_alphabets_hold(&vector, request));
	REQUIRE(hold || (scalar.cause == vector.cause && scalar.text.data >= text.data &&
			 scalar.text.data + scalar.text.len <= text.data + text.len));
}

static void check_alphabets(struct tfw_str text)
{
	struct tfw_msg request = { .method = TFW_METHOD_GET, .target = text };
	struct tfw_field field;
	u32 id;

	scan_both_ways(&request, text);
	for (id = 0; id < TFW_NR_FIELDS; id++) {
		tfw_msg_init(&request, &field, 1);
		request.target = TFW_STR("/");
		tfw_msg_add(&request, NULL, id, TFW_STR("x"), text);
		scan_both_ways(&request, text);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct tfw_alphabet *values = &config->settings.request.value;
	struct tfw_str text = tfw_str((const char *)data, size);
	bool changed;

	/* The parser lets no other bytes through. */
	if (size > EDITS_TEXT_MAX || tfw_span(values, text) < size)
		return -1;
	if (size && data[0] == '/')
		REQUIRE(!check_prefix(text, &changed));
	REQUIRE(!check_location(text, &changed));
	REQUIRE(!check_multipart(text, &changed));
	check_alphabets(text);
	return 0;
}
