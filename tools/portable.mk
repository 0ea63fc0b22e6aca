# SPDX-License-Identifier: GPL-2.0
#
# Builds the module's portable code for user space, as $(OUT)/libtempesta.a.
# Set ROOT, OUT and CFLAGS, then include this file. It also compiles any other
# $(ROOT)/X.c to $(OUT)/X.o.

PORTABLE := $(shell cd $(ROOT) && \
	find lib fw tools/shim -name '*.c' -not -path 'fw/kernel/*' | sort)
LIBTEMPESTA := $(OUT)/libtempesta.a

PORTABLE_CPPFLAGS := -I$(ROOT) -D_GNU_SOURCE -MMD -MP
PORTABLE_CFLAGS := -std=gnu11 -Wall -Wno-pointer-sign -funsigned-char \
	-fno-strict-aliasing
CPPFLAGS += $(PORTABLE_CPPFLAGS)
CFLAGS += $(PORTABLE_CFLAGS) -g -Werror

$(OUT)/%_avx2.o $(OUT)/fw/str_simd.o: VECTOR := -mavx2 -mbmi -mbmi2

$(OUT)/%.o: $(ROOT)/%.c
	@mkdir -p $(@D)
	@echo '  CC      $*.c'
	@$(CC) $(CPPFLAGS) $(CFLAGS) $(VECTOR) -c -o $@ $<

$(LIBTEMPESTA): $(PORTABLE:%.c=$(OUT)/%.o)
	@rm -f $@
	@$(AR) rcs $@ $^

-include $(shell find $(OUT) -name '*.d' 2>/dev/null)
