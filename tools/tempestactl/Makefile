# SPDX-License-Identifier: GPL-2.0
#
# Builds $(OUT)/tempestactl.

ROOT := ../..
OUT ?= $(ROOT)/build
PROGRAM := $(OUT)/tempestactl
override OUT := $(OUT)/tempestactl.objects

# These keep a user's flags, and keep out the -Werror that tests are built with.
CFLAGS ?= -O2 -g
override CPPFLAGS := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 $(CPPFLAGS)
override CFLAGS := -fstack-protector-strong -fstack-clash-protection -fPIE $(CFLAGS)

.DEFAULT_GOAL := $(PROGRAM)
include $(ROOT)/tools/portable.mk

override CPPFLAGS += $(PORTABLE_CPPFLAGS)
override CFLAGS += $(PORTABLE_CFLAGS)

# What tempestad loads certificates with.
LOADER := cert kdf ktls order pem policy report sites tickets wire
OBJECTS := $(patsubst %.c,$(OUT)/tools/tempestactl/%.o,$(wildcard *.c)) \
	$(LOADER:%=$(OUT)/tools/tempestad/%.o)

$(PROGRAM): $(OBJECTS) $(LIBTEMPESTA)
	$(CC) $(CFLAGS) -pie -Wl,-z,relro,-z,now $(LDFLAGS) -o $@ $^ -lssl -lcrypto

$(OUT)/tools/tempestactl/main.o: $(ROOT)/VERSION
$(OUT)/tools/tempestactl/main.o: override CPPFLAGS += -DTFW_VERSION='"$(file <$(ROOT)/VERSION)"'
