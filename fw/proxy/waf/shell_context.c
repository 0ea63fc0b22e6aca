// SPDX-License-Identifier: GPL-2.0
/*
 * The text around a command. An injection follows nothing, or what the application
 * expects: an argument. A manual has a sentence there, or markup, or another command.
 */
#include "fw/proxy/waf/shell_syntax.h"

#define FEW_WORDS	4
#define CODE		(SH_PAREN | SH_BRACE | SH_BACKTICK | SH_DOLLAR | SH_REDIRECT | SH_EQUALS)

/* The doubt in a text that opens with a command, a prompt, a bullet or other markup. */
static u8 doubt_of_opening(const u8 *start, const u8 *end)
{
	const u8 *word = sh_skip(start, end, SH_BLANK);
	const u8 *p = sh_skip(word, end, SH_ALNUM);

	if (end - word < 2)
		return SH_FAINT;
	if (p > word) {
		if (end - p > 1 && *p == ' ' && sh_kind(word, p - word) > SH_SECRET)
			return SH_PROBE;
		return end - p == 2 && p[0] == '.' && p[1] == ' ' ? SH_PROBE : SH_FAINT;
	}
	if (*word == '#' || *word == '`' || *word == '[')
		return SH_PROBE;
	if (word[1] == ' ' && !(sh_class(*word) & (SH_QUOTE | SH_BREAK)) && *word != ')')
		return SH_PROBE;
	return SH_FAINT;
}

static u8 doubt_of_lead(const struct tfw_shell_lead *lead)
{
	if (!lead->words)
		return SH_FAINT;
	if (lead->broke_early && !(lead->has & SH_NEWLINE))
		return SH_BARE;
	if (lead->has & SH_NEWLINE || (lead->words > 1 && lead->has & CODE))
		return SH_TELLTALE;
	if (lead->words > FEW_WORDS)
		return SH_PROBE;
	if (lead->words > 1)
		return SH_SHAPED;
	if (lead->has & SH_EQUALS)
		return SH_BARE;
	return lead->has & (SH_DIGIT | SH_DOT | SH_QUOTE | SH_SLASH) ? SH_FAINT : SH_BARE;
}

/* Takes in the text up to @end. */
static void read_lead(struct tfw_shell_lead *lead, const u8 *data, const u8 *end)
{
	u32 has = lead->has, words = lead->words, before = lead->in_word;

	while (end > data + lead->read && sh_class(end[-1]) & SH_BREAK && end[-1] != '`')
		end--;
	if (!lead->doubt)
		lead->doubt = doubt_of_opening(data, end);
	for (const u8 *p = data + lead->read; p < end; p++) {
		u32 class = sh_class(*p);

		if (class & SH_BREAK && words <= 1 && !(has & CODE))
			lead->broke_early |= has & SH_DOT || (*p == ';' && (!words || has & SH_DIGIT));
		has |= class;
		if (class & SH_BLANK) {
			before = false;
		} else if (!before && class & (SH_ALNUM | SH_FOREIGN)) {
			before = true;
			words++;
		}
	}
	lead->read = end - data;
	lead->has = has;
	lead->words = words;
	lead->in_word = before;
	lead->doubt = max(lead->doubt, doubt_of_lead(lead));
}

/* Markdown sets its backticks off from the text, and the text goes on after them. */
static bool is_inline_code(const struct tfw_waf_shell *shell, const struct tfw_waf_value *value,
			   const u8 *p)
{
	const u8 *end = value->data + value->len, *start = value->data + shell->start;

	if (p == end)
		return true;
	if (start > value->data && sh_class(start[-1]) & SH_ALNUM)
		return false;
	if (start > value->data && (start[-1] == '`' || shell->lead.doubt > SH_BARE))
		return true;
	if (*p != '`')
		return (end[-1] != '`' && end[-2] != '`') || *p == '\n';
	if (++p == end)
		return false;
	/* Older manuals quote `like this', so that every backtick opens. */
	if (p[-2] == ' ' && sh_class(*p) & SH_ALNUM)
		return true;
	if (*p == ' ')
		return end - p > 1 && !(sh_class(p[1]) & (SH_BREAK | SH_QUOTE)) && p[1] != '#';
	return *p == ',' || *p == ':' || *p == ']' || *p == ')' || *p == '\n' || *p == '*' ||
	       (*p == '.' && (p + 1 == end || !(sh_class(p[1]) & SH_ALNUM)));
}

/* "name;id;email" */
static bool is_list_item(const struct tfw_waf_shell *shell, const struct tfw_waf_value *value,
			 const u8 *p)
{
	const u8 *end = value->data + value->len, *next;

	if (shell->joint == '&' && shell->lead.has & (SH_EQUALS | SH_GLOB) &&
	    !(value->marks & TFW_MARK(' ')) && value->data[shell->start - 1] != '&')
		return true;
	if (p == end || *p != value->data[shell->start] || shell->start < 2)
		return false;
	next = sh_skip(p + 1, end, SH_BLANK | SH_NEWLINE);
	return end - next > 1 && sh_class(next[0]) & SH_ALNUM &&
	       !shell->lead.broke_early &&
	       (shell->lead.has & SH_EQUALS || !(shell->lead.has & (SH_QUOTE | SH_DOT | SH_DIGIT)));
}

static bool is_table_row(const struct tfw_waf_shell *shell, const struct tfw_waf_value *value,
			 const u8 *p)
{
	const u8 *last = value->data + value->len - 1;

	if (p <= last && *p == '|' && p[-1] == ' ' && p[-2] == ' ')
		return true;
	return value->data[0] == '|' && *last == '|' && (shell->start || p < last);
}

/* Most newlines just end a line, so one counts only after an argument, or before a telltale. */
static bool is_next_line(const struct tfw_waf_shell *shell, const u8 *data, u8 evidence)
{
	const struct tfw_shell_lead *lead = &shell->lead;
	const u8 *start = data + shell->start;

	if (evidence >= SH_TELLTALE)
		return lead->has & (SH_BACKTICK | SH_NEWLINE) && lead->doubt > SH_BARE;
	if (!lead->words)
		return lead->has & (SH_BRACE | SH_EQUALS | SH_GLOB | SH_SIGN | SH_DRIVE | SH_DOT);
	return lead->doubt > SH_BARE || data[lead->read - 1] == ':' || data[lead->read - 1] == ',' ||
	       (tfw_is_blank(start[1]) && tfw_is_blank(start[2]));
}

/* "DIR=$(pwd)", "$(pwd)/build", "-f $(cat x) or so", or jQuery's "$(id).hide()" */
static bool is_scripted(const struct tfw_waf_shell *shell, const struct tfw_waf_value *value,
			const u8 *p)
{
	const u8 *end = value->data + value->len;

	if (shell->lead.has & SH_EQUALS && !(shell->lead.has & SH_GLOB))
		return true;
	if (end - p > 4 && *p == ')' && p[1] == ' ' && sh_class(p[2]) & SH_SMALL &&
	    sh_class(end[-1]) & (SH_SMALL | SH_DOT))
		return true;
	if (end - p < 3 || *p != ')' || shell->command.program != SH_QUERY)
		return false;
	return p[1] == '/' || (p[1] == '.' && (end[-1] == ';' || end[-1] == ')'));
}

/* "reverb & echo effects" */
static bool is_conjunction(const struct tfw_waf_shell *shell, const u8 *start)
{
	const struct tfw_shell_command *command = &shell->command;

	if (!(command->signs & SH_WORDY) || command->signs & SH_AIMED || !shell->start)
		return false;
	if (start[-1] != ' ' || !shell->lead.words || shell->lead.has & (SH_DOT | SH_QUOTE))
		return false;
	return shell->lead.doubt > SH_FAINT || command->program == SH_VERB;
}

/* One line of a script, that goes on in the next. */
static bool is_continued(const struct tfw_waf_value *value)
{
	const u8 *last = value->data + value->len - 1;

	return *last == '\\' && last[-1] == ' ';
}

bool tfw_shell_convicts(struct tfw_waf_shell *shell, const struct tfw_waf_value *value,
			const u8 *p, u8 evidence)
{
	const u8 *start = value->data + shell->start;
	struct tfw_shell_lead *lead = &shell->lead;

	if (lead->doubt < SH_TELLTALE)
		read_lead(lead, value->data, start);
	if (evidence < lead->doubt)
		return false;
	if (shell->closer == '`' && is_inline_code(shell, value, p))
		return false;
	if (shell->joint == '\n' && is_next_line(shell, value->data, evidence))
		return false;
	if (evidence >= SH_TELLTALE)
		return true;

	if (is_continued(value))
		return false;
	switch (shell->joint) {
	case '|':
		/* The rest of a pipeline that began on the line before. */
		if (shell->command.program == SH_FILTER)
			return false;
		if (is_table_row(shell, value, p))
			return false;
		break;
	case '&':
		if (is_conjunction(shell, start))
			return false;
		break;
	case '(':
	case '`':
		return !is_scripted(shell, value, p);
	}
	return evidence > SH_BARE || !is_list_item(shell, value, p);
}
