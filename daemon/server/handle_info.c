/* Describes the daemon, the machine and what the caller may have of them. */
#include <sys/param.h>

#include "daemon/bpf/program.h"
#include "daemon/counting/mux.h"
#include "daemon/counting/opener_client.h"
#include "daemon/events/pmu.h"
#include "daemon/events/preset_files.h"
#include "daemon/forwarding/open_events.h"
#include "daemon/server/describe.h"
#include "daemon/server/handlers.h"
#include "daemon/server/health.h"

static void describe_counters(const struct core_pmu *core_pmu, Pcd__Pmu *out)
{
	struct pressure pressure = mux_pressure(core_pmu);

	out->general_counters = core_pmu->general;
	out->dedicated_counters = core_pmu->dedicated;
	out->budget = MIN(mux_budget(), core_pmu->general + core_pmu->dedicated);
	out->wanted = pressure.wanted;
	out->cpus_rotating = (uint32_t)pressure.cpus_rotating;
}

static void describe_holders(struct call *call, Pcd__Info *info)
{
	const struct session *session = sessions_first();

	info->holders = call_alloc(call, HASH_COUNT(session) * sizeof(*info->holders));
	for (; session; session = session_next(session)) {
		const struct open_list *open_list = &session->evlist->open_list;
		Pcd__Holder *holder = call_message(call, &pcd__holder__descriptor);

		holder->session = session->id;
		holder->uid = session->uid;
		holder->target = describe_target(call, session->target);
		holder->counters = encodings_on_counters(open_list->events, open_list->n_events);
		if (holder->counters && !session->ended_ns)
			info->holders[info->n_holders++] = holder;
	}
}

static void describe_pmus(struct call *call, Pcd__Info *info)
{
	size_t count = 0;

	pmus_refresh();
	for (const struct pmu *pmu = pmus_first(); pmu; pmu = pmu->next)
		count++;
	info->pmus = call_alloc(call, count * sizeof(*info->pmus));

	for (const struct pmu *pmu = pmus_first(); pmu; pmu = pmu->next) {
		Pcd__Pmu *out = info->pmus[info->n_pmus++] =
			call_message(call, &pcd__pmu__descriptor);
		char cpus[PC_CPU_LIST_SIZE];

		pc_cpuset_format(&pmu->cpus, cpus, sizeof(cpus));
		out->name = call_text(call, pmu->name);
		out->type = pmu->type;
		out->core = pmu->core;
		out->cpus = call_text(call, cpus);
		for (const struct core_pmu *core_pmu = core_pmus;
		     core_pmu < core_pmus + n_core_pmus; core_pmu++)
			if (core_pmu->type == pmu->type)
				describe_counters(core_pmu, out);
	}
}

static void describe_quotas(struct call *call, Pcd__Info *info)
{
	struct account *account = call->peer->charge.account;

	open_events_recount(account);
	info->quotas = call_alloc(call, RESOURCE_COUNT * sizeof(*info->quotas));
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
		Pcd__Quota *quota = call_message(call, &pcd__quota__descriptor);

		quota->name = call_text(call, resource_name(resource));
		quota->used = account_used(account, resource);
		quota->limit = account_limit(account, resource);
		info->quotas[info->n_quotas++] = quota;
	}
}

static void describe_cpu_names(struct call *call, Pcd__Info *info)
{
	const struct cpu_kinds *kinds = cpu_kinds();

	info->cpu_names = call_alloc(call, 2 * kinds->count * sizeof(*info->cpu_names));
	for (const struct cpu_kind *kind = kinds->kinds; kind < kinds->kinds + kinds->count;
	     kind++) {
		const char *model = preset_files_model_of(kind);

		info->cpu_names[info->n_cpu_names++] = call_text(call, kind->identity);
		if (model)
			info->cpu_names[info->n_cpu_names++] = call_text(call, model);
	}
}

static char *describe_socket_right(const struct client *client, enum socket_kind kind)
{
	if (!opener_is_privileged())
		return kernel_paranoid_level() <= 0 ? "yes" : "no";
	if (!socket_right_is_exclusive(client, kind))
		return "yes";
	return config.sockets[kind].is_for_exclusive_jobs ? "exclusive" : "no";
}

int handle_info(struct call *call)
{
	Pcd__Info *info = call_message(call, &pcd__info__descriptor);
	const struct client *client = &call->peer->client;

	info->version = PC_VERSION;
	info->privileged = opener_is_privileged();
	info->paranoid = kernel_paranoid_level();
	info->uid = client->uid;

	/* An unprivileged daemon grants all, and the kernel's paranoid level is what limits. */
	info->monitor = info->privileged ? client->grants & GRANT_MONITOR : info->paranoid <= 0;
	info->kernel_mode =
		info->privileged ? client->grants & GRANT_KERNEL_MODE : info->paranoid <= 1;
	info->own_cgroups =
		info->privileged ? client->grants & GRANT_OWN_CGROUPS : info->paranoid <= 0;
	info->bandwidth = describe_socket_right(client, SOCKET_BANDWIDTH);
	info->energy = describe_socket_right(client, SOCKET_ENERGY);
	info->cgroup_method = program_problem() ? "perf_event" : "bpf";
	info->cgroup_method_reason =
		call_text(call, program_problem() ? program_problem()
	                                          : "the kernel has BPF and BTF, and allows them");
	info->fast_reads = config.fast_reads;
	info->forward = client->grants & GRANT_FORWARD;
	info->forward_sampling = client->grants & GRANT_FORWARD_SAMPLING;
	info->samples_per_second =
		config.sampling ? MIN(config.samples_per_second, SAMPLE_RATE_MAX) : 0;
	info->retention_ns = config.retention_s * PC_NS_PER_S;
	mux_measure();
	info->threads_rotating = (uint32_t)mux_threads_rotating();
	if (client->grants & GRANT_MONITOR) {
		describe_holders(call, info);
		info->health = describe_health(call);
	}
	describe_pmus(call, info);
	describe_quotas(call, info);
	describe_cpu_names(call, info);

	call->reply.kind_case = PCD__REPLY__KIND_INFO;
	call->reply.info = info;
	return 0;
}
