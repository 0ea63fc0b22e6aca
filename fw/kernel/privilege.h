/* SPDX-License-Identifier: GPL-2.0 */
/* Who may control the module. For the task that asks. */
#ifndef TFW_PRIVILEGE_H
#define TFW_PRIVILEGE_H

#include <linux/capability.h>
#include <linux/nsproxy.h>
#include <net/net_namespace.h>

/*
 * A container's root passes a file's mode, and may have been given the capability
 * for the sake of its own network.
 */
static inline bool tfw_is_operator(void)
{
	return net_eq(current->nsproxy->net_ns, &init_net) && capable(CAP_NET_ADMIN);
}

#endif /* TFW_PRIVILEGE_H */
