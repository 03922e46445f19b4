/* The kinds of value that pcd.conf's keys take. */
#pragma once

#include "daemon/ini_file.h"

/* It has only one of the first two functions. */
struct value_type {
	/* The value is not empty, and has no quotes around it. A failure says what the key takes.
	 */
	int (*parse)(const char *value, void *field);
	int (*add_to_list)(const struct ini_reader *reader, const char *value, void *field);
	void (*print)(const void *field, FILE *out); /* with a space in front, unless it is empty */
	size_t size;
};

extern const struct value_type switch_value, count_value, size_value, duration_value,
	duration_with_unit_value, path_value, folder_value, cgroup_method_value, groups_value,
	socket_grantees_value, job_patterns_value;
