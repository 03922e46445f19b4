#include "daemon/sessions/config.h"

#include <grp.h>
#include <string.h>

#include "daemon/ini_value.h"
#include "daemon/sessions/config_files.h"
#include "daemon/sessions/config_values.h"
#include "daemon/sessions/config_watch_section.h"
#include "proto/error.h"
#include "proto/text.h"

struct config config;
uint64_t config_generation;

struct parser {
	uint32_t set_in_this_file, set_in_any; /* a bit for each key */
	struct config config, defaults;
};

#define SECTIONS "[access], [limits], [events], [jobs] or [watch NAME]"
#define FIELD(name) offsetof(struct config, name)

static const struct key {
	const char *section;
	const char *name;
	const struct value_type *type;
	size_t offset;
} keys[] = {
	{ "access", "monitors", &groups_value, FIELD(monitors) },
	{ "access", "own_cgroups", &switch_value, FIELD(own_cgroups) },
	{ "access", "kernel_mode", &groups_value, FIELD(kernel_mode) },
	{ "access", "fast_reads", &switch_value, FIELD(fast_reads) },
	{ "access", "sampling", &switch_value, FIELD(sampling) },
	{ "access", "stack_copies", &switch_value, FIELD(stack_copies) },
	{ "access", "bandwidth", &socket_grantees_value, FIELD(sockets[SOCKET_BANDWIDTH]) },
	{ "access", "energy", &socket_grantees_value, FIELD(sockets[SOCKET_ENERGY]) },
	{ "access", "forward", &groups_value, FIELD(forward) },
	{ "access", "forward_sampling", &groups_value, FIELD(forward_sampling) },
	{ "limits", "connections", &count_value, FIELD(limits[RESOURCE_CONNECTIONS]) },
	{ "limits", "sessions", &count_value, FIELD(limits[RESOURCE_SESSIONS]) },
	{ "limits", "descriptors", &count_value, FIELD(limits[RESOURCE_DESCRIPTORS]) },
	{ "limits", "memory", &size_value, FIELD(limits[RESOURCE_MEMORY]) },
	{ "limits", "profiles", &count_value, FIELD(limits[RESOURCE_PROFILES]) },
	{ "limits", "requests_per_second", &count_value, FIELD(requests_per_second) },
	{ "limits", "samples_per_second", &count_value, FIELD(samples_per_second) },
	{ "limits", "retention", &duration_value, FIELD(retention_s) },
	{ "limits", "shared_counters", &count_value, FIELD(shared_counters) },
	{ "events", "presets", &path_value, FIELD(presets) },
	{ "events", "metrics", &path_value, FIELD(metrics) },
	{ "events", "cgroup_method", &cgroup_method_value, FIELD(cgroup_method) },
	{ "jobs", "cgroups", &job_patterns_value, FIELD(job_cgroups) },
	{ "jobs", "records", &folder_value, FIELD(job_records) },
	{ "jobs", "record_retention", &duration_with_unit_value, FIELD(job_record_retention_s) },
};

struct config config_defaults(void)
{
	const struct group *monitors = getgrnam("pcmon");

	return (struct config){
		.monitors = { .count = monitors != NULL,
		              .gids = { monitors ? monitors->gr_gid : 0 } },
		.fast_reads = true,
		.sampling = true,
		.stack_copies = true,
		.limits = { [RESOURCE_CONNECTIONS] = 4096,
		            [RESOURCE_SESSIONS] = 4096,
		            [RESOURCE_DESCRIPTORS] = 32768,
		            [RESOURCE_MEMORY] = 1 << 30,
		            [RESOURCE_PROFILES] = 64 },
		.requests_per_second = 20000,
		.samples_per_second = 4000,
		.retention_s = 3600,
		.job_record_retention_s = UINT64_C(90) * 86400,
		.job_cgroups = "/system.slice/*slurmstepd.scope/job_*,"
			       "/system.slice/*slurmstepd.scope/s?????????????",
	};
}

static const struct key *find_in_any_section(const char *name)
{
	for (const struct key *key = keys; key < keys + PC_LENGTH(keys); key++)
		if (strcasecmp(key->name, name) == 0)
			return key;
	return NULL;
}

static int fail_unknown_key(const char *section, const char *name)
{
	const struct key *misplaced = find_in_any_section(name);
	char known[256] = "";

	for (const struct key *key = keys; key < keys + PC_LENGTH(keys); key++) {
		size_t used = strlen(known);

		if (strcasecmp(key->section, section) == 0)
			snprintf(known + used, sizeof(known) - used, "%s%s", used ? ", " : "",
			         key->name);
	}
	if (misplaced)
		return pc_fail(-EINVAL, "'%s' belongs under [%s]%s", misplaced->name,
		               misplaced->section,
		               *known ? phrase("; [%s] takes %s", section, known).text : "");
	if (!*known)
		return pc_fail(-EINVAL, "'%s' must stand under " SECTIONS, pc_quote(name).text);
	return pc_fail(-EINVAL, "unknown key '%s'; [%s] takes %s", pc_quote(name).text, section,
	               known);
}

/* "own_cgroups = no; sampling = no" must not pass with half of its meaning. */
static bool has_second_entry(const struct ini_reader *reader, const char *name)
{
	struct ini_text second = ini_key_after_semicolon(reader);

	return config_is_watch_key(second.text) ||
	       (find_in_any_section(second.text) && strcasecmp(second.text, name) != 0);
}

/* A later file replaces a single value, and adds to a list. */
static int set_key(const struct ini_reader *reader, const struct key *key, const char *value)
{
	struct parser *parser = reader->data;
	uint32_t bit = UINT32_C(1) << (key - keys);
	void *field = (char *)&parser->config + key->offset;
	struct ini_text plain = ini_unquote(value);
	const struct value_type *type = key->type;

	if (parser->set_in_this_file & bit)
		return pc_fail(-EINVAL, "'%s' is set a second time; keep one", key->name);

	/* An empty list of groups is empty, and any other empty value is the default. */
	if (!*plain.text) {
		parser->set_in_any &= ~bit;
		if (type == &groups_value)
			memset(field, 0, type->size);
		else
			memcpy(field, (char *)&parser->defaults + key->offset, type->size);
		return 0;
	}

	if (!(parser->set_in_any & bit))
		memset(field, 0, type->size);
	parser->set_in_this_file |= bit;
	parser->set_in_any |= bit;
	if (type->add_to_list)
		return type->add_to_list(reader, value, field);
	if (type->parse(plain.text, field) < 0)
		return pc_fail(-EINVAL, "'%s' takes %s, not '%s'", key->name, pc_error_message(),
		               pc_quote(plain.text).text);
	return 0;
}

static int assign(struct ini_reader *reader, const char *section, const char *name,
                  const char *value)
{
	struct parser *parser = reader->data;

	if (has_second_entry(reader, name))
		return ini_fail_two_entries(reader);
	if (config_is_watch(section) && (config_is_watch_key(name) || !find_in_any_section(name)))
		return config_set_in_watch(&parser->config, reader, name, value);
	for (const struct key *key = keys; key < keys + PC_LENGTH(keys); key++)
		if (strcasecmp(key->section, section) == 0 && strcasecmp(key->name, name) == 0)
			return set_key(reader, key, value);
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

static int read_file(const char *path, FILE *file, void *data)
{
	struct parser *parser = data;
	struct ini_reader reader = {
		.path = path, .on_section = check_section, .on_entry = assign, .data = parser
	};

	parser->set_in_this_file = 0;
	return ini_read_stream(&reader, file);
}

int config_load(const char *path, bool is_optional, struct config *ret)
{
	struct parser parser = { .defaults = config_defaults() };

	parser.config = parser.defaults;
	int r = config_files_visit(path, is_optional, read_file, &parser);
	if (r == 0)
		r = config_check_watches(&parser.config);
	if (r == 0)
		*ret = parser.config;
	return r;
}

void config_print(const struct config *settings, FILE *out)
{
	for (const struct key *key = keys; key < keys + PC_LENGTH(keys); key++) {
		if (key == keys || strcmp(key->section, key[-1].section) != 0)
			fprintf(out, "\n[%s]\n", key->section);
		fprintf(out, "%s =", key->name);
		key->type->print((const char *)settings + key->offset, out);
		fputc('\n', out);
	}
	for (size_t i = 0; i < settings->n_watches; i++)
		config_print_watch(&settings->watches[i], out);
}
