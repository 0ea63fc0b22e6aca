// SPDX-License-Identifier: GPL-2.0
/* The bytes and the words that the shell detector knows. */
#include "fw/proxy/waf/shell_syntax.h"

u32 tfw_shell_classes[256] __read_mostly;
u32 tfw_shell_pairs[32] __read_mostly;
struct tfw_lexicon tfw_shell_lexicon __read_mostly;
struct tfw_alphabet tfw_shell_unbroken __read_mostly;

static const struct tfw_words words[] = {
	{ SH_QUERY, "id ls pwd ps dir env hostname printenv uptime df lsof lscpu lsblk dmesg ss" },
	{ SH_QUERY, "arp mount reboot poweroff ver gci iptables lastlog lsmod nproc tty" },
	{ SH_SURVEY, "whoami uname ifconfig ipconfig netstat systeminfo tasklist getent" },
	{ SH_SURVEY, "lsb_release hostnamectl driverquery qwinsta nltest netsh wmic getmac" },
	{ SH_SURVEY, "get-process get-childitem get-location get-service get-computerinfo" },
	{ SH_SURVEY, "get-localuser get-host get-date get-netipaddress" },
	{ SH_SHELL, "sh bash dash zsh ksh csh tcsh ash cmd powershell pwsh %comspec% iex" },
	{ SH_SHELL, "invoke-expression" },
	{ SH_CLIENT, "curl wget nc ncat netcat socat ping ping6 nslookup dig host telnet tftp" },
	{ SH_CLIENT, "ftp traceroute tracert nmap whois lynx certutil bitsadmin mshta regsvr32" },
	{ SH_CLIENT, "iwr irm invoke-webrequest invoke-restmethod test-connection" },
	{ SH_CLIENT, "test-netconnection resolve-dnsname" },
	{ SH_TIMER, "sleep usleep start-sleep timeout" },
	{ SH_ECHO, "echo printf write-host write-output" },
	{ SH_TOOL, "rm mv cp ln dd mkdir rmdir chmod chown chattr mkfifo mknod crontab useradd" },
	{ SH_TOOL, "adduser usermod userdel chpasswd pkill killall systemctl tac nl xxd od" },
	{ SH_TOOL, "hexdump expr rundll32 cscript wscript schtasks taskkill icacls findstr" },
	{ SH_TOOL, "msiexec xcopy vssadmin gc get-content set-content add-content get-item" },
	{ SH_TOOL, "new-item remove-item copy-item new-object start-process stop-process" },
	{ SH_TOOL, "invoke-command invoke-item out-file" },
	{ SH_LANGUAGE, "python python2 python3 perl php ruby node lua tclsh awk gawk mysql psql" },
	{ SH_LANGUAGE, "sqlite3" },
	{ SH_FILTER, "grep egrep sed tr wc tee xargs rev uniq sort cut base64 base32 md5sum" },
	{ SH_VERB, "cat type more less head tail find touch kill strings stat file which where" },
	{ SH_VERB, "locate cd del copy net reg sc su zip route service export source attrib" },
	{ SH_VERB, "erase ren ip ssh scp rsync openssl tar unzip gzip" },
	{ SH_NOUN, "date who set groups users last history free top arch tree shutdown halt calc" },
	{ SH_NOUN, "notepad passwd" },
	{ SH_WRAPPER, "sudo doas nohup exec eval command builtin busybox time nice setsid stdbuf" },
	{ SH_WRAPPER, "start call" },
	{ SH_KEYWORD, "if then else do while until" },
	{ SH_CHORE, "git make cmake npm npx yarn pip pip3 cargo go apt apt-get dpkg yum dnf brew" },
	{ SH_CHORE, "docker kubectl gcc cc gpg gcloud for case local alias return yes trap" },
	{ SH_SECRET, "shadow gshadow sudoers environ win.ini boot.ini system.ini id_rsa id_dsa" },
	{ SH_SECRET, "id_ecdsa id_ed25519 authorized_keys .htpasswd .bash_history wp-config.php" },
	{}
};

static void classify(const char *bytes, u32 classes)
{
	for (; *bytes; bytes++)
		tfw_shell_classes[(u8)*bytes] |= classes;
}

static void classify_range(u8 first, u8 last, u32 classes)
{
	for (u32 c = first; c <= last; c++)
		tfw_shell_classes[c] |= classes;
}

static void add_pairs(const char *list)
{
	for (const char *p = list; *p; p++)
		if (p == list || p[-1] == ' ')
			tfw_shell_pairs[p[0] % 32] |= BIT(p[1] % 32);
}

void tfw_waf_shell_init(void)
{
	classify_range('a', 'z', SH_SMALL | SH_INITIAL);
	classify_range('A', 'Z', SH_CAPITAL | SH_INITIAL);
	classify_range('0', '9', SH_DIGIT);
	classify_range(0x80, 0xff, SH_FOREIGN);
	classify_range(0, 0, SH_BREAK);
	classify(".", SH_DOT);
	classify("-+_@~", SH_SIGN);
	classify(":%", SH_DRIVE);
	classify("?*[", SH_GLOB);
	classify("=", SH_EQUALS);
	classify(" \t\v\f", SH_BLANK | SH_PREAMBLE);
	classify(";|&`\r\n", SH_BREAK);
	classify("\r\n", SH_NEWLINE);
	classify("()", SH_PAREN);
	classify("<>", SH_REDIRECT);
	classify("'\"", SH_QUOTE);
	classify("\\^", SH_ESCAPE);
	classify("$", SH_DOLLAR);
	classify("/", SH_SLASH);
	classify("{}", SH_BRACE);
	classify(",", SH_COMMA);
	classify("`", SH_BACKTICK);
	classify("({@!,", SH_PREAMBLE);
	classify("'\"\\^$/.%~<>", SH_INITIAL);

	tfw_alphabet_init(&tfw_shell_unbroken);
	tfw_alphabet_set_range(&tfw_shell_unbroken, 0, 0xff, true);
	tfw_alphabet_set(&tfw_shell_unbroken, ";|&`\r\n(", false);

	tfw_lexicon_build(&tfw_shell_lexicon, words);
	for (const struct tfw_words *group = words; group->list; group++)
		add_pairs(group->list);
}
