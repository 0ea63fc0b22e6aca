/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Command injection: a value that ends the command line it is put in, as sh, cmd.exe
 * or PowerShell reads it, and starts a command of its own. value.h has the contract.
 */
#ifndef TFW_WAF_SHELL_H
#define TFW_WAF_SHELL_H

#include "fw/proxy/waf/value.h"

/* What stands before a break. It is read only once a command has been found. */
struct tfw_shell_lead {
	u32 read;
	u32 words;
	u32 has;		/* classes of bytes */
	u8 doubt;
	bool in_word;
	bool broke_early;	/* after an argument at most */
};

/* What follows a break, as far as it has been read. */
struct tfw_shell_command {
	u8 program;		/* its kind */
	u8 signs;
	u8 arguments;
	u8 operands;		/* the sorts of arguments that no sentence has */
	u8 words;		/* how many arguments might be prose */
	bool is_counted;
};

struct tfw_waf_shell {
	u32 pos;
	u32 start;		/* of the last break */
	u32 commands;
	u8 stage;
	u8 joint;		/* the kind of that break */
	u8 closer;		/* of the open substitution */
	bool assigned;
	struct tfw_shell_command command;
	struct tfw_shell_lead lead;
};

#define TFW_SHELL_BREAKS	(TFW_MARK(';') | TFW_MARK('|') | TFW_MARK('&') |	\
				 TFW_MARK('`') | TFW_MARK('\n') | TFW_MARK('\r'))
/* With one of these, a parenthesis may open a substitution or a function. */
#define TFW_SHELL_OPENERS	(TFW_MARK('$') | TFW_MARK('<') | TFW_MARK('>') | TFW_MARK('{'))

void tfw_waf_shell_init(void);
int tfw_waf_scan_shell(struct tfw_waf_shell *shell, const struct tfw_waf_value *value, u32 until);

static inline bool tfw_waf_may_be_shell(const struct tfw_waf_value *value)
{
	return value->marks & TFW_SHELL_BREAKS ||
	       (value->marks & TFW_MARK('(') && value->marks & TFW_SHELL_OPENERS);
}

#endif /* TFW_WAF_SHELL_H */
