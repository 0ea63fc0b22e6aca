// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/config/value.h"

struct unit {
	const char *suffix;
	u64 factor;
};

struct quantity {
	const char *description;
	bool any_case;
	struct unit units[7];	/* largest first */
};

static const struct quantity integers = {
	"a whole number", false, { { "", 1 } }
};

static const struct quantity sizes = {
	"a size (a whole number of bytes, or with K, M or G)", true,
	{ { "G", SZ_1G }, { "M", SZ_1M }, { "K", SZ_1K }, { "", 1 } }
};

static const struct quantity times = {
	"a time (a whole number of seconds, or with ms, s, m, h or d)", false,
	{ { "d", TFW_CFG_DAY_MS }, { "h", 3600000 }, { "m", 60000 },
	  { "s", 1000 }, { "", 1000 }, { "ms", 1 } }
};

/* Takes the digits off the front of @text. Returns 0, -EINVAL or -ERANGE. */
static int take_digits(struct tfw_str *text, u64 *n)
{
	u32 base = 10, first = 0, i;
	bool overflow = false;

	if (text->len > 2 && text->data[0] == '0') {
		if (tolower((u8)text->data[1]) == 'x')
			base = 16;
		if (tolower((u8)text->data[1]) == 'b')
			base = 2;
		first = base == 10 ? 0 : 2;
	}
	*n = 0;
	for (i = first; i < text->len; i++) {
		u64 digit = hex_to_bin(text->data[i]);

		if (digit >= base)
			break;
		overflow |= check_mul_overflow(*n, (u64)base, n);
		overflow |= check_add_overflow(*n, digit, n);
	}
	*text = tfw_str(text->data + i, text->len - i);
	if (i == first)
		return -EINVAL;
	return overflow ? -ERANGE : 0;
}

static int fail_range(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		      const struct quantity *q, u64 min, u64 max)
{
	const struct unit *low = q->units, *high = q->units;

	while (min % low->factor)
		low++;
	while (max % high->factor)
		high++;
	return tfw_cfg_fail(r, &token->place,
			    "%s is out of range: it must be from %llu%s to %llu%s",
			    tfw_cfg_quote(r, token->text), min / low->factor,
			    min ? low->suffix : "", max / high->factor,
			    high->suffix);
}

static int read_quantity(struct tfw_cfg_reader *r,
			 const struct tfw_cfg_token *token,
			 const struct quantity *q, u64 min, u64 max, u64 *n)
{
	struct tfw_str suffix = token->text;
	int err = take_digits(&suffix, n);
	const struct unit *unit;

	for (unit = q->units; unit->suffix; unit++)
		if (q->any_case ? tfw_text_is(suffix, unit->suffix) :
				  tfw_str_eq(suffix, tfw_text(unit->suffix)))
			break;
	if (err == -EINVAL || !unit->suffix)
		return tfw_cfg_fail(r, &token->place, "%s is not %s",
				    tfw_cfg_quote(r, token->text),
				    q->description);
	if (err || check_mul_overflow(*n, unit->factor, n) || *n < min || *n > max)
		return fail_range(r, token, q, min, max);
	return 0;
}

int tfw_cfg_integer(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		    u64 min, u64 max, u64 *n)
{
	return read_quantity(r, token, &integers, min, max, n);
}

int tfw_cfg_attr_integer(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
			 const char *key, u32 min, u32 max, u32 *n)
{
	const struct tfw_cfg_token *value = tfw_cfg_attr(entry, key);
	u64 wide = *n;
	int err = value ? tfw_cfg_integer(r, value, min, max, &wide) : 0;

	*n = wide;
	return err;
}

int tfw_cfg_size(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		 u64 min, u64 max, u64 *bytes)
{
	return read_quantity(r, token, &sizes, min, max, bytes);
}

int tfw_cfg_time(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		 u64 min, u64 max, u64 *ms)
{
	return read_quantity(r, token, &times, min, max, ms);
}

int tfw_cfg_bool(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		 bool *on)
{
	static const char *const words[] = {
		"0", "1", "n", "y", "off", "on", "no", "yes", "false", "true",
		"disable", "enable",
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(words); i++) {
		if (tfw_text_is(token->text, words[i])) {
			*on = i % 2;
			return 0;
		}
	}
	return tfw_cfg_fail(r, &token->place, "%s is neither on nor off",
			    tfw_cfg_quote(r, token->text));
}

static bool is_host_name(struct tfw_str text)
{
	bool letters = false;
	u32 i;

	for (i = 0; i < text.len; i++) {
		u8 c = text.data[i];

		if (c >= 0x80 || isalpha(c))
			letters = true;
		else if (!isdigit(c) && !strchr(".-_", c))
			return false;
	}
	return letters;
}

/* Says why @text is no address. */
static const char *diagnose_addr(struct tfw_str text)
{
	struct tfw_str host = text;
	struct tfw_addr addr;
	u32 i, colons = 0;

	for (i = 0; i < text.len; i++) {
		if (text.data[i] == '/' && i && text.data[i - 1] == ':')
			return "is a URL: write only the IP address and port";
		if (text.data[i] == ':') {
			host.len = i;
			colons++;
		}
	}
	if (!tfw_addr_parse(&addr, host, 0))
		return "has a bad port: it must be from 1 to 65535";
	if (colons > 1 && text.data[0] != '[')
		return "is not an address: IPv6 goes in brackets, as in [::1]:80";
	if (is_host_name(host))
		return "is a host name, but an IP address is needed";
	return "is not an address such as 192.0.2.1:80 or [2001:db8::1]:80";
}

int tfw_cfg_addr(struct tfw_cfg_reader *r, const struct tfw_cfg_token *token,
		 struct tfw_addr *addr)
{
	if (!tfw_addr_parse(addr, token->text, TFW_CFG_DEFAULT_PORT))
		return 0;
	return tfw_cfg_fail(r, &token->place, "%s %s",
			    tfw_cfg_quote(r, token->text),
			    diagnose_addr(token->text));
}

int tfw_cfg_port_or_addr(struct tfw_cfg_reader *r,
			 const struct tfw_cfg_token *token, struct tfw_addr *addr)
{
	struct tfw_str rest = token->text;
	u64 port;
	int err;

	err = take_digits(&rest, &port);
	if (err == -EINVAL || rest.len)
		return tfw_cfg_addr(r, token, addr);
	if (err || !port || port > U16_MAX)
		return tfw_cfg_fail(r, &token->place,
				    "%s is a bad port: it must be from 1 to 65535",
				    tfw_cfg_quote(r, token->text));
	*addr = tfw_addr_any_v4(port);
	return 0;
}

int tfw_cfg_addr_set(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry,
		     struct tfw_addr_set *set)
{
	struct tfw_cidr cidr;
	u32 i;

	for (i = 0; i < entry->nr_values; i++) {
		const struct tfw_cfg_token *value = &entry->values[i];

		if (tfw_cidr_parse(&cidr, value->text))
			return tfw_cfg_fail(r, &value->place,
					    "%s is not an address or network such as 192.0.2.1, 10.0.0.0/8 or fd00::/16",
					    tfw_cfg_quote(r, value->text));
		if (tfw_addr_set_add(set, &r->config->memory, &cidr))
			return -ENOMEM;
		cond_resched();
	}
	tfw_addr_set_finish(set);
	return 0;
}

bool tfw_cfg_is_status(struct tfw_str text, u32 *first, u32 *last)
{
	const char *p = text.data;

	if (text.len < 2 || p[0] < '1' || p[0] > '5')
		return false;
	*first = (p[0] - '0') * 100;
	*last = *first + 99;
	if (text.len == 2)
		return p[1] == '*';
	if (text.len > 3 || !isdigit(p[1]) || !isdigit(p[2]))
		return false;
	*first += (p[1] - '0') * 10 + p[2] - '0';
	*last = *first;
	return true;
}

static void store(struct tfw_cfg_reader *r, const struct tfw_directive *d, u64 n)
{
	void *member = r->block->objects[d->object] + d->offset;

	switch (d->width) {
	case 1:
		*(u8 *)member = n;
		break;
	case 2:
		*(u16 *)member = n;
		break;
	case 4:
		*(u32 *)member = n;
		break;
	default:
		*(u64 *)member = n;
	}
}

static int set_quantity(struct tfw_cfg_reader *r,
			const struct tfw_cfg_entry *entry,
			const struct quantity *q)
{
	const struct tfw_directive *d = entry->directive;
	u64 n;
	int err;

	err = read_quantity(r, entry->values, q, d->min, d->max, &n);
	if (!err)
		store(r, d, n);
	return err;
}

int tfw_cfg_set_integer(struct tfw_cfg_reader *r,
			const struct tfw_cfg_entry *entry)
{
	return set_quantity(r, entry, &integers);
}

int tfw_cfg_set_size(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return set_quantity(r, entry, &sizes);
}

int tfw_cfg_set_time(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	return set_quantity(r, entry, &times);
}

int tfw_cfg_set_bool(struct tfw_cfg_reader *r, const struct tfw_cfg_entry *entry)
{
	bool on = true;
	int err = entry->nr_values ? tfw_cfg_bool(r, entry->values, &on) : 0;

	if (!err)
		store(r, entry->directive, on);
	return err;
}
