# SPDX-License-Identifier: GPL-2.0
#
# Builds $(OUT)/tempestad.

ROOT := ../..
OUT ?= $(ROOT)/build
CFLAGS ?= -O2 -g
FLAGS := -std=gnu11 -I$(ROOT) -D_GNU_SOURCE -D_FORTIFY_SOURCE=2 -Wall -Wextra \
	-Wno-unused-parameter -Wno-missing-field-initializers -Wshadow -Wmissing-prototypes \
	-Wno-sign-compare -Wno-pointer-sign -funsigned-char -fno-strict-aliasing \
	-fstack-protector-strong -fstack-clash-protection -fPIE -MMD -MP
OBJECTS := $(patsubst %.c,$(OUT)/tempestad.objects/%.o,$(wildcard *.c) line.c addr.c)
vpath %.c $(ROOT)/fw/proxy/watch $(ROOT)/lib

$(OUT)/tempestad: $(OBJECTS)
	$(CC) $(CFLAGS) -pie -Wl,-z,relro,-z,now $(LDFLAGS) -o $@ $^ -lssl -lcrypto

$(OUT)/tempestad.objects/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

-include $(OBJECTS:.o=.d)
