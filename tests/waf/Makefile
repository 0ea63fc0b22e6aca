# SPDX-License-Identifier: GPL-2.0
#
# build/waf/judge runs the module's inspection over files of the corpus's format.
# `make check` holds the detectors to their score on the tuning part.

ROOT := ../..
OUT ?= $(ROOT)/build/waf
CFLAGS := -O2

.PHONY: all check
all: $(OUT)/judge

include $(ROOT)/tools/portable.mk
include $(ROOT)/tests/mock/mock.mk

$(OUT)/judge: $(OUT)/tests/waf/judge.o $(LIBTEMPESTA) $(LIBMOCK)
	@$(CC) $(CFLAGS) -o $@ -Wl,--start-group $^ -Wl,--end-group

# Through a file, since a pipe would hide the judge's own failure.
check: $(OUT)/judge
	@$< --quiet corpus/tuning/attack/*.txt corpus/tuning/ordinary/*.txt >$(OUT)/score
	@awk -f score.awk $(OUT)/score
