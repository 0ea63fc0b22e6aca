// SPDX-License-Identifier: GPL-2.0
/*
 * The text around a command. An injection follows nothing, or what the application
 * expects: an argument. A manual has a sentence there, or markup, or another command.
 */
#include "fw/proxy/waf/shell_syntax.h"

#define FEW_WORDS	4
#define CODE		(SH_PAREN | SH_BRACE | SH_BACKTICK | SH_DOLLAR | SH_REDIRECT | SH_EQUALS)

/* Whether the text opens with a command, a prompt, a bullet or a comment's mark. */
static bool opens_as_script(const u8 *start, const u8 *end)
{
	const u8 *word = sh_skip(start, end, SH_BLANK);
	const u8 *p = sh_span(&tfw_shell_name, word, end);

	if (word == end)
		return false;
	if (p > word)
		return p + 1 < end && *p == ' ' && sh_kind(word, p - word) > SH_SECRET;
	if (*word == '#' || *word == '[' || (*word == '.' && end - word > 2 && word[1] != '.'))
		return true;
	return end - word > 1 && word[1] == ' ' && !(sh_class(*word) & (SH_QUOTE | SH_BREAK)) &&
	       *word != ')';
}

static u8 doubt_of_lead(const struct tfw_shell_lead *lead)
{
	if (!(lead->has & (SH_ALNUM | SH_FOREIGN)))
		return SH_FAINT;
	if (lead->has & SH_NEWLINE || (lead->words > 1 && lead->has & CODE))
		return SH_TELLTALE;
	if (lead->words > FEW_WORDS)
		return SH_PROBE;
	if (lead->words > 1)
		return SH_SHAPED;
	return lead->has & (SH_DIGIT | SH_DOT | SH_QUOTE | SH_SLASH) ? SH_FAINT : SH_BARE;
}

/* Takes in the text up to @end. */
static void read_lead(struct tfw_shell_lead *lead, const u8 *data, const u8 *end)
{
	u32 has = lead->has, words = lead->words, before = lead->in_word;

	if (!lead->doubt && opens_as_script(data, end)) {
		lead->doubt = SH_TELLTALE;
		return;
	}
	for (const u8 *p = data + lead->read; p < end; p++) {
		u32 class = sh_class(*p);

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
	if (start > value->data && !(sh_class(start[-1]) & (SH_ALNUM | SH_DOT | SH_QUOTE)) &&
	    shell->lead.doubt > SH_BARE)
		return true;
	if (start > value->data && start[-1] == '`')
		return true;
	if (*p != '`' || ++p == end)
		return false;
	if (*p == ' ')
		return end - p > 1 && !(sh_class(p[1]) & (SH_BREAK | SH_QUOTE | SH_BLANK)) &&
		       p[1] != '#';
	return *p == ',' || *p == ':' || *p == ']' || *p == ')' || *p == '\n' || *p == '*' ||
	       (*p == '.' && (p + 1 == end || !(sh_class(p[1]) & SH_ALNUM)));
}

/* "name;id;email" */
static bool is_list_item(const struct tfw_waf_shell *shell, const struct tfw_waf_value *value,
			 const u8 *p)
{
	const u8 *end = value->data + value->len, *next;

	if (shell->joint == '&' && shell->lead.has & SH_EQUALS && !(value->marks & TFW_MARK(' ')))
		return true;
	if (p == end || *p != value->data[shell->start] || shell->start < 2)
		return false;
	next = sh_skip(p + 1, end, SH_BLANK | SH_NEWLINE);
	return end - next > 1 && sh_class(next[0]) & SH_ALNUM &&
	       !(shell->lead.has & (SH_QUOTE | SH_DOT));
}

static bool is_table_row(const struct tfw_waf_shell *shell, const struct tfw_waf_value *value,
			 const u8 *p)
{
	const u8 *last = value->data + value->len - 1;

	return value->data[0] == '|' && *last == '|' && (shell->start || p < last);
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
	if (evidence >= SH_TELLTALE)
		return true;

	switch (shell->joint) {
	case '\n':
		if (lead->doubt > SH_BARE || (shell->start && start[-1] == ':'))
			return false;
		break;
	case '|':
		if (is_table_row(shell, value, p))
			return false;
		break;
	case '(':
	case '`':
		/* An assignment in a script. */
		return !(lead->has & SH_EQUALS) || lead->has & SH_GLOB;
	}
	return evidence > SH_BARE || !is_list_item(shell, value, p);
}
