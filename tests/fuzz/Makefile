# SPDX-License-Identifier: GPL-2.0
#
# Each fuzz_X.c is a libFuzzer target, with its seeds in seeds/X/. `make run`
# runs each for FUZZ_SECONDS, `make run-X` one. What they find goes to $(OUT).

ROOT := ../..
OUT ?= $(ROOT)/build/fuzz
FUZZ_SECONDS ?= 5
FUZZ_SEED ?= 1
CC := clang
CHECKERS ?= -fsanitize=address,undefined -fno-sanitize-recover=all
CFLAGS := -O1 -fsanitize=fuzzer-no-link $(CHECKERS)
NAMES := $(patsubst fuzz_%.c,%,$(wildcard fuzz_*.c))

.PHONY: all run
all: $(NAMES:%=$(OUT)/fuzz_%)
run: $(NAMES:%=run-%)

include $(ROOT)/tools/portable.mk
include $(ROOT)/tests/mock/mock.mk

# libFuzzer writes to the first corpus only.
run-%: $(OUT)/fuzz_%
	@rm -rf $(OUT)/corpus/$* && mkdir -p $(OUT)/corpus/$*
	@$< -seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
		-artifact_prefix=$(OUT)/$*- $(OUT)/corpus/$* seeds/$* \
		>$(OUT)/$*.log 2>&1 || { tail -n 100 $(OUT)/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(OUT)/$*.log)"

.SECONDARY:
$(OUT)/fuzz_%: $(OUT)/tests/fuzz/fuzz_%.o $(LIBTEMPESTA) $(LIBMOCK)
	@$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ \
		-Wl,--start-group $^ -Wl,--end-group

$(OUT)/fuzz_raw_request: $(OUT)/tools/tempestactl/explain_request.o

# The peer is built plainly: its own faults are not what is looked for.
LLHTTP := $(OUT)/llhttp
$(LLHTTP)/llhttp.h:
	@mkdir -p $(@D) && from=$$($(ROOT)/scripts/cache llhttp) && cd $(@D) && \
		$(CC) -O1 -w -I$$from/include -c $$from/src/*.c && \
		$(AR) rcs libllhttp.a api.o http.o llhttp.o && cp $$from/include/llhttp.h .
$(LLHTTP)/libllhttp.a: $(LLHTTP)/llhttp.h ;
$(OUT)/tests/fuzz/fuzz_llhttp.o: $(LLHTTP)/llhttp.h
$(OUT)/fuzz_llhttp: $(LLHTTP)/libllhttp.a
CPPFLAGS += -isystem $(LLHTTP)
