#include "daemon/sessions/config_watch_section.h"

#include <ctype.h>
#include <string.h>

#include "daemon/events/list_syntax.h"
#include "daemon/events/metrics.h"
#include "daemon/ini_value.h"
#include "daemon/sessions/config_patterns.h"
#include "daemon/sessions/config_values.h"
#include "daemon/sessions/evlist_parse.h"
#include "proto/cpuset.h"
#include "proto/error.h"
#include "proto/expr.h"
#include "proto/text.h"

static const char keyword[] = "watch";

bool config_is_watch(const char *section)
{
	return strncasecmp(section, keyword, strlen(keyword)) == 0 &&
	       strchr(" \t", section[strlen(keyword)]);
}

int config_add_watch(struct config *draft, const struct ini_reader *reader, const char *section)
{
	struct watch_config watch = { .file = pc_quote(reader->path), .line = reader->line };
	const char *name = section + strlen(keyword);
	struct ini_text plain = ini_unquote(name + strspn(name, " \t"));

	name = plain.text + strspn(plain.text, " \t\"");
	size_t length = strcspn(name, "\"");
	if (!length || length > PC_SESSION_NAME_MAX || !pc_text_is_printable(name))
		return pc_fail(
			-EINVAL,
			"a watch needs a printable name of at most %d bytes, as in [watch jobs]",
			PC_SESSION_NAME_MAX);
	memcpy(watch.name, name, length);

	for (size_t i = 0; i < draft->n_watches; i++)
		if (strcasecmp(draft->watches[i].name, watch.name) == 0)
			return pc_fail(
				-EINVAL, "line %u of %s already has a watch named '%s'; rename one",
				draft->watches[i].line, draft->watches[i].file.text, watch.name);
	if (draft->n_watches == WATCHES_MAX)
		return pc_fail(-EINVAL,
		               "there may be %d watches; give one several patterns instead",
		               WATCHES_MAX);
	draft->watches[draft->n_watches++] = watch;
	return 0;
}

static bool is_cpu_range(const char *word)
{
	return isdigit((unsigned char)*word) && !word[strspn(word, "0123456789-")];
}

/* With commas where quotes, braces, semicolons or just spaces stood between numbers. */
static struct ini_text plain_cpu_list(const char *written)
{
	struct ini_text words = ini_blank_quotes(written), list = { "" };
	char *end = list.text, *rest;

	for (char *word = strtok_r(words.text, " \t,;{}", &rest); word;
	     word = strtok_r(NULL, " \t,;{}", &rest))
		end = stpcpy(
			stpcpy(end, end == list.text || end[-1] == '-' || *word == '-' ? "" : ","),
			word);
	return list;
}

static int set_cpus(struct watch_config *watch, const struct ini_reader *reader, const char *value)
{
	struct ini_text written;
	struct pc_cpuset cpus;

	int r = ini_value_with_more_items(reader, value, is_cpu_range, &written);
	if (r < 0 || !*ini_unquote(value).text)
		return r;
	if (*watch->cpus)
		return pc_fail(-EINVAL, "'cpus' is set a second time; keep one");

	struct ini_text list = plain_cpu_list(written.text);
	if (strcasecmp(list.text, "all") == 0)
		memcpy(watch->cpus, "all", sizeof("all"));
	else if (pc_cpuset_parse(list.text, &cpus) == 0)
		pc_cpuset_format(&cpus, watch->cpus, sizeof(watch->cpus));
	else
		return pc_fail(-EINVAL, "'cpus' takes 'all' or a list like 0-3,8, not '%s'",
		               pc_quote(written.text).text);
	return 0;
}

static bool is_inside_pmu_terms(const char *events)
{
	bool is_inside = false;

	while (*events)
		is_inside ^= *events++ == '/';
	return is_inside;
}

/* With commas, and no white space beside them, so that a reload can tell that a list is the same.
 */
static void append_events(char *events, const char *value)
{
	char *end = strchr(events, '\0');

	if (end > events && end[-1] != ',')
		*end++ = ',';
	for (; *value; value++) {
		char next = value[strspn(value, " \t")];

		if (!isblank((unsigned char)*value))
			*end++ = (char)(*value == ';' ? ',' : *value);
		else if (end == events || strchr(",{", end[-1]) || strchr(",;}", next))
			continue;
		else if (next == ':' || end[-1] == ':' || is_inside_pmu_terms(events))
			*end++ = *value;
		else
			*end++ = ',';
	}
}

/* A group may go on in a later line, so one that is still open is closed for this. */
static int parse_so_far(const char *events, size_t *ret_count)
{
	const char *brace = strrchr(events, '{');
	bool is_open = brace && !strchr(brace, '}');
	char closed[sizeof(config.watches->events) + sizeof(",x}")];
	struct listed_events listing;

	snprintf(closed, sizeof(closed), "%s%s", events, is_open ? ",x}" : "");
	int r = listed_events_parse(closed, &listing);
	if (r < 0)
		return is_open ? listed_events_parse(events, &listing) : r;
	*ret_count = listing.count - is_open;
	return 0;
}

static int add_events(struct watch_config *watch, const struct ini_reader *reader,
                      const char *value)
{
	struct ini_text written;
	size_t count = 0;

	int r = ini_value_with_more_items(reader, value, looks_like_event, &written);
	if (r < 0)
		return r;
	struct ini_text plain = ini_blank_quotes(written.text);
	if (!*plain.text)
		return 0;
	if (strlen(watch->events) + 1 + strlen(plain.text) >= sizeof(watch->events))
		return pc_fail(-EINVAL, "the events are longer than %zu characters in all",
		               sizeof(watch->events) - 2);

	append_events(watch->events, plain.text);
	r = parse_so_far(watch->events, &count);
	while (count && !watch->event_lines[count - 1])
		watch->event_lines[--count] = reader->line;
	return r;
}

/* The site's metrics are not known yet, so any word could be one. */
static bool is_name(const char *word)
{
	return !word[pc_expr_name_length(word)];
}

static int add_metrics(struct watch_config *watch, const struct ini_reader *reader,
                       const char *value)
{
	struct ini_text written;
	char *rest;

	int r = ini_value_with_more_items(reader, value, is_name, &written);
	if (r < 0)
		return r;
	struct ini_text names = ini_blank_quotes(written.text);
	if (strchr(names.text, '='))
		return pc_fail(-EINVAL, "a watch takes only the names of metrics; define this one "
		                        "in " METRICS_DEFAULT_PATH);

	watch->metrics_line = watch->metrics_line ? watch->metrics_line : reader->line;
	for (char *name = strtok_r(names.text, PC_METRIC_SEPARATORS, &rest); name;
	     name = strtok_r(NULL, PC_METRIC_SEPARATORS, &rest)) {
		size_t used = strlen(watch->metrics), room = sizeof(watch->metrics) - used;

		if ((size_t)snprintf(watch->metrics + used, room, "%s%s", used ? "," : "", name) >=
		    room)
			return pc_fail(-EINVAL, "the metrics are longer than %zu characters in all",
			               sizeof(watch->metrics) - 1);
	}
	return 0;
}

static int add_cgroups(struct watch_config *watch, const struct ini_reader *reader,
                       const char *value)
{
	return config_patterns_add(reader, value, watch->cgroups);
}

static int set_export_finished(struct watch_config *watch, const struct ini_reader *reader,
                               const char *value)
{
	struct ini_text plain = ini_unquote(value);
	bool is_on = true;

	(void)reader;
	if (!*plain.text)
		return 0;
	if (watch->limits_export)
		return pc_fail(-EINVAL, "'export_finished' is set a second time; keep one");
	watch->limits_export = true;
	if (strcasecmp(plain.text, "0s") == 0 ||
	    (switch_value.parse(plain.text, &is_on) == 0 && !is_on) ||
	    duration_value.parse(plain.text, &watch->export_finished_s) == 0)
		return 0;
	return pc_fail(-EINVAL, "'export_finished' takes no, or %s, not '%s'", pc_error_message(),
	               pc_quote(plain.text).text);
}

static const struct key {
	const char *name;
	int (*set)(struct watch_config *watch, const struct ini_reader *reader, const char *value);
} keys[] = { { "cgroups", add_cgroups },
	     { "cpus", set_cpus },
	     { "events", add_events },
	     { "metrics", add_metrics },
	     { "export_finished", set_export_finished } };

static const struct key *find_key(const char *name)
{
	for (const struct key *key = keys; key < keys + PC_LENGTH(keys); key++)
		if (strcasecmp(key->name, name) == 0)
			return key;
	return NULL;
}

bool config_is_watch_key(const char *key)
{
	return find_key(key);
}

int config_set_in_watch(struct config *draft, const struct ini_reader *reader, const char *key,
                        const char *value)
{
	struct watch_config *watch = &draft->watches[draft->n_watches - 1];
	const struct key *known = find_key(key);

	if (!known)
		return pc_fail(-EINVAL,
		               "unknown key '%s'; a watch takes cgroups, cpus, events, metrics, "
		               "export_finished",
		               pc_quote(key).text);
	int r = known->set(watch, reader, value);
	if (r == 0 && *watch->cgroups && *watch->cpus)
		return pc_fail(-EINVAL,
		               "give a watch either 'cgroups = PATTERN' or 'cpus = all', not both");
	if (r == 0 && *watch->cpus && watch->limits_export)
		return pc_fail(-EINVAL, "'export_finished' is for a watch on cgroups, since a CPU "
		                        "never finishes; remove it");
	return r;
}

int config_blame_watch(const struct watch_config *watch, unsigned line, int error)
{
	return pc_fail(error, "%s, line %u: [watch %s]: %s", watch->file.text, line, watch->name,
	               pc_error_message());
}

/* Each line was sound by itself, so only the last group can be at fault. */
static int check_braces(const struct watch_config *watch)
{
	struct listed_events listing;

	int r = listed_events_parse(watch->events, &listing);
	if (r == 0)
		return 0;
	size_t leader = listing.count ? listing.count - 1 : 0;
	while (leader && listing.events[leader].joins_previous)
		leader--;
	return config_blame_watch(watch, listing.count ? watch->event_lines[leader] : watch->line,
	                          r);
}

int config_check_watches(const struct config *draft)
{
	int r = 0;

	for (const struct watch_config *watch = draft->watches;
	     r == 0 && watch < draft->watches + draft->n_watches; watch++) {
		if (!*watch->cgroups && !*watch->cpus)
			return config_blame_watch(
				watch, watch->line,
				pc_fail(-EINVAL,
			                "give it either 'cgroups = PATTERN' or 'cpus = all'"));
		r = check_braces(watch);
	}
	return r;
}

void config_print_watch(const struct watch_config *watch, FILE *out)
{
	fprintf(out, "\n[watch %s]\n", watch->name);
	if (*watch->cpus) {
		fprintf(out, "cpus = %s", watch->cpus);
	} else {
		fputs("cgroups =", out);
		config_patterns_print(watch->cgroups, out);
	}
	fputc('\n', out);
	if (*watch->events || !*watch->metrics)
		fprintf(out, "events = %s\n", *watch->events ? watch->events : evlist_default);
	if (*watch->metrics)
		fprintf(out, "metrics = %s\n", watch->metrics);
	if (watch->export_finished_s) {
		fputs("export_finished =", out);
		duration_value.print(&watch->export_finished_s, out);
		fputc('\n', out);
	} else if (watch->limits_export) {
		fputs("export_finished = no\n", out);
	}
}
