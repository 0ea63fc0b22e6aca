# SPDX-License-Identifier: GPL-2.0

# Before 6.10 $(src) may be relative to the kernel's tree.
tfw-root := $(if $(filter /%,$(src)),$(src),$(srctree)/$(src))
tfw-find = $(sort $(patsubst $(tfw-root)/%.c,%.o,$(filter-out %.mod.c, \
	$(foreach dir,$(1),$(wildcard $(tfw-root)/$(dir)/*.c)))))

obj-m += tempesta.o
tempesta-y := $(call tfw-find,lib lib/* fw fw/* fw/proxy/*)

ifdef TFW_SELFTESTS
include $(tfw-root)/tests/selftests/objects.mk
obj-m += tests/selftests/tempesta_selftest.o
tests/selftests/tempesta_selftest-y := $(selftest-objs)
endif

ccflags-y += -I$(tfw-root) -funsigned-char
CFLAGS_fw/kernel/main.o += -DTFW_VERSION='"$(shell cat $(tfw-root)/VERSION)"'
# Without SSE, GCC would clear and copy small structures with a slow "rep".
tfw-strings := unrolled_loop:256:noalign,libcall:-1:noalign
ccflags-$(CONFIG_CC_IS_GCC) += -mmemset-strategy=$(tfw-strings) \
	-mmemcpy-strategy=$(tfw-strings)

# Stable kernels take backports, so features are probed and not read off the
# version: $(call tfw-probe,MACRO,HEADER,TEXT IN IT).
tfw-probe = $(shell grep -qs '$(3)' $(srctree)/include/$(2) && echo -DTFW_HAVE_$(1))
ccflags-y += $(call tfw-probe,LINUX_UNALIGNED,linux/unaligned.h,get_unaligned)
ccflags-y += $(call tfw-probe,SENDPAGE,linux/net.h,int kernel_sendpage)
ccflags-y += $(call tfw-probe,NET_REFCNT_UPGRADE,net/sock.h,sk_net_refcnt_upgrade)
ccflags-y += $(call tfw-probe,FRAGS_READABLE,linux/skbuff.h,skb_frags_readable)
ccflags-y += $(call tfw-probe,SHRINKER_ALLOC,linux/shrinker.h,shrinker_alloc)
ccflags-y += $(call tfw-probe,TIMER_DELETE,linux/timer.h,timer_delete_sync)
ccflags-y += $(call tfw-probe,EVENTFD_COUNT,linux/eventfd.h,eventfd_signal.*__u64 n)
ccflags-y += $(call tfw-probe,SYSCTL_SIZE,net/net_namespace.h,register_net_sysctl_sz)
ccflags-y += $(call tfw-probe,SYSCTL_CONST,linux/sysctl.h,proc_handler.const)

# The compiler may use vector registers anywhere in these files, so they hold
# only code that runs inside an FPU section.
tfw-vector := $(filter fw/str_simd.o %_avx2.o,$(tempesta-y) $(selftest-objs))
tfw-vector-flags := -mavx2 -mbmi -mbmi2 \
	-isystem $(shell $(CC) -print-file-name=include)
# Skylake and its kin decode a jump anew each time if it touches a 32-byte
# boundary. The padding is NOPs, which leave the kernel's patch sites as they are.
tfw-align-jumps := -Wa,-malign-branch-boundary=32,-malign-branch-prefix-size=0
tfw-vector-flags += $(call cc-option,$(tfw-align-jumps))
tfw-scalar-flags := -mno-sse -mno-mmx -mno-sse2 -mno-avx -msoft-float \
	-mno-80387 -mno-fp-ret-in-387
$(foreach o,$(tfw-vector),$(eval CFLAGS_$(o) += $(tfw-vector-flags)))
$(foreach o,$(tfw-vector),$(eval CFLAGS_REMOVE_$(o) += $(tfw-scalar-flags)))
