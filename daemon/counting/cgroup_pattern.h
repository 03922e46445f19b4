/*
 * Lists of cgroup patterns, such as "/system.slice/?*.service,/machine.slice/vm-[0-9]". They are
 * globs that match one folder name at a time. A part that is just ** stands for any number of
 * levels, and at the end for one or more. So one match may lie beneath another.
 */
#pragma once

#include "proto/base.h"

enum {
	CGROUP_DEPTH_MAX = 63, /* nothing deeper matches */
};

enum pattern_fit {
	PATTERN_MATCHES = 1 << 0,
	PATTERN_GOES_ON = 1 << 1, /* something beneath the cgroup could match */
};

/* Adds one pattern, which may be a full path, to a list that keeps each in plain form. */
int cgroup_patterns_append(char *list, size_t size, const char *pattern);

/* Fails for a full path that was written for a machine with cgroup v2 in another place. */
int cgroup_patterns_check_root(const char *list);

/* Whether one such pattern matches any cgroup now. */
bool cgroup_pattern_has_match(const char *text);

/* Gives the bits of enum pattern_fit. path is in plain form, and the root is "". */
unsigned cgroup_patterns_fit(const char *list, const char *path);

/* Bit N is set if a match can lie N levels beneath the root. */
uint64_t cgroup_patterns_levels(const char *list);

/*
 * Whether each ends in a name that gives an id. With one * and no other wildcard, the id is what
 * that matches. With no wildcard but ?, it is the whole name.
 */
bool cgroup_patterns_name_jobs(const char *list);

/* For such a list: the id of the job that holds the cgroup. Returns the length of its path, or 0.
 */
size_t cgroup_patterns_find_job(const char *list, const char *path, char *id, size_t size);

/*
 * The first cgroup of that id, or of that name, that is accepted, for the caller to free. The id
 * "*" stands for any job. NULL if there is none.
 */
char *cgroup_patterns_locate_job(const char *list, const char *id,
                                 bool (*accept)(const char *path, void *data), void *data);
