#include "libclient/requests/info.h"

#include "libclient/requests/wire.h"

static struct pc_pmu_info decode_pmu(struct pc_arena *arena, const Pcd__Pmu *pmu)
{
	return (struct pc_pmu_info){
		.name = pc_arena_text(arena, pmu->name),
		.cpus = pc_arena_text(arena, pmu->cpus),
		.type = pmu->type,
		.is_core = pmu->core,
		.general_counters = pmu->general_counters,
		.dedicated_counters = pmu->dedicated_counters,
		.budget = pmu->budget,
		.wanted = pmu->wanted,
		.cpus_rotating = pmu->cpus_rotating,
	};
}

static struct pc_holder_info decode_holder(struct pc_arena *arena, const Pcd__Holder *holder)
{
	return (struct pc_holder_info){ holder->session, holder->uid,
		                        pc_target_from_wire(arena, holder->target),
		                        holder->counters };
}

static struct pc_quota_info decode_quota(struct pc_arena *arena, const Pcd__Quota *quota)
{
	return (struct pc_quota_info){ pc_arena_text(arena, quota->name), quota->used,
		                       quota->limit };
}

static const struct pc_daemon_health *decode_health(struct pc_arena *arena, const Pcd__Health *wire)
{
	struct pc_daemon_health health = {
		.started_s = wire->started,
		.cpu_ns = wire->cpu_ns,
		.resident_bytes = wire->resident_bytes,
		.descriptors = wire->descriptors,
		.descriptors_limit = wire->descriptors_limit,
		.connections = wire->connections,
		.sessions = wire->sessions,
		.requests = wire->requests,
		.refusals = wire->refusals,
		.has_reload_failed = wire->reload_failed,
	};

	return pc_arena_copy(arena, &health, sizeof(health));
}

int pc_request_info(struct pc_channel *channel, struct pc_arena *arena, struct pc_daemon_info *ret)
{
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__InfoRequest question = PCD__INFO_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	request.kind_case = PCD__REQUEST__KIND_INFO;
	request.info = &question;
	int r = pc_channel_call(channel, &request, PCD__REPLY__KIND_INFO, &reply, NULL);
	if (r != 0)
		return r;

	const Pcd__Info *info = reply->info;
	*ret = (struct pc_daemon_info){
		.version = pc_arena_text(arena, info->version),
		.is_privileged = info->privileged,
		.paranoid = info->paranoid,
		.retention_ns = info->retention_ns,
		.threads_rotating = info->threads_rotating,
		.uid = info->uid,
		.is_monitor = info->monitor,
		.kernel_mode = info->kernel_mode,
		.own_cgroups = info->own_cgroups,
		.fast_reads = info->fast_reads,
		.forward = info->forward,
		.forward_sampling = info->forward_sampling,
		.bandwidth = pc_arena_text(arena, *info->bandwidth ? info->bandwidth : "no"),
		.energy = pc_arena_text(arena, *info->energy ? info->energy : "no"),
		.cgroup_method = pc_arena_text(arena, *info->cgroup_method ? info->cgroup_method
		                                                           : "perf_event"),
		.cgroup_method_reason =
			pc_arena_text(arena, *info->cgroup_method ? info->cgroup_method_reason
		                                                  : "this pcd has no other method"),
		.samples_per_second = info->samples_per_second,
		.health = info->health ? decode_health(arena, info->health) : NULL,
	};
	for (size_t i = 0; i < info->n_pmus; i++)
		PC_APPEND(arena, ret->pmus, decode_pmu(arena, info->pmus[i]));
	for (size_t i = 0; i < info->n_quotas; i++)
		PC_APPEND(arena, ret->quotas, decode_quota(arena, info->quotas[i]));
	for (size_t i = 0; i < info->n_holders; i++)
		PC_APPEND(arena, ret->holders, decode_holder(arena, info->holders[i]));
	for (size_t i = 0; i < info->n_cpu_names; i++)
		PC_APPEND(arena, ret->cpu_names, pc_arena_text(arena, info->cpu_names[i]));
	return pc_arena_check(arena);
}

int pc_request_cpu_names(struct pc_arena *arena, struct pc_texts *ret)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	struct pc_daemon_info info = { 0 };

	int r = pc_request_info(&channel, arena, &info);
	*ret = info.cpu_names;
	return r;
}
