# SPDX-License-Identifier: GPL-2.0
#
# Each test_X.c is a program. `make check` runs them all, `make check-X` one.

ROOT := ../..
OUT ?= $(ROOT)/build/unit
CHECKERS ?= -fsanitize=address,undefined -fno-sanitize-recover=all
CFLAGS := -O1 $(CHECKERS)
NAMES := $(patsubst test_%.c,%,$(wildcard test_*.c))

.PHONY: check
check: $(NAMES:%=check-%)

include $(ROOT)/tools/portable.mk
include $(ROOT)/tests/mock/mock.mk

check-%: $(OUT)/test_%
	@echo '# $*'
	@$<

.SECONDARY:
$(OUT)/test_%: $(OUT)/tests/unit/test_%.o $(OUT)/tests/unit/unit.o \
		$(LIBTEMPESTA) $(LIBMOCK)
	@$(CC) $(CFLAGS) -o $@ -Wl,--start-group $^ -Wl,--end-group
