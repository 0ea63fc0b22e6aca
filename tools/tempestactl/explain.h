/* SPDX-License-Identifier: GPL-2.0 */
/* What the module would do with one request. */
#ifndef TFW_CTL_EXPLAIN_H
#define TFW_CTL_EXPLAIN_H

int tfw_ctl_explain(int argc, char **argv);

#endif /* TFW_CTL_EXPLAIN_H */
