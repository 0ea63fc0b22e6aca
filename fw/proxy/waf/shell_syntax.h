/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the shell detector share. A command is an injection if the
 * evidence in it is at least the doubt that the text around it raises.
 */
#ifndef TFW_WAF_SHELL_SYNTAX_H
#define TFW_WAF_SHELL_SYNTAX_H

#include "fw/proxy/waf/lexicon.h"
#include "fw/proxy/waf/shell.h"

/* Classes of bytes. */
#define SH_SMALL	BIT(0)
#define SH_CAPITAL	BIT(1)
#define SH_DIGIT	BIT(2)
#define SH_DOT		BIT(3)
#define SH_SIGN		BIT(4)
#define SH_DRIVE	BIT(5)		/* after it, a backslash is Windows's slash */
#define SH_GLOB		BIT(6)
#define SH_EQUALS	BIT(7)
#define SH_FOREIGN	BIT(8)
#define SH_BLANK	BIT(9)
#define SH_BREAK	BIT(10)
#define SH_NEWLINE	BIT(11)
#define SH_PAREN	BIT(12)
#define SH_REDIRECT	BIT(13)
#define SH_QUOTE	BIT(14)
#define SH_ESCAPE	BIT(15)
#define SH_DOLLAR	BIT(16)
#define SH_SLASH	BIT(17)
#define SH_BRACE	BIT(18)
#define SH_COMMA	BIT(19)
#define SH_BACKTICK	BIT(20)
#define SH_PREAMBLE	BIT(21)		/* may stand between a break and its command */
#define SH_INITIAL	BIT(22)		/* may start a command */

#define SH_LETTER	(SH_SMALL | SH_CAPITAL)
#define SH_ALNUM	(SH_LETTER | SH_DIGIT)
#define SH_WORD_END	(SH_BLANK | SH_BREAK | SH_PAREN | SH_REDIRECT)

/* Kinds of words. */
enum {
	SH_UNKNOWN,
	SH_SECRET,		/* a file that only an intruder would name */
	SH_CHORE,		/* starts a line of a script or a manual, and no attack */
	SH_KEYWORD,		/* a command follows */
	SH_WRAPPER,		/* the same, but a program itself */
	SH_VERB,		/* an English word too, and of no use alone */
	SH_NOUN,		/* an English word too, and runs alone */
	SH_FILTER,
	SH_LANGUAGE,
	SH_TOOL,
	SH_ECHO,
	SH_TIMER,
	SH_CLIENT,		/* takes a host */
	SH_SHELL,
	SH_QUERY,		/* tells something with no argument */
	SH_SURVEY,		/* the same, and is hardly ever anything else */
};

enum {
	SH_NOTHING,
	SH_FAINT,		/* date; cat flag */
	SH_BARE,		/* id */
	SH_SHAPED,		/* rm -rf x */
	SH_PROBE,		/* sleep 5 */
	SH_TELLTALE,		/* cat /etc/passwd; w'h'oami */
};

/* Signs in a command. */
#define SH_DISGUISED	BIT(0)
#define SH_CAPITALS	BIT(1)
#define SH_LOCATED	BIT(2)		/* named by its path */
#define SH_AIMED	BIT(3)		/* has the argument that makes it a probe */
#define SH_PRYING	BIT(4)		/* names a secret */
#define SH_WORDY	BIT(5)		/* the first argument might be prose */
#define SH_PUNCTUATED	BIT(6)
#define SH_IN_BRACES	BIT(7)

/* Sorts of operands. */
#define SH_NUMBER	BIT(0)
#define SH_SYNTAX	BIT(1)		/* an option, a path, a host, a variable */

extern u32 tfw_shell_classes[256];
/* For each letter, those that follow it at the start of some word of the lexicon. */
extern u32 tfw_shell_pairs[32];
extern struct tfw_lexicon tfw_shell_lexicon;
extern struct tfw_alphabet tfw_shell_unbroken;

static __always_inline u32 sh_class(u8 c)
{
	return tfw_shell_classes[c];
}

static __always_inline const u8 *sh_skip(const u8 *p, const u8 *end, u32 classes)
{
	while (p < end && sh_class(*p) & classes)
		p++;
	return p;
}

static __always_inline u8 sh_kind(const u8 *word, u32 len)
{
	return len < 2 ? SH_UNKNOWN : tfw_lexicon_find(&tfw_shell_lexicon, word, len);
}

/* Each reads the word at @p into @shell's command, and returns where it ends. */
const u8 *tfw_shell_read_name(struct tfw_waf_shell *shell, const u8 *p, const u8 *end);
const u8 *tfw_shell_read_argument(struct tfw_shell_command *command, const u8 *p, const u8 *end);

/* Whether the command that ends at @p, with @evidence in it, is an injection. */
bool tfw_shell_convicts(struct tfw_waf_shell *shell, const struct tfw_waf_value *value,
			const u8 *p, u8 evidence);

#endif /* TFW_WAF_SHELL_SYNTAX_H */
