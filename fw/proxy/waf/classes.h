/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of injection, in the order in which they are looked for: X(id, name). */
#ifndef TFW_WAF_CLASSES_H
#define TFW_WAF_CLASSES_H

#include "lib/base.h"

#define TFW_WAF_CLASSES(X)						\
	X(JNDI, jndi)							\
	X(HEADER, header)						\
	X(XSS, xss)							\
	X(TEMPLATE, template)						\
	X(SQL, sql)							\
	X(SHELL, shell)							\
	X(PATH, path)

enum tfw_waf_class {
#define X(id, name) TFW_WAF_##id,
	TFW_WAF_CLASSES(X)
#undef X
	TFW_WAF_NR_CLASSES
};

#define TFW_WAF_ALL		((u32)BIT(TFW_WAF_NR_CLASSES) - 1)

extern const char *const tfw_waf_class_names[TFW_WAF_NR_CLASSES];

#endif /* TFW_WAF_CLASSES_H */
