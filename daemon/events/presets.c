#include "daemon/events/presets.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <utlist.h>

#include "daemon/events/generic.h"
#include "daemon/events/native.h"
#include "daemon/ini_file.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	NESTING_MAX = 8,
	WEIGHT_MAX = 1024,
};

__asm__(".pushsection .rodata\n"
        "built_in_presets: .incbin \"" PRESETS_SOURCE "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char built_in_presets[] __attribute__((visibility("hidden")));

static struct preset {
	char *name, *models, *formula;
	struct preset *prev, *next;
} * presets;

/* A term is "NAME" or "WEIGHT * NAME". */
static int parse_term(char *text, struct preset_term *term)
{
	char *name = text, *factor = strchr(text, '*') ? strsep(&name, "*") : NULL;
	uint64_t weight = 1;

	if (factor && (!pc_text_to_number(pc_text_trim(factor), WEIGHT_MAX, &weight) || !weight))
		return pc_fail(
			-EINVAL,
			"a factor must be a whole number from 1 to %d, and come before its event",
			WEIGHT_MAX);
	name = pc_text_trim(name);
	if (!*name || (!strchr(name, '/') && strpbrk(name, " \t*,")))
		return pc_fail(-EINVAL, "a preset must be a sum such as 'a + 2 * b'");
	term->weight = (uint32_t)weight;
	snprintf(term->name, sizeof(term->name), "%s", name);
	return 0;
}

static int parse_formula(const char *formula, struct preset_sum *sum)
{
	char copy[PC_EVENT_NAME_MAX + 1], *rest = copy;
	int r = 0;

	snprintf(copy, sizeof(copy), "%s", formula);
	for (sum->n_terms = 0; r == 0 && rest;) {
		if (sum->n_terms == PRESET_TERMS_MAX)
			return pc_fail(-EINVAL, "a preset may have at most %d terms",
			               PRESET_TERMS_MAX);
		r = parse_term(strsep(&rest, "+"), &sum->terms[sum->n_terms++]);
	}
	return r;
}

static int on_entry(struct ini_reader *reader, const char *section, const char *name,
                    const char *formula)
{
	struct preset_sum sum;

	(void)reader;
	if (!*section)
		return pc_fail(-EINVAL,
		               "a preset must stand under [any], or under the names of CPU models");
	for (const char *at = name; *at || at == name; at++)
		if (!isalnum((unsigned char)*at) && *at != '_' && *at != '-')
			return pc_fail(-EINVAL,
			               "the name '%s' may have only letters, digits, _ and -",
			               pc_quote(name).text);
	int r = parse_formula(formula, &sum);
	if (r < 0)
		return r;

	struct preset *preset = malloc(sizeof(*preset));
	if (!preset)
		return pc_fail_no_memory();
	*preset = (struct preset){ .name = strdup(name),
		                   .models = strdup(section),
		                   .formula = strdup(formula) };
	DL_APPEND(presets, preset);
	return preset->name && preset->models && preset->formula ? 0 : pc_fail_no_memory();
}

int presets_load(const char *site_path)
{
	PC_AUTO(fclose)
	FILE *built_in = fmemopen((void *)built_in_presets, strlen(built_in_presets), "r");

	int r = built_in ? ini_read_stream(&(struct ini_reader){ .path = "the built-in presets",
	                                                         .on_entry = on_entry },
	                                   built_in)
	                 : pc_fail_no_memory();
	return r < 0 || !site_path ? r
	                           : ini_read_path(&(struct ini_reader){ .path = site_path,
	                                                                 .on_entry = on_entry });
}

void presets_unload(void)
{
	for (struct preset *preset = PC_MOVE(presets), *next; preset; preset = next) {
		next = preset->next;
		free(preset->name);
		free(preset->models);
		free(preset->formula);
		free(preset);
	}
}

static bool fits_this_cpu(const struct preset *preset)
{
	char copy[PC_EVENT_NAME_MAX + 1], *rest;

	snprintf(copy, sizeof(copy), "%s", preset->models);
	for (char *model = strtok_r(copy, " \t,", &rest); model;
	     model = strtok_r(NULL, " \t,", &rest))
		if (strcasecmp(model, "any") == 0 ||
		    fnmatch(model, native_model(), FNM_CASEFOLD) == 0)
			return true;
	return false;
}

/* The entry for this CPU, or NULL. *ret_first is the first of that name for any CPU. */
static const struct preset *find(const char *name, const struct preset **ret_first)
{
	const struct preset *found = NULL;

	*ret_first = NULL;
	for (const struct preset *preset = presets; preset; preset = preset->next) {
		if (strcasecmp(preset->name, name) != 0)
			continue;
		if (!*ret_first)
			*ret_first = preset;
		if (fits_this_cpu(preset))
			found = preset;
	}
	return found;
}

static int expand(const struct preset_term *term, unsigned depth, struct preset_sum *sum)
{
	const struct preset *first, *preset = find(term->name, &first);
	struct preset_sum inner = { 0 };
	struct event_code generic;

	if (first && !preset && generic_resolve(term->name, &generic) <= 0)
		return pc_fail(-EOPNOTSUPP,
		               "cannot count %s: it has no formula for this CPU; a site can add "
		               "one in " PRESETS_DEFAULT_PATH,
		               first->name);
	if (depth == NESTING_MAX || sum->n_terms == PRESET_TERMS_MAX)
		return pc_fail(-EINVAL,
		               "the preset with '%s' refers to itself, or has more than %d terms",
		               pc_quote(term->name).text, PRESET_TERMS_MAX);
	if (!preset) {
		sum->terms[sum->n_terms++] = *term;
		return 0;
	}

	int r = parse_formula(preset->formula, &inner);
	for (size_t i = 0; r == 0 && i < inner.n_terms; i++) {
		inner.terms[i].weight *= term->weight;
		r = expand(&inner.terms[i], depth + 1, sum);
	}
	return r;
}

int preset_expand(const char *name, struct preset_sum *ret)
{
	struct preset_term whole = { .weight = 1 };

	snprintf(whole.name, sizeof(whole.name), "%s", name);
	ret->n_terms = 0;
	return expand(&whole, 0, ret);
}

void presets_visit(event_visitor *visit)
{
	for (const struct preset *preset = presets; preset; preset = preset->next) {
		const struct preset *first, *here = find(preset->name, &first);
		struct event_code generic;

		if (first == preset && (here || generic_resolve(preset->name, &generic) <= 0))
			visit(preset->name, "preset", here ? here->formula : "");
	}
}
