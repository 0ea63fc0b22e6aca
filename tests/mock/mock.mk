# SPDX-License-Identifier: GPL-2.0

LIBMOCK := $(OUT)/libmock.a

$(LIBMOCK): $(OUT)/tests/mock/net.o
	@$(AR) rcs $@ $^
