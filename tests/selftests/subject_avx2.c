// SPDX-License-Identifier: GPL-2.0
/* The vector code under test. */
#include "fw/http_parser_avx2.c"
#include "fw/str_simd.c"
