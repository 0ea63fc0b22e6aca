// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the breaks in a value, and weighs the command after each. Quotes are not
 * tracked: whichever of them the value is put in, it can close. So one pass serves
 * for a bare argument and for both kinds of quoted one.
 */
#include "fw/proxy/waf/shell_syntax.h"

enum { IN_TEXT, AT_NAME, AT_ARGUMENT, AT_END, CONVICTED };

#define EACH_BYTE	0x0101010101010101ULL
#define FEW_ARGUMENTS	3
#define SHORTEST_SECRET	7
/* No text is as thick with commands as this, and to weigh them all would be slow. */
#define FLOOD_START	4
#define FLOOD_SPACING	10

static __always_inline const u8 *find_byte(const u8 *p, const u8 *end, u8 c)
{
	for (; end - p >= 8; p += 8) {
		u64 differs = get_unaligned_le64(p) ^ c * EACH_BYTE;
		u64 found = (differs - EACH_BYTE) & ~differs & 0x80 * EACH_BYTE;

		if (found)
			return p + __ffs(found) / 8;
	}
	while (p < end && *p != c)
		p++;
	return p;
}

/* A URL or a User-Agent has one kind of break, which is found eight bytes at a time. */
static __always_inline u8 only_break(u64 marks)
{
	if (marks & TFW_MARK('(') && marks & TFW_SHELL_OPENERS)
		return 0;
	marks &= TFW_SHELL_BREAKS;
	return marks == TFW_MARK(';') ? ';' : marks == TFW_MARK('&') ? '&' : 0;
}

static __always_inline const u8 *find_break(const u8 *p, const u8 *end, u8 only)
{
	if (only)
		return find_byte(p, end, only);
	return (const u8 *)tfw_skip(&tfw_shell_unbroken, (const char *)p, (const char *)end);
}

/* Dismisses most breaks by the first bytes after them, at @p. */
static __always_inline bool may_start_command(const u8 *p, const u8 *end, u64 marks)
{
	const u64 assignment = TFW_MARK('=') | TFW_MARK(' ');
	u32 first, second;

	if (end - p < 2)
		return false;
	p += *p == ' ' && end - p > 2;
	first = sh_class(p[0]);
	if (!(first & SH_INITIAL))
		return first & SH_PREAMBLE;
	second = sh_class(p[1]);
	if (first & SH_LETTER && second & SH_ALNUM)
		return tfw_shell_pairs[p[0] % 32] >> p[1] % 32 & 1 || !(~marks & assignment);
	if (second & SH_WORD_END)
		return second & SH_BACKTICK || first & SH_REDIRECT;
	return end - p > 2 && (!(sh_class(p[2]) & SH_WORD_END) || p[2] == '`' || p[1] == '0' ||
			       second & (SH_EQUALS | SH_LETTER));
}

/* Old versions of bash run what follows a function in a variable of the environment. */
static __always_inline bool is_shellshock(const struct tfw_waf_value *value, const u8 *p)
{
	const u8 *end = value->data + value->len;

	if (end - p < 6 || p[1] != ')')
		return false;
	if (p > value->data && !(sh_class(p[-1]) & (SH_EQUALS | SH_QUOTE)) &&
	    (end - p < 8 || (memcmp(p + 2, " { :;", 5) && memcmp(p + 2, " {:;}", 5))))
		return false;
	p = sh_skip(p + 2, end, SH_BLANK);
	return end - p > 2 && *p == '{' && value->marks & TFW_MARK(';') &&
	       value->marks & TFW_MARK('}');
}

static __always_inline u8 read_break(struct tfw_waf_shell *shell,
				     const struct tfw_waf_value *value, const u8 *p)
{
	const u8 *next = p + 1;
	u8 joint = *p;

	if (joint == '(') {
		if (p == value->data || !(sh_class(p[-1]) & (SH_DOLLAR | SH_REDIRECT))) {
			shell->start = p - value->data;
			return is_shellshock(value, p) ? CONVICTED : IN_TEXT;
		}
		shell->closer = ')';
		p--;
	} else if (joint == '`') {
		shell->closer = shell->closer == '`' ? 0 : '`';
		if (!shell->closer)
			return IN_TEXT;
	}
	if (!may_start_command(next, value->data + value->len, value->marks))
		return IN_TEXT;
	shell->joint = joint == '\r' ? '\n' : joint;
	shell->start = p - value->data;
	shell->command = (struct tfw_shell_command){};
	return AT_NAME;
}

static __always_inline u8 stage_after_name(struct tfw_waf_shell *shell)
{
	struct tfw_shell_command *command = &shell->command;

	if (command->program < SH_KEYWORD && !(command->signs & SH_DISGUISED))
		return IN_TEXT;
	if (!command->is_counted && ++shell->commands > FLOOD_START + shell->start / FLOOD_SPACING)
		return CONVICTED;
	command->is_counted = true;
	if (command->program > SH_WRAPPER)
		return AT_ARGUMENT;
	return command->program < SH_KEYWORD || command->signs & SH_CAPITALS ? IN_TEXT : AT_NAME;
}

/* Capitals make a word a name or a title, but not in "Write-Output" or a batch file's "ECHO". */
static __always_inline bool is_written_so(u8 program, u32 has)
{
	return has & SH_SIGN || (program == SH_ECHO && !(has & SH_SMALL));
}

/* A command may follow an assignment or a redirection. */
static __always_inline u8 skip_prefix(const struct tfw_waf_value *value, const u8 **at)
{
	const u8 *p = *at + 1, *end = value->data + value->len;

	*at = p;
	if (!(value->marks & TFW_MARK(' ')))
		return IN_TEXT;
	while (p < end && !(sh_class(*p) & SH_WORD_END))
		p++;
	*at = p;
	return p < end && *p == ' ' ? AT_NAME : IN_TEXT;
}

static __always_inline u8 read_name(struct tfw_waf_shell *shell,
				    const struct tfw_waf_value *value, const u8 **at)
{
	struct tfw_shell_command *command = &shell->command;
	const u8 *name = *at, *end = value->data + value->len, *p;
	u32 class, has = 0;

	for (;; name++) {
		*at = name;
		if (name == end)
			return IN_TEXT;
		class = sh_class(*name);
		if (!(class & SH_PREAMBLE))
			break;
		if (*name == '{')
			command->signs |= SH_IN_BRACES;
		else if (*name == '(')
			shell->closer = ')';
	}
	if (!(class & SH_INITIAL)) {
		if (command->program != SH_WRAPPER || *name != '-')
			return IN_TEXT;
		command->program = SH_VERB;
		return AT_ARGUMENT;
	}
	if (class & SH_REDIRECT)
		return end - name > 1 && name[1] == '/' ? skip_prefix(value, at) : IN_TEXT;
	for (p = name; class & (SH_ALNUM | SH_SIGN); class = sh_class(*p)) {
		has |= class;
		if (++p == end) {
			class = SH_BREAK;
			break;
		}
	}
	*at = p;
	if (class & SH_EQUALS) {
		shell->assigned = true;
		return skip_prefix(value, at);
	}
	if (class & SH_WORD_END & ~SH_BACKTICK &&
	    !(class & SH_BACKTICK && end - p > 1 && p[1] == '`')) {
		command->program = sh_kind(name, p - name);
		if (has & SH_CAPITAL && !is_written_so(command->program, has))
			command->signs |= SH_CAPITALS;
	} else {
		*at = tfw_shell_read_name(shell, name, end);
	}
	return stage_after_name(shell);
}

/* Past the first few arguments, only one long enough to name a secret can matter. */
static __always_inline bool skip_short_argument(const u8 **at, const u8 *end)
{
	const u8 *p = *at;

	end = p + min_t(size_t, end - p, SHORTEST_SECRET);
	while (p < end && !(sh_class(*p) & (SH_WORD_END | SH_COMMA)))
		p++;
	if (p - *at >= SHORTEST_SECRET || **at == '#' || (p == *at && *p != ','))
		return false;
	*at = p + (p == *at);
	return true;
}

static __always_inline u8 read_argument(struct tfw_waf_shell *shell, const u8 **at, const u8 *end)
{
	struct tfw_shell_command *command = &shell->command;
	const u8 *p = sh_skip(*at, end, SH_BLANK | SH_REDIRECT);
	bool is_first = !command->operands && !command->words;

	*at = p;
	if (p == end)
		return AT_END;
	if (sh_class(*p) & SH_BREAK) {
		if (*p == '`' && shell->closer != '`' && command->program >= SH_ECHO &&
		    command->program <= SH_CLIENT)
			command->operands |= SH_SYNTAX;
		return AT_END;
	}
	if (command->arguments < FEW_ARGUMENTS)
		command->arguments++;
	else if (skip_short_argument(at, end))
		return AT_ARGUMENT;
	switch (*p) {
	case '#':
		return AT_END;
	case ')':
		return shell->closer == ')' || !is_first ? AT_END : IN_TEXT;
	case '(':
		/* A call in some other language, or an aside. */
		return is_first && command->program != SH_SHELL ? IN_TEXT : AT_END;
	case '=':
		if (is_first)
			return IN_TEXT;
		break;
	}
	*at = tfw_shell_read_argument(command, p, end);
	return AT_ARGUMENT;
}

static __always_inline u8 weigh_bare(const struct tfw_shell_command *command)
{
	if (command->signs & SH_LOCATED)
		return command->program >= SH_SHELL ? SH_PROBE : SH_SHAPED;
	switch (command->program) {
	case SH_SURVEY:
		return SH_PROBE;
	case SH_QUERY:
	case SH_SHELL:
		return command->signs & SH_CAPITALS ? SH_FAINT : SH_BARE;
	case SH_NOUN:
		return command->signs & SH_CAPITALS ? SH_NOTHING : SH_FAINT;
	}
	return SH_NOTHING;
}

/* The first argument is a plain word, as it would be in a sentence. */
static __always_inline u8 weigh_wordy(const struct tfw_shell_command *command)
{
	if (command->program == SH_SURVEY || command->signs & SH_LOCATED)
		return command->words == 1 ? SH_BARE : SH_FAINT;
	if (command->signs & SH_CAPITALS)
		return SH_NOTHING;
	if (command->program == SH_ECHO)
		return command->words == 1 ? SH_SHAPED : SH_BARE;
	if (command->signs & SH_PUNCTUATED || command->words > 2 ||
	    (command->words > 1 && command->program != SH_TOOL && !(command->signs & SH_AIMED)))
		return SH_NOTHING;
	if (command->signs & SH_AIMED && command->program == SH_VERB)
		return SH_SHAPED;
	if (command->operands & SH_SYNTAX || (command->program == SH_TOOL && command->words == 1))
		return SH_BARE;
	return command->words == 1 || command->operands ? SH_FAINT : SH_NOTHING;
}

static __always_inline u8 weigh(const struct tfw_shell_command *command)
{
	if (command->signs & SH_DISGUISED)
		return SH_TELLTALE;
	if (command->signs & SH_PRYING)
		return command->signs & SH_WORDY && command->words > 1 ? SH_BARE : SH_TELLTALE;
	if (command->signs & SH_WORDY)
		return weigh_wordy(command);
	if (!command->operands)
		return weigh_bare(command);
	if (command->words > 2 || (command->words && command->program == SH_TIMER))
		return SH_FAINT;
	if (command->signs & SH_AIMED || command->program == SH_SURVEY)
		return SH_PROBE;
	if (command->operands == SH_NUMBER && command->program != SH_TOOL &&
	    command->program != SH_ECHO)
		return command->signs & SH_CAPITALS || command->words ? SH_NOTHING : SH_FAINT;
	return command->program == SH_FILTER ? SH_FAINT : SH_SHAPED;
}

/* An injection ends its value, or leaves a quote or a comment to swallow what follows. */
static __always_inline bool is_parting_shot(const struct tfw_waf_shell *shell,
					    const struct tfw_waf_value *value, const u8 *p)
{
	const u8 *end = value->data + value->len, *start = value->data + shell->start;

	if (shell->joint != ';') {
		bool is_substitution = shell->joint == '`' || shell->joint == '(';

		/* A lone '&' or '|' joins words too, and Markdown puts a blank before code. */
		if (!shell->start || shell->joint == '\n' ||
		    (is_substitution ? !(sh_class(start[-1]) & SH_ALNUM) : start[-1] != *start))
			return false;
	}
	if (end - p < 2 || *p == '#' || end[-1] == '#')
		return true;
	return sh_class(end[-1]) & SH_QUOTE && sh_class(end[-2]) & (SH_BLANK | SH_BREAK);
}

/* No list of words is joined by "&&" or by a substitution. */
static __always_inline bool is_shell_joint(const struct tfw_waf_shell *shell,
					   const struct tfw_waf_value *value)
{
	const u8 *start = value->data + shell->start;

	if (shell->joint == '(' || !shell->start)
		return shell->joint == '(';
	if (shell->joint == '`')
		return sh_class(start[-1]) & SH_ALNUM;
	return shell->joint == '&' && start[-1] == '&';
}

static __always_inline u8 end_command(struct tfw_waf_shell *shell,
				      const struct tfw_waf_value *value, const u8 *p)
{
	u8 evidence = weigh(&shell->command), program = shell->command.program;

	if (evidence > SH_FAINT && (program >= SH_QUERY || evidence == SH_PROBE) &&
	    is_parting_shot(shell, value, p))
		evidence = max(evidence + 1, SH_PROBE);
	else if (evidence == SH_FAINT && is_shell_joint(shell, value))
		evidence = SH_BARE;
	if (!evidence || evidence < shell->lead.doubt)
		return IN_TEXT;
	tfw_waf_spend(value, 300);
	return tfw_shell_convicts(shell, value, p, evidence) ? CONVICTED : IN_TEXT;
}

int tfw_waf_scan_shell(struct tfw_waf_shell *shell, const struct tfw_waf_value *value, u32 until)
{
	const u8 *p = value->data + shell->pos, *end = value->data + value->len;
	const u8 *stop = value->data + until;
	u8 sought = only_break(value->marks), stage = shell->stage;

	/* Perl's open() runs a name that ends in a pipe. */
	if (unlikely(end[-1] == '|') && !shell->pos && sh_class(end[-2]) & SH_ALNUM) {
		shell->joint = '|';
		stage = AT_NAME;
	}
	while (p < stop || (stop == end && stage == AT_ARGUMENT)) {
		const u8 *word;

		while (stage == IN_TEXT) {
			p = find_break(p, stop, sought);
			if (p == stop)
				goto out;
			tfw_waf_spend(value, 45);
			stage = read_break(shell, value, p++);
		}
		word = p;
		if (stage == AT_NAME)
			stage = read_name(shell, value, &p);
		if (stage == AT_ARGUMENT)
			stage = read_argument(shell, &p, end);
		tfw_waf_spend(value, 130 + 16 * (p - word));
		if (stage == AT_END)
			stage = end_command(shell, value, p);
		if (stage == CONVICTED)
			return shell->start;
	}
out:
	shell->pos = p - value->data;
	shell->stage = stage;
	return TFW_WAF_CLEAN;
}
