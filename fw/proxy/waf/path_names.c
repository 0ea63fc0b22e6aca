// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/path_names.h"

#define LONGEST		32
#define TAIL_LEN	32
#define SECRET(tail)	{ tail, sizeof(tail) - 1, TFW_PATH_SECRET }
#define PRIVATE(tail)	{ tail, sizeof(tail) - 1, TFW_PATH_PRIVATE }

/* Each has at least TFW_PATH_KEY_LEN bytes, and fewer than TAIL_LEN. */
static const struct name {
	const char *tail;
	u8 len;
	u8 grade;
} names[] = {
	{},
	SECRET("etc/passwd"), SECRET("etc/passwd-"), SECRET("etc/shadow"), SECRET("etc/shadow-"),
	SECRET("etc/gshadow"), SECRET("etc/master.passwd"), SECRET("etc/group"),
	SECRET("etc/sudoers"), SECRET("etc/hosts"), SECRET("etc/hostname"), SECRET("etc/issue"),
	SECRET("etc/motd"), SECRET("etc/crontab"), SECRET("etc/fstab"), SECRET("etc/resolv.conf"),
	SECRET("etc/os-release"), SECRET("etc/environment"), SECRET("etc/security/passwd"),
	SECRET("etc/security/opasswd"), SECRET("etc/krb5.keytab"), SECRET("ssh/sshd_config"),
	SECRET("ssh_host_rsa_key"), SECRET("ssh_host_ed25519_key"), SECRET("mysql/my.cnf"),
	SECRET("etc/my.cnf"), SECRET("etc/nginx/nginx.conf"), SECRET("apache2/apache2.conf"),
	SECRET("conf/httpd.conf"), SECRET("proc/version"), SECRET("proc/cmdline"),
	SECRET("proc/mounts"), SECRET("proc/cpuinfo"), SECRET("proc/sched_debug"),
	SECRET("proc/net/tcp"), SECRET("proc/net/arp"), SECRET("proc/net/route"),
	SECRET("proc/net/fib_trie"), SECRET("environ"), SECRET("serviceaccount/token"),
	SECRET("log/auth.log"), SECRET("log/secure"), SECRET("apache2/access.log"),
	SECRET("apache2/error.log"), SECRET("apache/access.log"), SECRET("apache/error.log"),
	SECRET("nginx/access.log"), SECRET("nginx/error.log"), SECRET("httpd/access_log"),
	SECRET("httpd/error_log"), SECRET("id_rsa"), SECRET("id_dsa"), SECRET("id_ecdsa"),
	SECRET("id_ed25519"), SECRET("authorized_keys"), SECRET(".ssh/known_hosts"),
	SECRET(".ssh/config"), SECRET(".bash_history"), SECRET(".zsh_history"),
	SECRET(".mysql_history"), SECRET(".psql_history"), SECRET(".htpasswd"),
	SECRET(".htaccess"), SECRET(".netrc"), SECRET(".pgpass"), SECRET(".my.cnf"),
	SECRET(".git-credentials"), SECRET(".aws/credentials"), SECRET(".aws/config"),
	SECRET(".kube/config"), SECRET(".docker/config.json"), SECRET(".git/config"),
	SECRET(".git/head"), SECRET(".git/index"), SECRET(".svn/entries"), SECRET(".svn/wc.db"),
	SECRET("/.env"), SECRET(".env.local"), SECRET(".env.production"), SECRET(".env.bak"),
	SECRET("wp-config.php"), SECRET("wp-config.php.bak"), SECRET("web-inf/web.xml"),
	SECRET("web.config"), SECRET("tomcat-users.xml"), SECRET("win.ini"), SECRET("boot.ini"),
	SECRET("system.ini"), SECRET("system32/config/sam"), SECRET("system32/config/system"),
	SECRET("system32/config/security"), SECRET("repair/sam"), SECRET("repair/system"),
	SECRET("ntds.dit"), SECRET("ntuser.dat"), SECRET("unattend.xml"), SECRET("unattended.xml"),
	SECRET("sysprep.inf"), SECRET("applicationhost.config"),

	PRIVATE("passwd"), PRIVATE("shadow"), PRIVATE("config.php"), PRIVATE("config.inc.php"),
	PRIVATE("configuration.php"), PRIVATE("settings.php"), PRIVATE("database.php"),
	PRIVATE("index.php"), PRIVATE("settings.py"), PRIVATE("database.yml"),
	PRIVATE("secrets.yml"), PRIVATE("config.yml"), PRIVATE("config.yaml"),
	PRIVATE("config.json"), PRIVATE("appsettings.json"), PRIVATE("application.properties"),
	PRIVATE("application.yml"), PRIVATE("web.xml"), PRIVATE("php.ini"), PRIVATE(".bashrc"),
	PRIVATE(".npmrc"), PRIVATE("access.log"), PRIVATE("error.log"), PRIVATE("manifest.mf"),
};

u8 tfw_path_index[BIT(TFW_PATH_KEY_BITS)] __read_mostly;
u8 tfw_path_folded[256] __read_mostly;
static u8 next_name[ARRAY_SIZE(names)] __read_mostly;

static_assert(ARRAY_SIZE(names) <= U8_MAX);

void tfw_path_names_init(void)
{
	for (u32 c = 0; c < 256; c++)
		tfw_path_folded[c] = c == '\\' ? '/' : tfw_lower(c);
	for (u8 i = ARRAY_SIZE(names) - 1; i; i--) {
		u8 *first = &tfw_path_index[tfw_path_key((const u8 *)names[i].tail + names[i].len)];

		next_name[i] = *first;
		*first = i;
	}
}

/* Writes the last bytes of a path so that they end at @to: in lower case, with single slashes. */
static __always_inline void put_tail(u8 *to, const u8 *start, const u8 *p)
{
	const u8 *limit = to - TAIL_LEN;

	while (p > start && to > limit) {
		u8 c = tfw_path_folded[*--p];

		*--to = c;
		if (c != '/')
			continue;
		while (p > start && (tfw_is_slash(p[-1]) ||
				     (p[-1] == '.' && p - 1 > start && tfw_is_slash(p[-2]))))
			p--;
	}
}

enum tfw_path_grade __tfw_path_grade(const u8 *start, const u8 *end, u8 first)
{
	u8 tail[TAIL_LEN] = {};

	put_tail(tail + TAIL_LEN, start, end);
	for (u8 i = first; i; i = next_name[i]) {
		const struct name *name = &names[i];
		const u8 *p = tail + TAIL_LEN - name->len;

		if ((!p[-1] || p[-1] == '/' || p[-1] == ':' || name->tail[0] == '/') &&
		    tfw_mem_ieq((const char *)p, name->tail, name->len))
			return name->grade;
	}
	return TFW_PATH_ORDINARY;
}
