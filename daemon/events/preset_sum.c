#include "daemon/events/preset_sum.h"

#include <ctype.h>
#include <string.h>

#include "proto/error.h"
#include "proto/text.h"

enum {
	FACTOR_MAX = 1024,
};

int preset_sum_add(struct preset_sum *sum, int32_t weight, const char *name)
{
	if (sum->n_terms == PRESET_TERMS_MAX)
		return pc_fail(-EINVAL, "a preset may have at most %d terms", PRESET_TERMS_MAX);

	struct preset_term *term = &sum->terms[sum->n_terms++];
	term->weight = weight;
	snprintf(term->name, sizeof(term->name), "%s", name);
	return 0;
}

/* A term is "NAME" or "FACTOR * NAME". */
static int parse_term(char *text, int32_t sign, struct preset_sum *sum)
{
	char *name = text, *digits = strchr(text, '*') ? strsep(&name, "*") : NULL;
	uint64_t factor = 1;

	if (digits && (!pc_text_to_number(pc_text_trim(digits), FACTOR_MAX, &factor) || !factor))
		return pc_fail(
			-EINVAL,
			"a factor must be a whole number from 1 to %d, and come before its event",
			FACTOR_MAX);
	name = pc_text_trim(name);
	if (!*name || *name == '-' || strpbrk(name, "(){};") ||
	    (!strchr(name, '/') && strpbrk(name, " \t*,")))
		return pc_fail(-EINVAL,
		               "a preset must be a sum such as 'a + 2 * b - c', with spaces "
		               "around a minus");
	return preset_sum_add(sum, sign * (int32_t)factor, name);
}

/* The next plus or minus, or the end. A hyphen is part of a name unless spaces surround it. */
static char *end_of_term(char *text)
{
	char *at = text;

	while (*at && *at != '+' &&
	       !(*at == '-' && at > text && isblank((unsigned char)at[-1]) &&
	         isblank((unsigned char)at[1])))
		at++;
	return at;
}

int preset_sum_parse(const char *formula, struct preset_sum *ret)
{
	char copy[PC_EVENT_NAME_MAX + 1], *term = copy;
	int r = 0;

	/* A word processor's dashes and spaces look like the right ones. */
	for (const char *at = formula; *at; at++)
		if (!isascii((unsigned char)*at))
			return pc_fail(-EINVAL,
			               "the formula is not ASCII from '%s' on; type it again",
			               pc_quote(at).text);

	snprintf(copy, sizeof(copy), "%s", formula);
	ret->n_terms = 0;
	for (char sign = '+'; r == 0 && sign;) {
		char *end = end_of_term(term);
		int32_t weight = sign == '-' ? -1 : 1;

		sign = *end;
		*end = '\0';
		r = parse_term(term, weight, ret);
		term = end + 1;
	}
	return r;
}
