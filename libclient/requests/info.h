/* Asking the daemon about itself, its PMUs and the caller's rights. pcd.proto has each field. */
#pragma once

#include "libclient/requests/channel.h"
#include "libclient/results/result.h"

struct pc_pmu_info {
	const char *name, *cpus;
	uint32_t type;
	bool is_core;
	uint32_t general_counters, dedicated_counters, budget, wanted, cpus_rotating;
};

/* A session that holds hardware counters. */
struct pc_holder_info {
	uint64_t session;
	uid_t uid;
	struct pc_target_info target;
	uint32_t counters;
};

struct pc_quota_info {
	const char *name;
	uint64_t used, limit; /* 0 for no limit */
};

struct pc_daemon_health {
	uint64_t started_s, cpu_ns, resident_bytes, descriptors, descriptors_limit;
	uint64_t connections, sessions, requests, refusals;
	bool has_reload_failed;
};

struct pc_daemon_info {
	const char *version;
	bool is_privileged;
	int paranoid;
	uint64_t retention_ns;
	struct pc_pmu_infos PC_LIST(struct pc_pmu_info) pmus;
	uint32_t threads_rotating;
	struct pc_texts cpu_names;
	const char *cgroup_method, *cgroup_method_reason;

	/* The caller's rights. */
	uid_t uid;
	bool is_monitor, kernel_mode, own_cgroups, fast_reads, forward, forward_sampling;
	const char *bandwidth, *energy;
	uint64_t samples_per_second;
	struct pc_quota_infos PC_LIST(struct pc_quota_info) quotas;

	/* For monitors only. */
	struct pc_holder_infos PC_LIST(struct pc_holder_info) holders;
	const struct pc_daemon_health *health;
};

int pc_request_info(struct pc_channel *channel, struct pc_arena *arena, struct pc_daemon_info *ret);

/* Asks for the cpu_names alone, on a connection of its own. */
int pc_request_cpu_names(struct pc_arena *arena, struct pc_texts *ret);
