# SPDX-License-Identifier: GPL-2.0
#
# `make check` tries what needs no module, on a tempestactl built with sanitizers.

ROOT := ../..
OUT ?= $(ROOT)/build/tempestactl.tests
SANITIZED := -O1 -g -Werror -fsanitize=address,undefined -fno-sanitize-recover=all
PYTHON := $(shell $(ROOT)/scripts/cache root)/venv/bin/python

# A command's memory goes with its process. The sanitizers' usual status is its own.
.PHONY: check
check:
	@$(MAKE) -C $(ROOT)/tools/tempestactl OUT=$(abspath $(OUT)) CFLAGS='$(SANITIZED)'
	@TEMPESTACTL=$(abspath $(OUT))/tempestactl \
		ASAN_OPTIONS=detect_leaks=0:exitcode=99 UBSAN_OPTIONS=exitcode=99 \
		$(PYTHON) -m pytest -q -p no:cacheprovider $(PYTEST_ARGS)
