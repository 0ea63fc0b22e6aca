// SPDX-License-Identifier: GPL-2.0
#include <linux/fs_struct.h>
#include <linux/module.h>
#include <linux/path.h>

#include "fw/kernel/access.h"
#include "fw/kernel/blocklist.h"
#include "fw/kernel/control.h"
#include "fw/kernel/fpu.h"
#include "fw/kernel/memory.h"
#include "fw/kernel/proc.h"
#include "fw/kernel/sock.h"
#include "fw/kernel/worker.h"
#include "fw/proxy/slabs.h"

#define DEFAULT_CONFIG	"/etc/tempesta/tempesta.conf"

static char *config;
module_param(config, charp, 0444);
MODULE_PARM_DESC(config, "Configuration file to serve at once");
module_param_named(tfw_cfg_path, config, charp, 0444);
MODULE_PARM_DESC(tfw_cfg_path, "The same as config");

static struct tfw_slab *const slabs[] = {
	&tfw_arena_slab, &tfw_frag_slab, &tfw_pin_slab, &tfw_sock_slab,
	TFW_PROXY_SLABS, NULL
};

/* A later start is asked for from some other directory. */
static char * __init absolute_path(const char *path)
{
	char *buf, *dir, *result;
	struct path pwd;

	if (path[0] == '/')
		return kstrdup(path, GFP_KERNEL);
	buf = kmalloc(PATH_MAX, GFP_KERNEL);
	if (!buf)
		return NULL;
	get_fs_pwd(current->fs, &pwd);
	dir = d_path(&pwd, buf, PATH_MAX);
	path_put(&pwd);
	result = kasprintf(GFP_KERNEL, "%s/%s", IS_ERR(dir) ? "." : dir, path);
	kfree(buf);
	return result;
}

static int __init tempesta_init(void)
{
	int err;

	tfw_config_path = absolute_path(config ?: DEFAULT_CONFIG);
	if (!tfw_config_path)
		return -ENOMEM;
	tfw_fpu_detect();
	tfw_slab_recycle = !IS_ENABLED(CONFIG_KASAN);

	err = tfw_slabs_create(slabs);
	if (err)
		goto err_slabs;
	err = tfw_memory_init();
	if (err)
		goto err_slabs;
	err = tfw_workers_start();
	if (err)
		goto err_memory;
	tfw_blocklist_init();
	err = tfw_proc_register();
	if (err)
		goto err_workers;
	err = config ? tfw_start(NULL) : 0;
	if (err)
		goto err_proc;
	err = tfw_sysctl_register();
	if (err)
		goto err_stop;
	err = tfw_control_file_register();
	if (err)
		goto err_sysctl;
	return 0;

err_sysctl:
	tfw_sysctl_unregister();
err_stop:
	tfw_stop(false);
err_proc:
	tfw_proc_unregister();
err_workers:
	tfw_blocklist_exit();
	tfw_workers_stop();
	tfw_access_exit();
err_memory:
	tfw_memory_exit();
err_slabs:
	tfw_slabs_destroy();
	kfree(tfw_config_path);
	return err;
}

static void __exit tempesta_exit(void)
{
	/* These go first, so that nothing can start it again. */
	tfw_control_file_unregister();
	tfw_sysctl_unregister();
	tfw_stop(false);
	tfw_proc_unregister();
	tfw_blocklist_exit();
	tfw_workers_stop();
	tfw_access_exit();
	tfw_memory_exit();
	WARN_ON(atomic_long_read(&tfw_mem_used));
	tfw_slabs_destroy();
	kfree(tfw_config_path);
}

module_init(tempesta_init);
module_exit(tempesta_exit);
MODULE_LICENSE("GPL");
MODULE_VERSION(TFW_VERSION);
MODULE_DESCRIPTION("HTTP reverse proxy, cache and filter");
