# SPDX-License-Identifier: GPL-2.0
#
# What of tempestad needs no kernel. `make check` runs the unit tests, and `make run`
# the fuzzers, as in ../unit and ../fuzz. Both use the same objects.

ROOT := ../..
OUT ?= $(ROOT)/build/tempestad.tests
FUZZ_SECONDS ?= 5
FUZZ_SEED ?= 1
CC := clang
CFLAGS := -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
objects = $(patsubst %,$(OUT)/%.o,$(1))
READERS := $(call objects,$(addprefix tools/tempestad/,order pem report))
LINES := $(call objects,tools/tempestad/batch fw/proxy/watch/line lib/addr)
DAEMON := $(READERS) $(LINES) \
	$(call objects,$(addprefix tools/tempestad/,\
		cert handshake kdf ktls policy sites tickets wire))
TESTS := $(call objects,tests/unit/unit \
	$(patsubst %.c,tests/tempestad/%,kit.c $(wildcard test_*.c)))

.PHONY: check run
check: $(OUT)/unit
	@echo '# tempestad'
	@$<

run: run-readers run-lines

run-%: $(OUT)/fuzz_%
	@rm -rf $(OUT)/corpus/$* && mkdir -p $(OUT)/corpus/$*
	@$< -seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
		-artifact_prefix=$(OUT)/$*- $(OUT)/corpus/$* seeds/$* \
		>$(OUT)/$*.log 2>&1 || { tail -n 100 $(OUT)/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(OUT)/$*.log)"

include $(ROOT)/tools/portable.mk

$(OUT)/unit: $(TESTS) $(DAEMON)
	@$(CC) $(CFLAGS) -o $@ $^ -lssl -lcrypto

$(OUT)/fuzz_readers: $(OUT)/tests/tempestad/fuzz_readers.o $(READERS)
	@$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ -lcrypto

$(OUT)/fuzz_lines: $(OUT)/tests/tempestad/fuzz_lines.o $(LINES)
	@$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^
