# SPDX-License-Identifier: GPL-2.0
#
# The objects of tempesta_selftest.ko. To add a suite, list it here and in
# main.c, and add the code that it tests to subject.c or subject_avx2.c.

selftest-objs := \
	tests/selftests/main.o \
	tests/selftests/parser.o \
	tests/selftests/str.o \
	tests/selftests/subject.o \
	tests/selftests/subject_avx2.o
