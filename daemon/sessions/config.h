/* pcd.conf. docs/configuration.md describes each key. */
#pragma once

#include <sys/types.h>

#include "daemon/opener/request.h"
#include "proto/bounds.h"
#include "proto/text.h"

#define CONFIG_DEFAULT_PATH "/etc/pcd/pcd.conf"

enum resource {
	RESOURCE_CONNECTIONS,
	RESOURCE_SESSIONS,
	RESOURCE_DESCRIPTORS,
	RESOURCE_MEMORY,
	RESOURCE_PROFILES, /* that are sampling: any number could be stacked on one thread */
	RESOURCE_COUNT,
};

struct group_list {
	size_t count;
	gid_t gids[32];
};

struct socket_grantees {
	bool is_for_exclusive_jobs;
	struct group_list groups;
};

enum {
	WATCHES_MAX = 32,
	PATTERNS_SIZE = 512,
};

struct watch_config {
	char name[PC_SESSION_NAME_MAX + 1];
	char cgroups[PATTERNS_SIZE]; /* in plain form, separated by commas; or else empty */
	char cpus[200];              /* "all" or a list; or else empty */
	char events[1024];
	char metrics[512];  /* separated by commas */
	bool limits_export; /* or else finished cgroups are exported for as long as they are kept */
	uint64_t export_finished_s;

	/* Where it is written. */
	struct pc_quoted file;
	unsigned line;         /* of its section */
	unsigned metrics_line; /* the first */
	unsigned event_lines[PC_EVENTS_MAX];
};

/* It holds no pointer, so that it can be copied, and sent from one process to another. */
struct config {
	struct group_list monitors;
	struct group_list kernel_mode;
	struct group_list forward, forward_sampling;
	struct socket_grantees sockets[SOCKET_KINDS];
	bool own_cgroups;
	bool fast_reads;
	bool sampling, stack_copies;

	uint64_t limits[RESOURCE_COUNT];
	uint64_t requests_per_second;
	uint64_t samples_per_second;
	uint64_t retention_s;
	uint64_t shared_counters; /* 0 for no limit */

	char presets[200], metrics[200]; /* the site's files, or empty for the default */

	uint32_t cgroup_method;

	char job_cgroups[PATTERNS_SIZE];
	char job_records[200]; /* a folder, "no", or empty for the default */
	uint64_t job_record_retention_s;

	size_t n_watches;
	struct watch_config watches[WATCHES_MAX];
};

/* The one in force. */
extern struct config config;

/* Grows with each reload that takes effect. */
extern uint64_t config_generation;

/* What holds without a file. */
struct config config_defaults(void);

/* Reads the files that config_files.h describes. Leaves *ret alone unless they are all good. */
int config_load(const char *path, bool is_optional, struct config *ret);

/* Every setting, as pcd.conf would have it. */
void config_print(const struct config *settings, FILE *out);
