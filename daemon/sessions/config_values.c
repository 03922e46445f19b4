#include "daemon/sessions/config_values.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "daemon/counting/cgroup_pattern.h"
#include "daemon/ini_value.h"
#include "daemon/sessions/config_groups.h"
#include "daemon/sessions/config_patterns.h"
#include "proto/error.h"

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

static int parse_switch(const char *value, void *field)
{
	bool on = is_among(value, " yes true on 1 ");

	if (!on && !is_among(value, " no false off 0 "))
		return pc_fail(-EINVAL, "yes or no");
	*(bool *)field = on;
	return 0;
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

static int parse_count(const char *value, void *field)
{
	static const struct suffix none[] = { { 0 } };

	return parse_scaled(value, none, 1000000000, field)
	               ? 0
	               : pc_fail(-EINVAL, "a whole number from 1 to 1000000000");
}

static const struct suffix sizes[] = {
	{ " K KB KiB ", 1 << 10 }, { " M MB MiB ", 1 << 20 }, { " G GB GiB ", 1 << 30 }, { 0 }
};

static const struct suffix durations[] = { { " s sec second seconds ", 1 },
	                                   { " m min minute minutes ", 60 },
	                                   { " h hour hours ", 3600 },
	                                   { " d day days ", 86400 },
	                                   { 0 } };

static int parse_size(const char *value, void *field)
{
	return parse_scaled(value, sizes, UINT64_C(1) << 50, field)
	               ? 0
	               : pc_fail(-EINVAL, "a size above 0, such as 512K, 64M or 1G");
}

static int parse_duration(const char *value, void *field)
{
	return parse_scaled(value, durations, 365 * 86400, field)
	               ? 0
	               : pc_fail(-EINVAL, "a time from 1s to 365d, such as 90s, 15m or 2h");
}

/* For a time after which files are deleted: "90" may be meant as days, and "3M" as months. */
static int parse_duration_with_unit(const char *value, void *field)
{
	const char *unit = value + strspn(value, "0123456789 \t");

	if (strcmp(unit, "M") == 0)
		return pc_fail(-EINVAL, "d for days or m for minutes, as in 90d for three months");
	if (!*unit || parse_duration(value, field) < 0)
		return pc_fail(-EINVAL, "a time of up to 365d with its unit, such as 90d or 12h");
	return 0;
}

static int parse_path(const char *value, void *field)
{
	snprintf(field, sizeof(config.presets), "%s", value);
	return 0;
}

/* Programs with other working folders use it, so it must be a full path. */
static int parse_folder(const char *value, void *field)
{
	bool is_off = is_among(value, " no false off 0 none ");
	char *path = field;

	if (!is_off && (*value != '/' || !value[strspn(value, "/")]))
		return pc_fail(-EINVAL,
		               "no, or the full path of a folder, such as /var/lib/pcd/jobs");
	snprintf(path, sizeof(config.job_records), "%s", is_off ? "no" : value);
	for (size_t end = strlen(path); path[end - 1] == '/'; end--)
		path[end - 1] = '\0';
	return 0;
}

/* In the order of their numbers. */
static const char *const cgroup_methods[] = { "auto", "perf_event" };

static int parse_cgroup_method(const char *value, void *field)
{
	for (uint32_t i = 0; i < PC_LENGTH(cgroup_methods); i++) {
		if (strcasecmp(value, cgroup_methods[i]) == 0) {
			*(uint32_t *)field = i;
			return 0;
		}
	}
	return pc_fail(-EINVAL, "auto or perf_event");
}

static int add_groups(const struct ini_reader *reader, const char *value, void *field)
{
	return config_groups_add(reader, value, field);
}

/* "no" also takes back what an earlier file gave. "exclusive" may have groups after it. */
static int add_socket_grantees(const struct ini_reader *reader, const char *value, void *field)
{
	static const char keyword[] = "exclusive";
	struct socket_grantees *grantees = field;
	struct ini_text plain = ini_unquote(value);
	const char *rest = plain.text + strlen(keyword);

	if (is_among(plain.text, " no false off 0 none ")) {
		*grantees = (struct socket_grantees){ 0 };
		return 0;
	}
	if (is_among(plain.text, " yes true on 1 all "))
		return pc_fail(-EINVAL,
		               "say who gets it: write no, exclusive, or a list of groups");
	if (strncasecmp(plain.text, keyword, strlen(keyword)) != 0 || !strchr(", \t", *rest))
		return config_groups_add(reader, value, &grantees->groups);
	grantees->is_for_exclusive_jobs = true;
	return config_groups_add(reader, rest + strspn(rest, ", \t"), &grantees->groups);
}

static int add_job_patterns(const struct ini_reader *reader, const char *value, void *field)
{
	int r = config_patterns_add(reader, value, field);

	if (r == 0 && !cgroup_patterns_name_jobs(field))
		return pc_fail(-EINVAL, "each of these patterns needs one * in its last part, or "
		                        "only ?s, for the job's id");
	return r;
}

static void print_switch(const void *field, FILE *out)
{
	fputs(*(const bool *)field ? " yes" : " no", out);
}

static void print_count(const void *field, FILE *out)
{
	if (*(const uint64_t *)field)
		fprintf(out, " %" PRIu64, *(const uint64_t *)field);
}

/* In the largest unit that keeps it whole. */
static void print_scaled(uint64_t number, const struct suffix *suffixes, FILE *out)
{
	struct suffix unit = { "  ", 1 };

	for (; suffixes->spellings; suffixes++)
		if (number % suffixes->factor == 0)
			unit = *suffixes;
	fprintf(out, " %" PRIu64 "%.*s", number / unit.factor,
	        (int)strcspn(unit.spellings + 1, " "), unit.spellings + 1);
}

static void print_size(const void *field, FILE *out)
{
	print_scaled(*(const uint64_t *)field, sizes, out);
}

static void print_duration(const void *field, FILE *out)
{
	print_scaled(*(const uint64_t *)field, durations, out);
}

static void print_path(const void *field, FILE *out)
{
	if (*(const char *)field)
		ini_print_item(field, true, out);
}

static void print_cgroup_method(const void *field, FILE *out)
{
	fprintf(out, " %s", cgroup_methods[*(const uint32_t *)field]);
}

static void print_groups(const void *field, FILE *out)
{
	config_groups_print(field, out);
}

static void print_socket_grantees(const void *field, FILE *out)
{
	const struct socket_grantees *grantees = field;

	if (grantees->is_for_exclusive_jobs)
		fputs(grantees->groups.count ? " exclusive," : " exclusive", out);
	else if (!grantees->groups.count)
		fputs(" no", out);
	config_groups_print(&grantees->groups, out);
}

static void print_patterns(const void *field, FILE *out)
{
	config_patterns_print(field, out);
}

const struct value_type switch_value = { parse_switch, NULL, print_switch, sizeof(bool) };
const struct value_type count_value = { parse_count, NULL, print_count, sizeof(uint64_t) };
const struct value_type size_value = { parse_size, NULL, print_size, sizeof(uint64_t) };
const struct value_type duration_value = { parse_duration, NULL, print_duration, sizeof(uint64_t) };
const struct value_type duration_with_unit_value = { parse_duration_with_unit, NULL, print_duration,
	                                             sizeof(uint64_t) };
const struct value_type path_value = { parse_path, NULL, print_path, sizeof(config.presets) };
const struct value_type folder_value = { parse_folder, NULL, print_path,
	                                 sizeof(config.job_records) };
const struct value_type cgroup_method_value = { parse_cgroup_method, NULL, print_cgroup_method,
	                                        sizeof(uint32_t) };
const struct value_type groups_value = { NULL, add_groups, print_groups,
	                                 sizeof(struct group_list) };
const struct value_type socket_grantees_value = { NULL, add_socket_grantees, print_socket_grantees,
	                                          sizeof(struct socket_grantees) };
const struct value_type job_patterns_value = { NULL, add_job_patterns, print_patterns,
	                                       PATTERNS_SIZE };
