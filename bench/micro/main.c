// SPDX-License-Identifier: GPL-2.0
/*
 * Times the contenders in turn, in many short runs, and keeps the best run of
 * each: whatever else the machine does can only add time.
 */
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bench/micro/micro.h"

#define ROUNDS		2000
#define RUN_NS		50000
#define ROW_NS		1.5e9	/* ends a row of long runs early */
#define MAX_INPUT	(16 * 1024)
#define MAX_CONTENDERS	8

#define URI_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" \
		  "0123456789!$%&'()*+,-./:;=?@[]_~"

/* The first of a list is the one that the others are compared with. */
struct contender {
	const char *name;
	contender_fn *run;
};

/* From @from bytes of input on, @peer is to take @ratio times as long as we do. */
static struct target {
	const char *what;
	contender_fn *peer;
	double ratio;
	size_t from;
	double worst;		/* 0 until it is measured */
	char worst_row[32];
} targets[] = {
	{ "Parser, picohttpparser", parse_pico, 1 },
	{ "Parser, llhttp", parse_llhttp, 2 },
	{ "Parser, nginx", parse_nginx, 2 },
	{ "Span, strspn", span_glibc, 1 },
	{ "Span, strspn from 64 bytes", span_glibc, 3, 64 },
	{ "Compare, strncasecmp", compare_glibc, 1 },
	{}
};

static const struct contender parsers[] = {
	{ "avx2", parse_avx2 }, { "scalar", parse_scalar },
	{ "picohttpparser", parse_pico }, { "llhttp", parse_llhttp },
	{ "nginx", parse_nginx }, {}
};

static const struct contender vector_builds[] = {
	{ "avx2", parse_avx2 }, { "switch", switched_avx2 }, {}
};

static const struct contender scalar_builds[] = {
	{ "scalar", parse_scalar }, { "switch", switched_scalar }, {}
};

static const struct contender decoders[] = {
	{ "avx2", hpack_avx2 }, { "scalar", hpack_scalar },
	{ "nghttp2", hpack_nghttp2 }, { "ls-hpack", hpack_ls }, {}
};

static const struct contender spans[] = {
	{ "avx2", span_avx2 }, { "scalar", span_scalar },
	{ "strspn", span_glibc }, {}
};

static const struct contender compares[] = {
	{ "avx2", compare_avx2 }, { "scalar", compare_scalar },
	{ "strncasecmp", compare_glibc }, {}
};

static char data[MAX_INPUT], lower[MAX_INPUT];

static double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1e9 + t.tv_nsec;
}

static double time_run(const struct contender *c, const struct input *in,
		       size_t turns, size_t result)
{
	double start = now();

	if (c->run(in, turns) != turns * result)
		errx(1, "%s gives a wrong result for %zu bytes", c->name, in->len);
	return (now() - start) / turns;
}

static void print_heading(const char *title, const struct contender *c)
{
	printf("\n%-26s %8s", title, c->name);
	while ((++c)->name)
		printf(" %16s", c->name);
	putchar('\n');
}

static void note_ratio(const char *label, contender_fn *peer,
		       const struct input *in, double ratio)
{
	struct target *t;

	/* The parser's targets are for requests that come whole. */
	if (in->piece && in->piece < in->len)
		return;
	for (t = targets; t->what; t++) {
		if (t->peer != peer || in->len < t->from || (t->worst && t->worst < ratio))
			continue;
		t->worst = ratio;
		snprintf(t->worst_row, sizeof(t->worst_row), "%s", label);
	}
}

static void print_targets(void)
{
	const struct target *t;
	int rows = 0;

	for (t = targets; t->what; t++) {
		if (!t->worst)
			continue;
		if (!rows++)
			printf("\n%-26s %8s %8s  %s\n", "Target", "wanted", "worst", "in row");
		printf("%-26s %7.2fx %7.2fx  %-14s %s\n", t->what, t->ratio, t->worst,
		       t->worst_row, t->worst >= t->ratio ? "holds" : "MISSED");
	}
}

static void print_row(const char *label, const struct contender *list,
		      const struct input *in, size_t result)
{
	double best[MAX_CONTENDERS], per = in->blocks ? in->blocks->nr : 1;
	double start = now();
	int round, i;

	for (i = 0; list[i].name; i++)
		best[i] = time_run(&list[i], in, 10, result);
	for (round = 0; round < ROUNDS && now() - start < ROW_NS; round++) {
		for (i = 0; list[i].name; i++) {
			double ns = time_run(&list[i], in, RUN_NS / best[i] + 1, result);

			if (ns < best[i])
				best[i] = ns;
		}
	}
	printf("%-26s %8.1f", label, best[0] / per);
	for (i = 1; list[i].name; i++) {
		printf(" %8.1f %6.2fx", best[i] / per, best[i] / best[0]);
		note_ratio(label, list[i].run, in, best[i] / best[0]);
	}
	putchar('\n');
}

static size_t load(const char *path)
{
	FILE *file = fopen(path, "rb");
	size_t len;

	if (!file)
		err(1, "%s", path);
	len = fread(data, 1, sizeof(data) - 1, file);
	data[len] = '\0';
	fclose(file);
	return len;
}

static void time_request(const char *path, const struct contender *list)
{
	struct input in = { .data = data, .len = load(path) };
	size_t lines = 0, i;
	char label[64];

	for (i = 0; i < in.len; i++)
		lines += data[i] == '\n';

	in.piece = in.len;
	print_row(basename(path), list, &in, lines - 2);
	in.piece = (in.len + 1) / 2;
	print_row("  in two halves", list, &in, lines - 2);
	in.piece = 64;
	snprintf(label, sizeof(label), "  in pieces of %zu bytes", in.piece);
	print_row(label, list, &in, lines - 2);
}

static void time_requests(const char *title, const struct contender *list, char **paths)
{
	print_heading(title, list);
	for (; *paths; paths++)
		time_request(*paths, list);
}

/* Setting up and freeing a decoder is timed too, once for each connection. */
static void time_blocks(const char *path)
{
	static struct blocks blocks;
	struct input in = { .len = load(path), .blocks = &blocks };
	char label[64];

	make_blocks(&blocks, data, 1, 0);
	snprintf(label, sizeof(label), "%s, first", basename(path));
	print_row(label, decoders, &in, blocks.nr);
	make_blocks(&blocks, data, MAX_BLOCKS, 0);
	print_row("  repeated", decoders, &in, blocks.nr);
	make_blocks(&blocks, data, MAX_BLOCKS, 1);
	print_row("  varied", decoders, &in, blocks.nr);
}

static void time_strings(const char *title, const struct contender *list)
{
	static const size_t lens[] = {
		1, 2, 3, 4, 7, 8, 12, 15, 16, 24, 31, 32, 48, 64, 65, 128, 256, 1024, 4096
	};
	struct input in = { .data = data, .lower = lower, .set = URI_BYTES };
	char label[16];
	size_t i, at;

	print_heading(title, list);
	for (i = 0; i < sizeof(lens) / sizeof(*lens); i++) {
		in.len = lens[i];
		for (at = 0; at < in.len; at++) {
			data[at] = URI_BYTES[at * 29 % strlen(URI_BYTES)];
			lower[at] = tolower(data[at]);
		}
		data[at] = '\0';
		lower[at] = '\0';
		snprintf(label, sizeof(label), "%zu", in.len);
		print_row(label, list, &in, list == spans ? in.len : 1);
	}
}

static int wanted(const char *part)
{
	const char *only = getenv("ONLY");

	return !only || !*only || !strcmp(only, part);
}

int main(int argc, char **argv)
{
	int i;

	if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
		errx(1, "this CPU lacks AVX2 or BMI2");
	tempesta_init(URI_BYTES);

	printf("Nanoseconds, the best of up to %d runs, and as a multiple of the first.\n",
	       ROUNDS);
	if (wanted("Request"))
		time_requests("Request", parsers, argv + 1);
	if (wanted("Switch")) {
		time_requests("Transitions", vector_builds, argv + 1);
		time_requests("Transitions", scalar_builds, argv + 1);
	}
	if (wanted("HPACK")) {
		print_heading("HPACK block", decoders);
		for (i = 1; i < argc; i++)
			time_blocks(argv[i]);
	}
	if (wanted("Strings")) {
		time_strings("Alphabet span, bytes", spans);
		time_strings("Case compare, bytes", compares);
	}
	print_targets();
	return 0;
}
