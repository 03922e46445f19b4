#include "daemon/opener/allow.h"

#include <dirent.h>
#include <string.h>

#include "proto/perf_abi.h"
#include "proto/text.h"

/* The bits of a core PMU's raw event that only choose what to count. */
static const uint64_t plain_config_bits[3] = {
#if defined(__x86_64__)
	/*
	 * Event, unit masks, edge, invert, threshold and equal; never AnyThread, bit 21. On AMD,
	 * the kernel drops bit 36 from a core's event.
	 */
	UINT64_C(0x0000ff1fff84ffff),
	/* Intel's off-core and front-end filters, which the kernel validates. */
	UINT64_MAX,
#elif defined(__aarch64__)
	0xffff,
	/* A 64-bit counter; never bit 1, user access. */
	0x1,
#else
#error "pcd supports x86-64 and arm64"
#endif
};

enum pmu_class {
	PMU_FORBIDDEN,
	PMU_CORE,
	PMU_FOR_MONITORS,
	PMU_OF_SOCKET, /* plus its socket_kind; for monitors too */
};

/* Indexed by type. One that sysfs does not show is forbidden. */
static unsigned char pmu_classes[4096];
static const char *pmu_folder;

enum socket_kind allow_socket_kind(const char *pmu_name)
{
	static const char *const controllers[] = { "uncore_imc", "amd_umc", "amd_df",
		                                   "nvidia_scf_pmu" };

	if (pc_text_starts_with_any(pmu_name, controllers, PC_LENGTH(controllers)))
		return SOCKET_BANDWIDTH;
	return strcmp(pmu_name, "power") == 0 ? SOCKET_ENERGY : SOCKET_KINDS;
}

static unsigned classify(const char *folder, const char *name)
{
	/* A probe's config1 is a pointer into the caller, which would be this process. */
	static const char *const forbidden[] = { "kprobe", "uprobe", "breakpoint" };
	char cpus[8];

	for (size_t i = 0; i < PC_LENGTH(forbidden); i++)
		if (strcmp(name, forbidden[i]) == 0)
			return PMU_FORBIDDEN;
	if (strcmp(name, "cpu") == 0 ||
	    pc_read_line(cpus, sizeof(cpus), "%s/%s/cpus", folder, name) == 0)
		return PMU_CORE;
	return allow_socket_kind(name) < SOCKET_KINDS ? PMU_OF_SOCKET + allow_socket_kind(name)
	                                              : PMU_FOR_MONITORS;
}

void allow_learn_pmus(const char *folder)
{
	DIR *pmus = opendir(folder);

	pmu_folder = folder;
	if (!pmus)
		return;
	for (struct dirent *pmu; (pmu = readdir(pmus));) {
		char line[16];
		uint64_t type;

		if (pc_read_line(line, sizeof(line), "%s/%s/type", folder, pmu->d_name) == 0 &&
		    pc_text_to_number(line, PC_LENGTH(pmu_classes) - 1, &type))
			pmu_classes[type] = (unsigned char)classify(folder, pmu->d_name);
	}
	closedir(pmus);
}

static unsigned class_of(uint64_t type)
{
	if (type == PERF_TYPE_RAW)
		return PMU_CORE;
	return type < PC_LENGTH(pmu_classes) ? pmu_classes[type] : PMU_FORBIDDEN;
}

static bool only_chooses_event(const struct encoding *event)
{
	for (size_t i = 0; i < PC_LENGTH(event->config); i++)
		if (event->config[i] & ~plain_config_bits[i])
			return false;
	return true;
}

static bool is_countable(const struct encoding *event, bool monitor)
{
	bool one_config = !event->config[1] && !event->config[2];
	uint64_t routed_to = event->config[0] >> 32;

	switch (event->type) {
	case PERF_TYPE_SOFTWARE:
		return one_config && event->config[0] <= PERF_COUNT_SW_CGROUP_SWITCHES &&
		       event->config[0] != PERF_COUNT_SW_BPF_OUTPUT;
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_HW_CACHE:
		/* The upper half sends a generic event to a PMU of the caller's choice. */
		return one_config && (!routed_to || class_of(routed_to) == PMU_CORE);
	default:
		/* Its driver may have been loaded since the last look. */
		if (monitor && pmu_folder && class_of(event->type) == PMU_FORBIDDEN)
			allow_learn_pmus(pmu_folder);
		if (monitor)
			return class_of(event->type) != PMU_FORBIDDEN;
		return class_of(event->type) == PMU_CORE && only_chooses_event(event);
	}
}

enum refusal allow_event(const struct client *client, const struct encoding *event)
{
	if (!event->modes || event->modes > PC_MODE_BOTH ||
	    !is_countable(event, client->grants & GRANT_MONITOR))
		return REFUSED_EVENT;

	/* Software events need no grant: /proc shows everyone their faults, switches and time. */
	if ((event->modes & PC_MODE_KERNEL) && event->type != PERF_TYPE_SOFTWARE &&
	    !(client->grants & GRANT_KERNEL_MODE))
		return REFUSED_KERNEL_MODE;
	return REFUSED_NOT;
}

bool allow_socket_events(const struct opener_request *request)
{
	uint32_t grants = request->client.grants;

	for (const struct encoding *event = request->events;
	     event < request->events + request->n_events; event++) {
		if ((grants & (GRANT_BANDWIDTH | GRANT_ENERGY)) && pmu_folder &&
		    class_of(event->type) == PMU_FORBIDDEN && event->type >= PERF_TYPE_MAX)
			allow_learn_pmus(pmu_folder);

		unsigned class = class_of(event->type);
		if (class < PMU_OF_SOCKET || !(grants & socket_grant(class - PMU_OF_SOCKET)) ||
		    event->modes != PC_MODE_BOTH || event->config[1] || event->config[2])
			return false;
	}
	return request->n_events;
}

bool allow_is_on_core(const struct encoding *event)
{
	return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE ||
	       class_of(event->type) == PMU_CORE;
}
