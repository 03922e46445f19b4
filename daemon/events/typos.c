#include "daemon/events/typos.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "proto/bounds.h"

#define PUNCTUATION "-_.:/ "

enum {
	SLIP = 2,
	WRONG_LETTER = TYPOS_ONE,
	SHORT_WORD = 3, /* as llc is */
	LONG_WORD = 7,  /* whose first letter is no prefix, as the i of icache is */
};

/* A name in lower case, without its punctuation. */
struct letters {
	size_t count;
	struct letter {
		char is;
		bool starts_word;
		size_t word_length;
	} at[PC_EVENT_NAME_MAX];
};

static void spell(const char *name, struct letters *ret)
{
	ret->count = 0;
	while (*(name += strspn(name, PUNCTUATION))) {
		size_t length = strcspn(name, PUNCTUATION);

		for (size_t i = 0; i < length && ret->count < PC_LENGTH(ret->at); i++)
			ret->at[ret->count++] =
				(struct letter){ (char)tolower((unsigned char)name[i]), !i,
				                 length };
		name += length;
	}
}

static bool is_letter(const struct letter *letter)
{
	return isalpha((unsigned char)letter->is);
}

static bool may_be_missed(const struct letter *known)
{
	return is_letter(known) && (!known->starts_word || known->word_length >= LONG_WORD);
}

/* Tries each slip that could explain the first difference. The budget keeps that shallow. */
static unsigned cost_from(const struct letters *typed, size_t i, const struct letters *known,
                          size_t j, unsigned spent)
{
	unsigned best = TYPOS_UNRELATED;

	if (spent > TYPOS_TWO)
		return best;
	while (i < typed->count && j < known->count && typed->at[i].is == known->at[j].is)
		i++, j++;
	if (i == typed->count && j == known->count)
		return spent;

	const struct letter *got = i < typed->count ? &typed->at[i] : NULL;
	const struct letter *wanted = j < known->count ? &known->at[j] : NULL;
	unsigned costs[] = { best, best, best, best };

	if (wanted && may_be_missed(wanted))
		costs[0] = cost_from(typed, i, known, j + 1, spent + SLIP);
	if (got && is_letter(got) && !got->starts_word && got->word_length > SHORT_WORD)
		costs[1] = cost_from(typed, i + 1, known, j, spent + SLIP);
	if (got && wanted && is_letter(got) && may_be_missed(wanted) &&
	    wanted->word_length > SHORT_WORD)
		costs[2] = cost_from(typed, i + 1, known, j + 1, spent + WRONG_LETTER);
	if (i + 1 < typed->count && j + 1 < known->count && is_letter(got) && is_letter(wanted) &&
	    !got[1].starts_word && got[0].is == wanted[1].is && got[1].is == wanted[0].is)
		costs[3] = cost_from(typed, i + 2, known, j + 2, spent + SLIP);

	for (size_t k = 0; k < PC_LENGTH(costs); k++)
		best = MIN(best, costs[k]);
	return best;
}

unsigned typos_cost(const char *typed, const char *known)
{
	struct letters got, wanted;

	spell(typed, &got);
	spell(known, &wanted);
	return cost_from(&got, 0, &wanted, 0, 0);
}
