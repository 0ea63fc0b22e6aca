// SPDX-License-Identifier: GPL-2.0
/* /proc/tempesta/config. It does not wait for the control lock, which a stop holds for long. */
#include <linux/mutex.h>

#include "fw/kernel/control.h"
#include "fw/kernel/daemon.h"
#include "fw/kernel/proc.h"

static DEFINE_MUTEX(lock);
static const struct tfw_config *shown;
static char path[TFW_CONFIG_PATH_MAX];

static const char *protocols_name(u32 protocols)
{
	bool tls = protocols & TFW_PROTO_TLS;

	if (protocols == TFW_PROTO_METRICS)
		return "metrics";
	if (!(protocols & TFW_PROTO_HTTP2))
		return tls ? "https" : "http";
	if (!(protocols & TFW_PROTO_HTTP1))
		return tls ? "h2" : "h2c";
	return tls ? "h2,https" : "http,h2c";
}

static void show_running(struct seq_file *seq)
{
	const struct tfw_listen_conf *conf;
	char addr[TFW_ADDR_TEXT_MAX];

	seq_puts(seq, "file ");
	seq_escape(seq, path, "\n");
	seq_putc(seq, '\n');
	list_for_each_entry(conf, &shown->listens, link) {
		tfw_addr_format(&conf->addr, addr);
		seq_printf(seq, "listen %s %s%s\n", addr, protocols_name(conf->protocols),
			   conf->protocols & TFW_PROTO_RELAYED ? " proxy_protocol" : "");
	}
}

int tfw_proc_show_config(struct seq_file *seq, void *arg)
{
	seq_printf(seq, "daemon %s\n", tfw_daemon_is_attached() ? "attached" : "absent");
	mutex_lock(&lock);
	if (shown)
		show_running(seq);
	mutex_unlock(&lock);
	return 0;
}

void tfw_proc_list_config(const struct tfw_generation *gen)
{
	mutex_lock(&lock);
	shown = gen ? gen->config : NULL;
	strscpy(path, tfw_config_path, sizeof(path));
	mutex_unlock(&lock);
}
