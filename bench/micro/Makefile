# SPDX-License-Identifier: GPL-2.0
#
# `make run` times the parser, the HPACK decoder and the string routines beside
# their peers; ONLY=Request, Switch, HPACK or Strings picks one. Ours are
# compiled as Debian's kernel would compile them, mitigations included; the
# peers as ordinary programs, which is in their favour.
#
# `make fpu` counts the instructions of an FPU section, in a guest.

ROOT := ../..
OUT ?= $(ROOT)/build/micro
KERNEL ?= 6.12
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
# As in Kbuild, for the vector code. The peers get it too.
ALIGN_JUMPS := -Wa,-malign-branch-boundary=32,-malign-branch-prefix-size=0
PLAIN := -O2 -g -fno-pie -msse4.2 $(ALIGN_JUMPS) -ffunction-sections -I$(ROOT) \
	-isystem $(PEERS)/h2o/deps/picohttpparser -isystem $(PEERS)/llhttp/include \
	-isystem $(PEERS)/lighttpd/src \
	$(addprefix -isystem $(PEERS)/nginx/,objs src/core src/event \
		src/event/modules src/os/unix src/http src/http/modules)

PEER_SOURCES := h2o/deps/picohttpparser/picohttpparser.c \
	$(addprefix llhttp/src/,api.c http.c llhttp.c) nginx/src/http/ngx_http_parse.c \
	lighttpd/src/ls-hpack/lshpack.c
OURS := field http_parser http_parser_avx2 msg str str_simd syntax uri \
	$(addprefix hpack/,constants decode huffman judge message partial table)
SWITCHED := $(OUT)/switched/fw/http_parser_machine.h
OBJECTS := $(OUT)/bench/micro/tempesta.o $(OURS:%=$(OUT)/fw/%.o) \
	$(addprefix $(OUT)/switched/,http_parser.o http_parser_avx2.o) \
	$(addprefix $(OUT)/plain/,main.o peers.o hpack.o thunks.o) \
	$(PEER_SOURCES:%.c=$(OUT)/peers/%.o)

.DELETE_ON_ERROR:
.PHONY: run fpu
run: $(OUT)/micro
	@ONLY=$(ONLY) $< $(addprefix $(ROOT)/bench/requests/,small.http browser.http long.http)

fpu:
	@printf '\nInstructions in an emulated Linux %s guest, not native time.\n' $(KERNEL)
	@cd $(ROOT) && module=$$(scripts/kmod --kernel $(KERNEL) bench/micro/fpu) && \
		VM_NO_MODULE=1 scripts/vm run --kernel $(KERNEL) --icount -- scripts/vm exec \
		sh -c "insmod $$module && dmesg | grep -o 'FPU section.*'"

include $(ROOT)/tools/portable.mk

$(OUT)/%_avx2.o $(OUT)/fw/str_simd.o: CFLAGS += $(ALIGN_JUMPS)

$(PEERS)/.done: fetch
	@./fetch $(PEERS)
	@touch $@

$(OUT)/peers/%.o: $(PEERS)/.done
	@mkdir -p $(@D)
	@echo '  CC      $*.c'
	@$(CC) $(PLAIN) -c -o $@ $(PEERS)/$*.c

$(SWITCHED): switched.awk $(ROOT)/fw/http_parser_machine.h
	@mkdir -p $(@D)
	@awk -f $^ >$@

$(OUT)/switched/%.o: $(ROOT)/fw/%.c $(SWITCHED)
	@echo '  CC      fw/$*.c, switched'
	@$(CC) -iquote $(@D) $(CPPFLAGS) $(CFLAGS) $(VECTOR) -c -o $@ $< \
		-Dtfw_parse_head=switched_parse_head -Dtfw_machine_avx2=switched_machine_avx2

$(OUT)/plain/%.o: %.c $(PEERS)/.done
	@mkdir -p $(@D)
	@echo '  CC      bench/micro/$<'
	@$(CC) $(CPPFLAGS) $(PLAIN) -Wall -Werror -c -o $@ $<

$(OUT)/micro: $(OBJECTS)
	@$(CC) -no-pie -Wl,--gc-sections -o $@ $^ -l:libnghttp2.a
