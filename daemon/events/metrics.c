#include "daemon/events/metrics.h"

#include <string.h>

#include "daemon/events/catalog.h"
#include "daemon/events/generic.h"
#include "daemon/events/topology.h"
#include "daemon/events/typos.h"
#include "proto/error.h"
#include "proto/expr_link.h"

BUILT_IN(metrics);
BUILT_IN(topdown);

#define FOR_EACH_LINE(entry, kind)                                                              \
	for (const struct preset_entry *(entry) = preset_files_entries(PRESET_METRIC + (kind)); \
	     (entry); (entry) = (entry)->next)

const char *metrics_site_path(const char *configured)
{
	return *configured ? configured : METRICS_DEFAULT_PATH;
}

static int add_line(void *data, const struct pc_metric_line *line)
{
	const struct pc_metric_file *file = data;

	return preset_files_add(
		PRESET_METRIC + line->kind,
		&(struct preset_entry){ .name = line->name,
	                                .value = line->value,
	                                .section = line->section,
	                                .unit = line->unit,
	                                .line = file->is_built_in ? 0 : line->number });
}

static int load_built_in(const char *text)
{
	struct pc_metric_file file = { "the built-in metrics", true, add_line, &file };
	PC_AUTO(free) char *copy = strdup(text);

	return copy ? pc_metric_file_parse(&file, copy) : pc_fail_no_memory();
}

int metrics_load(int site, const char *site_path)
{
	struct pc_metric_file file = { site_path, false, add_line, &file };
	PC_AUTO(free) char *text = NULL;

	int r = load_built_in(built_in_metrics);
	if (r == 0)
		r = load_built_in(built_in_topdown);
	if (r < 0 || site < 0 || (r = pc_metric_file_read(site, site_path, &text)) != 0)
		return r;
	return pc_metric_file_parse(&file, text);
}

static bool fits_cpu(const struct preset_entry *entry)
{
	for (size_t i = 0; i < cpu_kinds()->count; i++)
		if (preset_entry_fits(entry, &cpu_kinds()->kinds[i]))
			return true;
	return false;
}

const struct preset_entry *metrics_find(enum pc_metric_line_kind kind, const char *name,
                                        size_t skipped)
{
	const struct preset_entry *first = preset_files_entries(PRESET_METRIC + kind);

	for (const struct preset_entry *entry = first ? first->prev : NULL; entry;
	     entry = entry == first ? NULL : entry->prev)
		if (strcasecmp(entry->name, name) == 0 && fits_cpu(entry) && !skipped--)
			return entry;
	return NULL;
}

const struct preset_entry *metrics_first(enum pc_metric_line_kind kind, const char *name)
{
	FOR_EACH_LINE (entry, kind)
		if (strcasecmp(entry->name, name) == 0)
			return entry;
	return NULL;
}

static bool lists(const char *list, const char *name)
{
	for (size_t length; *(list += strspn(list, PC_METRIC_SEPARATORS)); list += length) {
		length = strcspn(list, PC_METRIC_SEPARATORS);
		if (strncasecmp(list, name, length) == 0 && !name[length])
			return true;
	}
	return false;
}

bool metrics_lists(enum pc_metric_line_kind kind, const char *owner, const char *name)
{
	const struct preset_entry *entry = metrics_find(kind, owner, 0);

	return entry && lists(entry->value, name);
}

const char *metrics_listed_in(enum pc_metric_line_kind kind, const char *name)
{
	FOR_EACH_LINE (entry, kind)
		if (lists(entry->value, name) && metrics_find(kind, entry->name, 0) == entry)
			return entry->name;
	return NULL;
}

bool metrics_know(const char *name)
{
	return metrics_first(PC_METRIC_DEFINITION, name) || metrics_first(PC_METRIC_FAMILY, name);
}

static bool has_input(const char *formula, const char *name)
{
	PC_AUTO(free) struct pc_expr *expr = NULL;
	size_t end;

	if (!strcasestr(formula, name) || pc_expr_parse(formula, &expr, &end) != 0)
		return false;
	for (size_t i = 0; i < expr->n_inputs; i++)
		if (strcasecmp(pc_expr_input(expr, i), name) == 0)
			return true;
	return false;
}

bool metrics_use_event(const char *name)
{
	FOR_EACH_LINE (entry, PC_METRIC_DEFINITION)
		if (has_input(entry->value, name) && fits_cpu(entry))
			return true;
	return false;
}

static bool is_event(const char *name)
{
	struct event_code code;

	return preset_files_first(name) || generic_resolve(name, &code) > 0;
}

/* A listed metric or family that the name may be a slip for, or NULL. */
static const char *guess_name(const char *typed)
{
	static const enum pc_metric_line_kind kinds[] = { PC_METRIC_FAMILY, PC_METRIC_ABOUT };

	for (size_t i = 0; i < PC_LENGTH(kinds); i++)
		FOR_EACH_LINE (entry, kinds[i])
			if (typos_cost(typed, entry->name) <= TYPOS_ONE)
				return entry->name;
	return NULL;
}

int metrics_fail_unknown(const char *name)
{
	const char *guess = guess_name(name);
	struct phrase families = { "" };

	if (is_event(name))
		return pc_fail(-ENOENT,
		               "'%s' is an event, not a metric; ask for it with -e, or with a "
		               "watch's 'events'",
		               pc_quote(name).text);
	if (guess)
		return pc_fail(-ENOENT, "unknown metric '%s'; did you mean '%s'?",
		               pc_quote(name).text, guess);
	FOR_EACH_LINE (entry, PC_METRIC_FAMILY)
		if (metrics_first(PC_METRIC_FAMILY, entry->name) == entry)
			families = phrase("%s%s, ", families.text, entry->name);
	return pc_fail(-ENOENT, "unknown metric '%s'; choose from %sor see 'pcctl events metric'",
	               pc_quote(name).text, families.text);
}

static const char *last_definition(void *data, const char *name)
{
	const struct preset_entry *entry = metrics_find(PC_METRIC_DEFINITION, name, 0);

	(void)data;
	return entry ? entry->value : NULL;
}

/* A name that is merely unknown may be an event of another node's. */
static int check_spelling(const char *formula)
{
	PC_AUTO(free) struct pc_expr *expr = NULL;
	double constant;
	size_t end;

	int r = pc_expr_parse(formula, &expr, &end);
	for (size_t i = 0; r == 0 && expr && i < expr->n_inputs; i++) {
		const char *name = pc_expr_input(expr, i);

		if (!strpbrk(name, ":/") && !metrics_know(name) &&
		    !topology_constant(name, &constant))
			r = catalog_check_spelling(name);
	}
	return r;
}

static int check_definition(const struct preset_entry *entry)
{
	PC_AUTO(free) char *linked = NULL;
	double constant;

	if (is_event(entry->name) || topology_constant(entry->name, &constant))
		return pc_fail(-EINVAL, "%s is an event or a constant; choose another name",
		               entry->name);
	int r = pc_expr_link((struct pc_expr_source){ last_definition, NULL }, &entry->name, 1,
	                     &linked);
	return r < 0 ? r : check_spelling(entry->value);
}

int metrics_check(const char *site_path)
{
	FOR_EACH_LINE (entry, PC_METRIC_DEFINITION)
		if (!entry->is_built_in && check_definition(entry) < 0)
			return pc_fail(-EINVAL, "%s, line %u: %s", pc_quote(site_path).text,
			               entry->line, pc_error_message());
	return 0;
}

static struct phrase explain(const char *name)
{
	const struct preset_entry *here = metrics_find(PC_METRIC_DEFINITION, name, 0),
				  *about = metrics_find(PC_METRIC_ABOUT, name, 0);
	const char *family = metrics_listed_in(PC_METRIC_FAMILY, name),
		   *unit = here ? here->unit : "";
	/* The reason of an estimate, or a long sum, would hide what the metric means. */
	struct phrase formula = phrase("%.60s", here ? here->value : "");

	return phrase("%s%s%s%s%s%s%s(-M %s)", formula.text,
	              here && strcmp(formula.text, here->value) != 0 ? "..." : "", here ? ": " : "",
	              unit, *unit ? " " : "", about ? about->value : "", about ? " " : "",
	              family ? family : name);
}

void metrics_visit(event_visitor *visit)
{
	FOR_EACH_LINE (entry, PC_METRIC_DEFINITION)
		if (metrics_first(PC_METRIC_DEFINITION, entry->name) == entry &&
		    (!entry->is_built_in || metrics_first(PC_METRIC_ABOUT, entry->name)))
			visit(entry->name, "metric", explain(entry->name).text);
}
