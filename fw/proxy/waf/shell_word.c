// SPDX-License-Identifier: GPL-2.0
/* One word of a command, read as a shell would: without its quotes and empty variables. */
#include "fw/proxy/waf/shell_syntax.h"

#define NAME_MAX_LEN	32
#define SPECIAL		(SH_WORD_END | SH_QUOTE | SH_ESCAPE | SH_DOLLAR | SH_SLASH | \
			 SH_BRACE | SH_COMMA)

struct word {
	u8 *name;		/* what follows the last slash */
	u32 len;
	u32 has;		/* classes of bytes */
	u32 cut;		/* where in the name something first vanished */
	u32 quotes, slashes, variables;
	bool in_bin, in_net;
};

static __always_inline bool starts(const u8 *p, const u8 *end, const char *text, u32 len)
{
	return end - p >= len && !memcmp(p, text, len);
}

static __always_inline bool is_named(const struct word *word, const char *name, u32 len)
{
	return word->len == len && !memcmp(word->name, name, len);
}

/* Where the variable that follows a '$' ends. */
static __always_inline const u8 *skip_variable(const u8 *p, const u8 *end)
{
	if (p == end)
		return p;
	if (*p == '{') {
		while (p < end && *p != '}' && !(sh_class(*p) & (SH_BREAK | SH_PAREN)))
			p++;
		return p + (p < end && *p == '}');
	}
	if (sh_class(*p) & SH_LETTER)
		return sh_skip(p, end, SH_ALNUM);
	return p + (tfw_is_digit(*p) || *p == '@' || *p == '*' || *p == '!');
}

static __always_inline bool is_ifs(const u8 *p, const u8 *end)
{
	return starts(p, end, "$IFS", 4) || starts(p, end, "${IF", 4);
}

static __always_inline bool fits(u8 pattern, u8 c)
{
	return pattern == c || pattern == '?';
}

static __always_inline bool may_be_bin(const struct word *word)
{
	const u8 *name = word->name + (word->len == 4);

	if (word->len - 3 < 2 && fits(name[0], 'b') && fits(name[1], 'i') && fits(name[2], 'n'))
		return true;
	return word->len > 1 && word->name[0] == 'b' && word->has & SH_GLOB;
}

static __always_inline void enter_directory(struct word *word)
{
	if (word->len) {
		word->in_bin = word->slashes && may_be_bin(word);
		word->in_net |= is_named(word, "tcp", 3) || is_named(word, "udp", 3);
	}
	word->has |= SH_SLASH;
	word->slashes++;
	word->len = 0;
	word->cut = 0;
}

static __always_inline const u8 *read_word(struct word *word, u8 signs, const u8 *p, const u8 *end)
{
	while (p < end) {
		u32 class = sh_class(*p);

		if (likely(!(class & SPECIAL))) {
			word->name[word->len++ % NAME_MAX_LEN] = *p++;
			word->has |= class;
			continue;
		}
		if (class & SH_WORD_END) {
			if (!word->len || !starts(p, end, "``", 2))
				break;
			p += 2;
		} else if (class & SH_QUOTE) {
			word->quotes++;
			p++;
		} else if (class & SH_DOLLAR) {
			if (is_ifs(p, end))
				break;
			p = starts(p, end, "$()", 3) ? p + 3 : skip_variable(p + 1, end);
			word->variables++;
			/* "${PATH:0:1}" */
			if (p[-1] == '}' && p[-2] == '1' && p[-3] == ':')
				enter_directory(word);
		} else if (class & SH_SLASH || (*p == '\\' && word->has & (SH_DRIVE | SH_DOT))) {
			enter_directory(word);
			p++;
			continue;
		} else if (class & SH_ESCAPE) {
			p++;
		} else {
			if (signs & SH_IN_BRACES)
				break;
			word->name[word->len++ % NAME_MAX_LEN] = *p++;
		}
		word->has |= class;
		word->cut = word->cut ?: word->len;
	}
	word->has &= ~(SH_PREAMBLE | SH_INITIAL);
	return p;
}

/* Steps over what is a blank only to a shell. */
static __always_inline const u8 *skip_false_blank(struct tfw_shell_command *command,
						  const u8 *p, const u8 *end)
{
	if (p == end || sh_class(*p) & SH_WORD_END)
		return p;
	if (*p != '$')
		return p + 1;
	command->signs |= SH_DISGUISED;
	return skip_variable(p + 1, end);
}

static __always_inline u8 kind_of(const struct word *word)
{
	return word->len <= NAME_MAX_LEN ? sh_kind(word->name, word->len) : SH_UNKNOWN;
}

static __always_inline bool drop_exe(struct word *word)
{
	if (word->len <= 4 || word->len > NAME_MAX_LEN ||
	    !tfw_mem_ieq((const char *)word->name + word->len - 4, ".exe", 4))
		return false;
	word->len -= 4;
	return true;
}

/* "python3.11" */
static __always_inline void drop_version(struct word *word)
{
	u32 len = word->len;

	if (len > NAME_MAX_LEN || !(word->has & SH_DIGIT))
		return;
	while (len && sh_class(word->name[len - 1]) & (SH_DIGIT | SH_DOT))
		len--;
	if (len > 2 && word->name[0] == 'p')
		word->len = len;
}

/* The kind of a program that is named by its @path. */
static __always_inline u8 locate(struct tfw_shell_command *command, const struct word *word,
				 const u8 *path, const u8 *end, u8 kind)
{
	if (!word->len)
		return SH_UNKNOWN;
	if (path[1] == ':' || path[0] == '%') {
		command->signs |= SH_LOCATED;
		return kind;
	}
	if (sh_class(path[0]) & SH_ALNUM)
		return SH_UNKNOWN;
	if (word->in_bin) {
		command->signs |= word->has & SH_GLOB ? SH_DISGUISED : SH_LOCATED;
		return kind > SH_WRAPPER ? kind : SH_TOOL;
	}
	/* Where an intruder can have left a program. */
	if (starts(path, end, "./", 2) || starts(path, end, "/tmp/", 5))
		return SH_NOUN;
	return SH_UNKNOWN;
}

const u8 *tfw_shell_read_name(struct tfw_waf_shell *shell, const u8 *start, const u8 *end)
{
	struct tfw_shell_command *command = &shell->command;
	u8 name[NAME_MAX_LEN] __tfw_uninitialized;
	struct word word = { .name = name };
	const u8 *p = read_word(&word, command->signs, start, end);
	u8 kind;

	if (word.has & SH_CAPITAL && !word.slashes)
		command->signs |= SH_CAPITALS;
	if (word.has & SH_DOT && drop_exe(&word))
		command->signs |= SH_LOCATED;
	else if (word.has & SH_DOT)
		drop_version(&word);
	kind = kind_of(&word);
	if (word.slashes)
		kind = locate(command, &word, start, p, kind);

	if (*start == '$' && starts(start, end, "$'\\", 3) && word.has & SH_DIGIT) {
		/* The name is spelt in octal. */
		kind = SH_TOOL;
		command->signs |= SH_DISGUISED;
	} else if (word.cut && word.cut < word.len) {
		/* One quote is an apostrophe. */
		if (word.quotes == 1)
			kind = SH_UNKNOWN;
		command->signs |= SH_DISGUISED;
	} else if (!word.len && !word.slashes && *start == '$') {
		/* Variables are empty, unless the value has set them. */
		kind = shell->assigned && word.variables > 1 ? SH_QUERY : SH_KEYWORD;
		if (starts(start, p, "$0", 2))
			kind = SH_SHELL;
	}
	command->program = kind;
	if (p < end && *p == ',')
		command->signs |= SH_DISGUISED;
	return skip_false_blank(command, p, end);
}

static __always_inline bool is_secret(const struct word *word)
{
	if (word->in_net && word->slashes >= 4)
		return true;
	if (word->len < 6 || !(word->has & (SH_SLASH | SH_DOT | SH_ESCAPE)))
		return false;
	return is_named(word, "passwd", 6) || kind_of(word) == SH_SECRET;
}

static __always_inline bool is_number(const struct word *word)
{
	return word->has & SH_DIGIT && !(word->has & ~(SH_DIGIT | SH_DOT | SH_QUOTE | SH_DOLLAR));
}

/* Whether the word, whose first and last bytes are given, is unlike any of a sentence. */
static __always_inline bool is_operand(const struct word *word, u8 first, u8 last)
{
	if (first == '-' || first == '+')
		return word->has & SH_ALNUM;
	if (sh_class(first) & (SH_SLASH | SH_DOT | SH_ESCAPE | SH_QUOTE | SH_GLOB) || first == '~')
		return word->has != SH_QUOTE && !(word->has == SH_DOT && word->len > 2);
	if (first == '$' || first == '%')
		return word->has & SH_LETTER || !tfw_is_digit(last);
	if (word->slashes)
		return word->slashes > 1 || word->has & (SH_DOT | SH_DRIVE);
	return word->has & (SH_DOT | SH_EQUALS) && word->has & SH_ALNUM && last != '.' &&
	       last != ',';
}

static __always_inline bool is_aim(u8 program, const struct word *word, const u8 *start)
{
	switch (program) {
	case SH_TIMER:
		return tfw_is_digit(word->name[0]) && word->len;
	case SH_CLIENT:
		return (word->has & (SH_DOT | SH_DRIVE) && *start != '/' && *start != '.') ||
		       is_named(word, "localhost", 9);
	case SH_SHELL:
	case SH_LANGUAGE:
		return (*start == '-' || *start == '/') && word->len &&
		       (word->len == 1 + (*start == '-')) &&
		       strchr("ceir", word->name[word->len - 1]);
	case SH_VERB:
		return is_named(word, "user", 4) || is_named(word, "localgroup", 10);
	}
	return false;
}

const u8 *tfw_shell_read_argument(struct tfw_shell_command *command, const u8 *start,
				  const u8 *end)
{
	u8 name[NAME_MAX_LEN] __tfw_uninitialized;
	struct word word = { .name = name };
	const u8 *p = read_word(&word, command->signs, start, end);

	if (p == start)
		return skip_false_blank(command, p, end);
	if (word.len && is_aim(command->program, &word, start))
		command->signs |= SH_AIMED;
	if (is_secret(&word))
		command->signs |= SH_PRYING;

	if (is_number(&word) || (command->program == SH_TIMER && tfw_is_digit(*start))) {
		command->operands |= word.has & SH_DOT && p[-1] != '.' ? SH_SYNTAX : SH_NUMBER;
	} else if (is_operand(&word, *start, p[-1])) {
		command->operands |= SH_SYNTAX;
	} else if (word.len) {
		if (!command->operands && !command->words)
			command->signs |= SH_WORDY;
		if (!(sh_class(p[-1]) & (SH_ALNUM | SH_QUOTE | SH_DOLLAR)))
			command->signs |= SH_PUNCTUATED;
		command->words += command->words < U8_MAX;
	}
	return skip_false_blank(command, p, end);
}
