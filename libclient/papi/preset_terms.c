/*
 * The daemon describes each of its presets by a formula such as "a + 2 * b - c", in which a term
 * may be another preset. This only describes: it is the daemon's own sum that is counted.
 */
#include "libclient/papi/preset_terms.h"

#include <string.h>
#include <sys/param.h>

#include "libclient/papi/lock.h"
#include "proto/text.h"

enum {
	NESTING_MAX = 8, /* as in the daemon */
};

struct terms {
	unsigned count;
	long long weights[PAPI_MAX_INFO_TERMS];
	char names[PAPI_MAX_INFO_TERMS][PAPI_2MAX_STR_LEN];
};

/* NULL for a name that has none. */
static const char *formula_of(const char *name)
{
	static struct pc_arena arena;
	static struct pc_event_infos presets;

	if (!presets.size && pc_papi_list_events("preset", &arena, &presets) < 0) {
		presets = (struct pc_event_infos){ 0 };
		pc_arena_clear(&arena);
	}
	PC_FOR_EACH (preset, presets)
		if (strcasecmp(preset->name, name) == 0 && *preset->description)
			return preset->description;
	return NULL;
}

/* False for a formula of any other form, such as a hybrid CPU's, which has one for each PMU. */
static bool expand(const char *name, long long weight, unsigned depth, struct terms *terms)
{
	const char *formula = formula_of(name);

	if (depth > NESTING_MAX || llabs(weight) > INT32_MAX || terms->count == PAPI_MAX_INFO_TERMS)
		return false;
	if (!formula) {
		snprintf(terms->names[terms->count], sizeof(*terms->names), "%s", name);
		terms->weights[terms->count++] = weight;
		return true;
	}

	struct phrase words = phrase("%s", formula);
	long long factor = 1;
	char *rest;
	for (char *word = strtok_r(words.text, " ", &rest); word;
	     word = strtok_r(NULL, " ", &rest)) {
		uint64_t number;

		if (strcmp(word, "+") == 0 || strcmp(word, "-") == 0)
			factor = *word == '-' ? -1 : 1;
		else if (pc_text_to_number(word, INT16_MAX, &number))
			factor = factor < 0 ? -(long long)number : (long long)number;
		else if (strcmp(word, "*") != 0 &&
		         (strpbrk(word, "+*;") || !expand(word, weight * factor, depth + 1, terms)))
			return false;
	}
	return true;
}

/* In PAPI's notation, "a - 2 * b" is "N0|N1|2|*|-|". */
static struct phrase postfix_of(const struct terms *terms)
{
	struct phrase text = phrase("%s", *terms->weights < 0 ? "0|" : "");

	for (unsigned i = 0; i < terms->count; i++) {
		long long weight = terms->weights[i];
		const char *sign = weight < 0 ? "-|" : "+|";

		text = phrase("%sN%u|%s%s", text.text, i,
		              llabs(weight) == 1 ? "" : phrase("%lld|*|", llabs(weight)).text,
		              i || weight < 0 ? sign : "");
	}
	return text;
}

void preset_describe_terms(const struct event *preset, PAPI_event_info_t *info)
{
	PAPI_LOCKED;
	struct terms terms = { 0 };
	bool is_known = expand(preset->name, 1, 0, &terms) && terms.count == preset->needs.terms;

	/* A term's name need not be one that a program can count, so it gets no code of its own. */
	info->count = MIN(preset->needs.terms, PAPI_MAX_INFO_TERMS);
	for (unsigned i = 0; i < info->count; i++) {
		info->code[i] = (unsigned)preset->code;
		snprintf(info->name[i], sizeof(*info->name), "%s",
		         is_known ? terms.names[i] : preset->name);
	}
	if (info->count == 1 && (!is_known || *terms.weights == 1))
		return;

	/* Terms may be weighted or subtracted, and only this one of PAPI's kinds allows for both.
	 */
	snprintf(info->derived, sizeof(info->derived), "DERIVED_POSTFIX");
	snprintf(info->postfix, sizeof(info->postfix), "%s",
	         is_known ? postfix_of(&terms).text : "");
}
