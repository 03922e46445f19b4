#include "daemon/sessions/config.h"

#include <ctype.h>
#include <grp.h>
#include <string.h>

#include "daemon/counting/cgroup_pattern.h"
#include "daemon/ini_value.h"
#include "daemon/sessions/config_groups.h"
#include "daemon/sessions/config_patterns.h"
#include "daemon/sessions/config_watch_section.h"
#include "proto/error.h"
#include "proto/text.h"

struct config config;
uint64_t config_generation;

struct parser {
	uint32_t keys_seen;
	struct config config;
};

struct suffix {
	const char *spellings; /* each between spaces */
	uint64_t factor;
};

static bool is_among(const char *word, const char *words)
{
	char spaced[16];

	return (size_t)snprintf(spaced, sizeof(spaced), " %s ", word) < sizeof(spaced) &&
	       !strchr(word, ' ') && strcasestr(words, spaced);
}

static int parse_switch(const struct ini_reader *reader, const char *value, void *field)
{
	bool on = is_among(value, " yes true on 1 ");

	(void)reader;
	if (!on && !is_among(value, " no false off 0 "))
		return pc_fail(-EINVAL, "yes or no");
	*(bool *)field = on;
	return 0;
}

static int parse_groups(const struct ini_reader *reader, const char *value, void *field)
{
	*(struct group_list *)field = (struct group_list){ 0 };
	return config_groups_add(reader, value, field);
}

static bool parse_scaled(const char *value, const struct suffix *suffixes, uint64_t max,
                         uint64_t *ret)
{
	char *unit;
	uint64_t number = strtoull(value, &unit, 10), factor = 1;

	unit += strspn(unit, " \t");
	if (*unit) {
		while (suffixes->spellings && !is_among(unit, suffixes->spellings))
			suffixes++;
		factor = suffixes->factor;
	}
	if (!isdigit((unsigned char)*value) || !factor || !number || number > max / factor)
		return false;
	*ret = number * factor;
	return true;
}

static int parse_count(const struct ini_reader *reader, const char *value, void *field)
{
	static const struct suffix none[] = { { 0 } };

	(void)reader;
	return parse_scaled(value, none, 1000000000, field)
	               ? 0
	               : pc_fail(-EINVAL, "a whole number from 1 to 1000000000");
}

static int parse_size(const struct ini_reader *reader, const char *value, void *field)
{
	static const struct suffix sizes[] = { { " K KB KiB ", 1 << 10 },
		                               { " M MB MiB ", 1 << 20 },
		                               { " G GB GiB ", 1 << 30 },
		                               { 0 } };

	(void)reader;
	return parse_scaled(value, sizes, UINT64_C(1) << 50, field)
	               ? 0
	               : pc_fail(-EINVAL, "a size above 0, such as 512K, 64M or 1G");
}

static int parse_duration(const struct ini_reader *reader, const char *value, void *field)
{
	static const struct suffix durations[] = { { " s sec second seconds ", 1 },
		                                   { " m min minute minutes ", 60 },
		                                   { " h hour hours ", 3600 },
		                                   { " d day days ", 86400 },
		                                   { 0 } };

	(void)reader;
	return parse_scaled(value, durations, 365 * 86400, field)
	               ? 0
	               : pc_fail(-EINVAL, "a time from 1s to 365d, such as 90s, 15m or 2h");
}

static int parse_path(const struct ini_reader *reader, const char *value, void *field)
{
	(void)reader;
	snprintf(field, sizeof(config.presets), "%s", value);
	return 0;
}

static int parse_job_cgroups(const struct ini_reader *reader, const char *value, void *field)
{
	char patterns[PATTERNS_SIZE] = "";

	int r = config_patterns_add(reader, value, patterns);
	if (r < 0)
		return r;
	if (!cgroup_patterns_name_jobs(patterns))
		return pc_fail(
			-EINVAL,
			"each of these patterns needs one * in its last part, for the job's id");
	if (*patterns)
		memcpy(field, patterns, sizeof(patterns));
	return 0;
}

#define SECTIONS "[access], [limits], [events], [jobs] or [watch NAME]"
#define FIELD(name) offsetof(struct config, name)

static const struct key {
	const char *section;
	const char *name;
	/* On failure, the error message says what the key takes. */
	int (*parse)(const struct ini_reader *reader, const char *value, void *field);
	size_t offset;
} keys[] = {
	{ "access", "monitors", parse_groups, FIELD(monitors) },
	{ "access", "own_cgroups", parse_switch, FIELD(own_cgroups) },
	{ "access", "kernel_mode", parse_groups, FIELD(kernel_mode) },
	{ "access", "fast_reads", parse_switch, FIELD(fast_reads) },
	{ "access", "sampling", parse_switch, FIELD(sampling) },
	{ "limits", "connections", parse_count, FIELD(limits[RESOURCE_CONNECTIONS]) },
	{ "limits", "sessions", parse_count, FIELD(limits[RESOURCE_SESSIONS]) },
	{ "limits", "descriptors", parse_count, FIELD(limits[RESOURCE_DESCRIPTORS]) },
	{ "limits", "memory", parse_size, FIELD(limits[RESOURCE_MEMORY]) },
	{ "limits", "profiles", parse_count, FIELD(limits[RESOURCE_PROFILES]) },
	{ "limits", "requests_per_second", parse_count, FIELD(requests_per_second) },
	{ "limits", "samples_per_second", parse_count, FIELD(samples_per_second) },
	{ "limits", "retention", parse_duration, FIELD(retention_s) },
	{ "limits", "shared_counters", parse_count, FIELD(shared_counters) },
	{ "events", "presets", parse_path, FIELD(presets) },
	{ "jobs", "cgroups", parse_job_cgroups, FIELD(job_cgroups) },
};

struct config config_defaults(void)
{
	const struct group *monitors = getgrnam("pcmon");

	return (struct config){
		.monitors = { .count = monitors != NULL,
		              .gids = { monitors ? monitors->gr_gid : 0 } },
		.fast_reads = true,
		.sampling = true,
		.limits = { [RESOURCE_CONNECTIONS] = 4096,
		            [RESOURCE_SESSIONS] = 4096,
		            [RESOURCE_DESCRIPTORS] = 32768,
		            [RESOURCE_MEMORY] = 1 << 30,
		            [RESOURCE_PROFILES] = 64 },
		.requests_per_second = 20000,
		.samples_per_second = 4000,
		.retention_s = 3600,
		.job_cgroups = "/system.slice/*slurmstepd.scope/job_*",
	};
}

static int fail_unknown_key(const char *section, const char *name)
{
	char known[256] = "";

	for (const struct key *key = keys; key < keys + PC_LENGTH(keys); key++) {
		size_t used = strlen(known);

		if (strcasecmp(key->name, name) == 0)
			return pc_fail(-EINVAL, "'%s' belongs under [%s]", key->name, key->section);
		if (strcasecmp(key->section, section) == 0)
			snprintf(known + used, sizeof(known) - used, "%s%s", used ? ", " : "",
			         key->name);
	}
	if (!*known)
		return pc_fail(-EINVAL, "'%s' must stand under " SECTIONS, pc_quote(name).text);
	return pc_fail(-EINVAL, "unknown key '%s'; [%s] takes %s", pc_quote(name).text, section,
	               known);
}

/* "own_cgroups = no; sampling = no" must not pass with half of its meaning. */
static bool has_second_entry(const struct ini_reader *reader, const char *name)
{
	struct ini_text second = ini_key_after_semicolon(reader);
	bool is_known = config_is_watch_key(second.text);

	for (const struct key *key = keys; key < keys + PC_LENGTH(keys); key++)
		is_known |=
			strcasecmp(key->name, second.text) == 0 && strcasecmp(key->name, name) != 0;
	return is_known;
}

static int assign(struct ini_reader *reader, const char *section, const char *name,
                  const char *value)
{
	struct parser *parser = reader->data;

	if (has_second_entry(reader, name))
		return ini_fail_two_entries(reader);
	if (config_is_watch(section))
		return config_set_in_watch(&parser->config, reader, name, value);
	for (const struct key *key = keys; key < keys + PC_LENGTH(keys); key++) {
		uint32_t bit = UINT32_C(1) << (key - keys);

		if (strcasecmp(key->section, section) != 0 || strcasecmp(key->name, name) != 0)
			continue;
		if (parser->keys_seen & bit)
			return pc_fail(-EINVAL, "'%s' is set a second time; keep one", key->name);
		parser->keys_seen |= bit;

		void *field = (char *)&parser->config + key->offset;
		struct ini_text plain = ini_unquote(value);

		/* An empty list is empty. Any other empty value keeps its default. */
		if (key->parse == parse_groups || key->parse == parse_job_cgroups)
			return key->parse(reader, value, field);
		if (*plain.text && key->parse(reader, plain.text, field) < 0)
			return pc_fail(-EINVAL, "'%s' takes %s, not '%s'", key->name,
			               pc_error_message(), pc_quote(plain.text).text);
		return 0;
	}
	return fail_unknown_key(section, name);
}

static int check_section(struct ini_reader *reader, const char *name)
{
	struct parser *parser = reader->data;

	if (config_is_watch(name))
		return config_add_watch(&parser->config, reader, name);
	for (const struct key *key = keys; key < keys + PC_LENGTH(keys); key++)
		if (strcasecmp(key->section, name) == 0)
			return 0;
	return pc_fail(-EINVAL, "unknown section [%s]; use " SECTIONS, pc_quote(name).text);
}

int config_load(const char *path, struct config *ret)
{
	struct parser parser = { .config = config_defaults() };
	struct ini_reader reader = {
		.path = path, .on_section = check_section, .on_entry = assign, .data = &parser
	};

	int r = ini_read_path(&reader);
	if (r == 0)
		r = config_check_watches(&parser.config);
	if (r == 0)
		*ret = parser.config;
	return r;
}
