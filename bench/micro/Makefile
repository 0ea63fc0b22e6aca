# SPDX-License-Identifier: GPL-2.0
#
# `make run` times the parser, the HPACK decoder and the string routines beside
# their peers; ONLY=Request, HPACK or Strings picks one. Ours are compiled as
# Debian's kernel would compile them, mitigations included; the peers as
# ordinary programs, which is in their favour.

ROOT := ../..
OUT ?= $(ROOT)/build/micro
PEERS := $(shell $(ROOT)/scripts/cache root)/micro-peers

CFLAGS := -O2 -fno-pie -mno-sse -mno-mmx -mno-sse2 -mno-avx -mno-80387 \
	-mno-red-zone -mpreferred-stack-boundary=3 -mtune=generic \
	-falign-functions=16 -falign-jumps=1 -falign-loops=1 \
	-fno-delete-null-pointer-checks -fno-allow-store-data-races \
	-fno-strict-overflow -fconserve-stack -fstack-protector-strong \
	-ftrivial-auto-var-init=zero -fcf-protection=branch -fno-jump-tables \
	-mindirect-branch=thunk-extern -mindirect-branch-register \
	-mfunction-return=thunk-extern -mharden-sls=all \
	-pg -mfentry -mnop-mcount \
	-mmemset-strategy=unrolled_loop:256:noalign,libcall:-1:noalign \
	-mmemcpy-strategy=unrolled_loop:256:noalign,libcall:-1:noalign
PLAIN := -O2 -g -fno-pie -msse4.2 -ffunction-sections -I$(ROOT) \
	-isystem $(PEERS)/h2o/deps/picohttpparser -isystem $(PEERS)/llhttp/include \
	-isystem $(PEERS)/lighttpd/src \
	$(addprefix -isystem $(PEERS)/nginx/,objs src/core src/event \
		src/event/modules src/os/unix src/http src/http/modules)

PEER_SOURCES := h2o/deps/picohttpparser/picohttpparser.c \
	$(addprefix llhttp/src/,api.c http.c llhttp.c) nginx/src/http/ngx_http_parse.c \
	lighttpd/src/ls-hpack/lshpack.c
OURS := field http_parser http_parser_avx2 msg str str_simd syntax uri \
	$(addprefix hpack/,constants decode huffman judge message partial table)
OBJECTS := $(OUT)/bench/micro/tempesta.o $(OURS:%=$(OUT)/fw/%.o) \
	$(addprefix $(OUT)/plain/,main.o peers.o hpack.o thunks.o) \
	$(PEER_SOURCES:%.c=$(OUT)/peers/%.o)

.PHONY: run
run: $(OUT)/micro
	@ONLY=$(ONLY) $< $(addprefix $(ROOT)/bench/requests/,small.http browser.http long.http)

include $(ROOT)/tools/portable.mk

$(PEERS)/.done: fetch
	@./fetch $(PEERS)
	@touch $@

$(OUT)/peers/%.o: $(PEERS)/.done
	@mkdir -p $(@D)
	@echo '  CC      $*.c'
	@$(CC) $(PLAIN) -c -o $@ $(PEERS)/$*.c

$(OUT)/plain/%.o: %.c $(PEERS)/.done
	@mkdir -p $(@D)
	@echo '  CC      bench/micro/$<'
	@$(CC) $(CPPFLAGS) $(PLAIN) -Wall -Werror -c -o $@ $<

$(OUT)/micro: $(OBJECTS)
	@$(CC) -no-pie -Wl,--gc-sections -o $@ $^ -l:libnghttp2.a
