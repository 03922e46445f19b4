#include "daemon/events/preset_files.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <utlist.h>

#include "daemon/events/list_syntax.h"
#include "daemon/events/native.h"
#include "daemon/events/preset_sum.h"
#include "daemon/fiber.h"
#include "daemon/ini_value.h"
#include "proto/error.h"
#include "proto/text.h"

BUILT_IN(cpu_models);
BUILT_IN(vendor_events);
BUILT_IN(presets);

#define WORD_SEPARATORS " \t,;"

static struct edition {
	struct preset_entry *entries[PRESET_CLASSES];
	uint64_t since_ns;
	struct edition *older;
} * latest;

const struct preset_entry *preset_files_entries(enum preset_class class)
{
	const struct edition *edition = latest;
	uint64_t as_of_ns = fiber_locals()->presets_as_of_ns;

	while (as_of_ns && edition && edition->older && edition->since_ns > as_of_ns)
		edition = edition->older;
	return edition ? edition->entries[class] : NULL;
}

int preset_files_add(enum preset_class class, const struct preset_entry *original)
{
	struct preset_entry entry = *original;
	const char **texts[] = { &entry.name, &entry.value, &entry.section, &entry.unit };
	size_t size = sizeof(entry);

	for (size_t i = 0; i < PC_LENGTH(texts); i++)
		size += strlen(*texts[i]) + 1;
	struct preset_entry *copy = malloc(size);
	if (!copy)
		return pc_fail_no_memory();

	char *end = copy->text;
	for (size_t i = 0; i < PC_LENGTH(texts); i++) {
		const char *text = *texts[i];

		*texts[i] = end;
		end = stpcpy(end, text) + 1;
	}
	entry.is_built_in = !entry.line;
	memcpy(copy, &entry, offsetof(struct preset_entry, text));
	DL_APPEND(latest->entries[class], copy);
	return 0;
}

static int add(enum preset_class class, unsigned site_line, const char *section, const char *name,
               const char *value)
{
	return preset_files_add(
		class, &(struct preset_entry){ name, value, section, "", .line = site_line });
}

/* Tests check the built-in files, so a private daemon's start is spared that. */
static int on_built_in_entry(struct ini_reader *reader, const char *section, const char *name,
                             const char *value)
{
	return add(*(enum preset_class *)reader->data, 0, section, name, value);
}

static int load_built_in(enum preset_class class, const char *text)
{
	struct ini_reader reader = { .path = "the built-in presets",
		                     .on_entry = on_built_in_entry,
		                     .data = &class };
	PC_AUTO(fclose) FILE *file = fmemopen((void *)text, strlen(text), "r");

	return file ? ini_read_stream(&reader, file) : pc_fail_no_memory();
}

static const struct preset_entry *first_named(enum preset_class class, const char *name)
{
	const struct preset_entry *entry = preset_files_entries(class);

	while (entry && strcasecmp(entry->name, name) != 0)
		entry = entry->next;
	return entry;
}

static bool is_identity(const char *word)
{
	return strchr(word, '-');
}

static bool is_term_or_sign(const char *word)
{
	return looks_like_event(word) || preset_files_first(word) ||
	       !word[strspn(word, "+-*0123456789")];
}

/* A semicolon joins neither terms nor presets, and neither must be lost as a comment. */
static int check_after_semicolon(const struct ini_reader *reader)
{
	struct preset_sum sum;

	if (*ini_key_after_semicolon(reader).text &&
	    preset_sum_parse(strchr(reader->after_semicolon, '=') + 1, &sum) == 0)
		return ini_fail_two_entries(reader);
	return ini_refuse_more_items(reader, is_term_or_sign);
}

/* A word with any other character would silently fit no CPU. */
static int check_cpu_list(const char *list)
{
	if (!pc_text_is_ascii(list) || strpbrk(list, "{}()|"))
		return pc_fail(
			-EINVAL,
			"'%s' is not a list of CPUs in ASCII; write one like zen4, zen5, *-rapids",
			pc_quote(list).text);
	return 0;
}

static int on_site_section(struct ini_reader *reader, const char *name)
{
	(void)reader;
	return check_cpu_list(ini_blank_quotes(name).text);
}

static int add_site_model(const struct ini_reader *reader, const char *section, const char *name,
                          const char *written)
{
	struct ini_text value;

	if (!first_named(PRESET_MODEL, name))
		return pc_fail(-EINVAL, "there is no model '%s'; cpu_models.conf lists them",
		               pc_quote(name).text);
	int r = ini_value_with_more_items(reader, written, is_identity, &value);
	if (r < 0)
		return r;
	value = ini_blank_quotes(value.text);
	if ((r = check_cpu_list(value.text)) < 0)
		return r;
	if (!is_identity(value.text))
		return pc_fail(-EINVAL, "a model needs the identities of CPUs, such as amd-1a-50");
	return add(PRESET_MODEL, reader->line, section, name, value.text);
}

static int on_site_entry(struct ini_reader *reader, const char *written_section, const char *name,
                         const char *written)
{
	struct ini_text heading = ini_blank_quotes(written_section),
			formula = ini_blank_quotes(written);
	const char *section = heading.text, *value = formula.text;
	struct preset_sum sum;

	if (!*section)
		return pc_fail(-EINVAL,
		               "a preset must stand under [any], or under the names of CPU models");
	if (strcasecmp(section, "models") == 0)
		return add_site_model(reader, section, name, written);
	for (const char *at = name; *at || at == name; at++)
		if (!isalnum((unsigned char)*at) && *at != '_' && *at != '-')
			return pc_fail(-EINVAL,
			               "the name '%s' may have only letters, digits, _ and -",
			               pc_quote(name).text);
	int r = check_after_semicolon(reader);
	if (r == 0)
		r = preset_sum_parse(value, &sum);
	return r < 0 ? r : add(PRESET_FORMULA, reader->line, section, name, value);
}

static void free_edition(struct edition **link)
{
	struct edition *edition = *link;

	*link = edition->older;
	for (size_t i = 0; i < PRESET_CLASSES; i++) {
		for (struct preset_entry *entry = edition->entries[i], *next; entry; entry = next) {
			next = entry->next;
			free(entry);
		}
	}
	free(edition);
}

int preset_files_load(FILE *site, const char *site_path)
{
	struct ini_reader reader = { .path = site_path,
		                     .on_section = on_site_section,
		                     .on_entry = on_site_entry };
	struct edition *edition = malloc(sizeof(*edition));

	if (!edition)
		return pc_fail_no_memory();
	*edition = (struct edition){ .since_ns = pc_now_ns(), .older = latest };
	latest = edition;

	int r = load_built_in(PRESET_MODEL, built_in_cpu_models);
	if (r == 0)
		r = load_built_in(PRESET_EVENT, built_in_vendor_events);
	if (r == 0)
		r = load_built_in(PRESET_FORMULA, built_in_presets);
	if (r == 0 && site)
		r = ini_read_stream(&reader, site);
	if (r < 0)
		preset_files_revert();
	return r;
}

void preset_files_revert(void)
{
	free_edition(&latest);
}

void preset_files_unload(void)
{
	while (latest)
		free_edition(&latest);
}

static bool are_alike(const struct edition *one, const struct edition *other)
{
	for (size_t i = 0; i < PRESET_CLASSES; i++) {
		const struct preset_entry *a = one->entries[i], *b = other->entries[i];

		while (a && b && strcmp(a->name, b->name) == 0 && strcmp(a->value, b->value) == 0 &&
		       strcmp(a->section, b->section) == 0 && strcmp(a->unit, b->unit) == 0)
			a = a->next, b = b->next;
		if (a || b)
			return false;
	}
	return true;
}

void preset_files_prune(uint64_t needed_since_ns)
{
	if (latest->older && are_alike(latest, latest->older))
		free_edition(&latest);

	struct edition *oldest_needed = latest;
	while (oldest_needed->older && oldest_needed->since_ns > needed_since_ns)
		oldest_needed = oldest_needed->older;
	while (oldest_needed->older)
		free_edition(&oldest_needed->older);
}

bool preset_files_have_older_editions(void)
{
	return latest && latest->older;
}

uint64_t preset_files_as_of(uint64_t time_ns)
{
	uint64_t previous = fiber_locals()->presets_as_of_ns;

	fiber_locals()->presets_as_of_ns = time_ns;
	return previous;
}

static bool any_word(const char *words, bool (*fits)(const char *, const struct cpu_kind *),
                     const struct cpu_kind *kind)
{
	char copy[PC_EVENT_NAME_MAX + 1], *rest;

	snprintf(copy, sizeof(copy), "%s", words);
	for (char *word = strtok_r(copy, WORD_SEPARATORS, &rest); word;
	     word = strtok_r(NULL, WORD_SEPARATORS, &rest))
		if (fits(word, kind))
			return true;
	return false;
}

/* "IDENTITY/PMU" is one kind of core of a hybrid CPU. */
static bool fits_identity(const char *pattern, const struct cpu_kind *kind)
{
	const char *watched = kind->identity;
	char with_pmu[sizeof(*kind)];

	if (strchr(pattern, '/')) {
		snprintf(with_pmu, sizeof(with_pmu), "%s/%s", kind->identity, kind->pmu);
		watched = with_pmu;
	}
	return fnmatch(pattern, watched, FNM_CASEFOLD) == 0;
}

/* libpfm4's names have no hyphen, so a glob without one is meant for those, and not for pcd's. */
static bool fits_word(const char *word, const struct cpu_kind *kind)
{
	bool may_glob = strchr(word, '-');

	if (strcasecmp(word, "any") == 0 || (may_glob && fits_identity(word, kind)))
		return true;
	for (const struct preset_entry *model = preset_files_entries(PRESET_MODEL); model;
	     model = model->next)
		if ((may_glob ? fnmatch(word, model->name, FNM_CASEFOLD)
		              : strcasecmp(word, model->name)) == 0 &&
		    any_word(model->value, fits_identity, kind))
			return true;
	return false;
}

static bool fits_libpfm_model(const char *word, const struct cpu_kind *kind)
{
	(void)kind;
	return fnmatch(word, native_model(), FNM_CASEFOLD) == 0;
}

/* Asking libpfm4 takes a process, so only a site's sections do it, and last. */
bool preset_entry_fits(const struct preset_entry *entry, const struct cpu_kind *kind)
{
	return any_word(entry->section, fits_word, kind) ||
	       (!entry->is_built_in && any_word(entry->section, fits_libpfm_model, kind));
}

const char *preset_files_model_of(const struct cpu_kind *kind)
{
	const char *name = NULL;

	for (const struct preset_entry *model = preset_files_entries(PRESET_MODEL); model;
	     model = model->next)
		name = any_word(model->value, fits_identity, kind) ? model->name : name;
	return name;
}

const struct preset_entry *preset_files_first(const char *name)
{
	return first_named(PRESET_FORMULA, name);
}

const struct preset_entry *preset_files_find(enum preset_class class, const char *name,
                                             const struct cpu_kind *kind)
{
	const struct preset_entry *found = NULL;

	for (const struct preset_entry *entry = preset_files_entries(class); entry;
	     entry = entry->next)
		if (strcasecmp(entry->name, name) == 0 && preset_entry_fits(entry, kind))
			found = entry;
	return found;
}
