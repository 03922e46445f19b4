#include "daemon/counting/link.h"
#include "daemon/events/pmu.h"
#include "daemon/server/handlers.h"

static void describe_pmus(struct call *call, Pcd__Info *info)
{
	size_t count = 0;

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
	}
}

static void describe_quotas(struct call *call, Pcd__Info *info)
{
	const struct account *account = call->peer->charge.account;

	info->quotas = call_alloc(call, RESOURCE_COUNT * sizeof(*info->quotas));
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
		Pcd__Quota *quota = call_message(call, &pcd__quota__descriptor);

		quota->name = call_text(call, resource_name(resource));
		quota->used = account_used(account, resource);
		quota->limit = account_limit(account, resource);
		info->quotas[info->n_quotas++] = quota;
	}
}

int handle_info(struct call *call)
{
	Pcd__Info *info = call_message(call, &pcd__info__descriptor);
	const struct client *client = &call->peer->client;

	info->version = PC_VERSION;
	info->privileged = link_is_privileged();
	info->paranoid = kernel_paranoid_level();
	info->uid = client->uid;

	/* An unprivileged daemon grants all, and the kernel's paranoid level is what limits. */
	info->monitor = info->privileged ? client->grants & GRANT_MONITOR : info->paranoid <= 0;
	info->kernel_mode =
		info->privileged ? client->grants & GRANT_KERNEL_MODE : info->paranoid <= 1;
	info->own_cgroups =
		info->privileged ? client->grants & GRANT_OWN_CGROUPS : info->paranoid <= 0;
	info->fast_reads = config.fast_reads;
	info->retention_ns = config.retention_s * PC_NS_PER_S;
	describe_pmus(call, info);
	describe_quotas(call, info);

	call->reply.kind_case = PCD__REPLY__KIND_INFO;
	call->reply.info = info;
	return 0;
}
