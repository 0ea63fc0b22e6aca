# SPDX-License-Identifier: GPL-2.0
#
# `make check` compares the module's code, built with sanitizers, with Python
# libraries. HPACK_STORIES may name a folder of http2jp/hpack-test-case.

ROOT := ../..
OUT ?= $(ROOT)/build/unit
CHECKERS ?= -fsanitize=address,undefined -fno-sanitize-recover=all
CFLAGS := -O1 $(CHECKERS)
PYTHON := $(shell $(ROOT)/scripts/cache root)/venv/bin/python
HPACK_STORIES ?= $(wildcard $(ROOT)/../shared/hpack)

.PHONY: check
check: $(OUT)/hpack_driver
	@HPACK_DRIVER=$< HPACK_STORIES=$(HPACK_STORIES) \
		$(PYTHON) -m pytest -q -p no:cacheprovider $(PYTEST_ARGS)

include $(ROOT)/tools/portable.mk

$(OUT)/hpack_driver: $(OUT)/tests/property/hpack_driver.o $(LIBTEMPESTA)
	@$(CC) $(CFLAGS) -o $@ $^ \
		-Wl,--wrap=tfw_hpack_judge,--wrap=tfw_hpack_prejudge
