#include "cli/info_table.h"

#include <inttypes.h>
#include <string.h>

#include "cli/output/human.h"

/* An empty label continues the line above. */
static void print_line(const char *label, struct phrase text)
{
	printf("%-12s", label);
	put_safe(text.text, stdout);
	putchar('\n');
}

static struct phrase counted(int64_t count, const char *noun)
{
	return phrase("%" PRId64 " %s%s", count, noun, pc_plural((uint64_t)count));
}

static void print_machine(const struct info *info)
{
	const struct machine_topology *topology = &info->topology;

	print_line("CPU", phrase("%s (%s; %s)", info->cpu.name.text, info->system.machine,
	                         info->cpu.id.text));
	print_line("Topology",
	           phrase("%s, %s, %s (%s), %s", counted(topology->sockets, "socket").text,
	                  counted(topology->cores, "core").text,
	                  counted(topology->cpus, "CPU").text, topology->online,
	                  counted(topology->numa_nodes, "NUMA node").text));
	PC_FOR_EACH (cache, info->caches)
		print_line(cache == info->caches.items ? "Caches" : "",
		           phrase("%-4s%d x %s", cache->name, cache->instances,
		                  cache->size_bytes ? human_size((uint64_t)cache->size_bytes).text
		                                    : "size unknown"));
	if (!info->caches.size)
		print_line("Caches", phrase("not described by the firmware"));
	print_line("Hypervisor", *info->hypervisor.text ? info->hypervisor : phrase("none found"));
	print_line("Kernel", phrase("%s, perf_event_paranoid = %d", info->system.release,
	                            info->daemon.paranoid));
}

static void print_core_pmu(const char *label, const struct pc_pmu_info *pmu)
{
	print_line(label, phrase("%s: hardware counters of %s%s", pmu->name,
	                         *pmu->cpus ? "CPU " : "every CPU", pmu->cpus));
	print_line("", phrase("  free: %u general and %u dedicated", pmu->general_counters,
	                      pmu->dedicated_counters));
	print_line("", phrase("  CPUs and cgroups: budget %u, wanted %u, taking turns on %s",
	                      pmu->budget, pmu->wanted, counted(pmu->cpus_rotating, "CPU").text));
}

static void print_pmus(struct pc_pmu_infos pmus)
{
	struct phrase others = { "" };
	const char *label = "PMUs";

	PC_FOR_EACH (pmu, pmus) {
		if (pmu->is_core) {
			print_core_pmu(label, pmu);
			label = "";
		}
	}
	for (size_t i = 0; i < pmus.size; i++) {
		if (!pmus.items[i].is_core)
			others = phrase("%s%s ", others.text, pmus.items[i].name);
		if (strlen(others.text) > 60 || (*others.text && i + 1 == pmus.size)) {
			print_line(label,
			           phrase("%.*s", (int)strlen(others.text) - 1, others.text));
			label = "";
			*others.text = '\0';
		}
	}
}

static void print_holders(struct pc_holder_infos holders)
{
	PC_FOR_EACH (holder, holders)
		print_line(holder == holders.items ? "Holders" : "",
		           phrase("uid %u, session %" PRIu64 ": %s on %s", holder->uid,
		                  holder->session, counted(holder->counters, "counter").text,
		                  human_target(&holder->target).text));
}

static void print_rights(const struct pc_daemon_info *daemon)
{
	print_line("Daemon",
	           phrase("pcd %s at %s, %s", daemon->version, pc_socket_path(),
	                  daemon->is_privileged ? "started by root"
	                                        : "unprivileged: the kernel's limits apply"));
	print_line("Cgroups", phrase("counted %s, since %s",
	                             strcmp(daemon->cgroup_method, "bpf") == 0
	                                     ? "by BPF"
	                                     : "with the kernel's cgroup events",
	                             daemon->cgroup_method_reason));
	print_line("Rights",
	           phrase("uid %u may count %s", daemon->uid,
	                  daemon->is_monitor    ? "any process, cgroup or CPU (monitor)"
	                  : daemon->own_cgroups ? "its own processes and delegated cgroups"
	                                        : "its own processes"));
	print_line("", phrase("hardware events in %s",
	                      daemon->kernel_mode ? "user and kernel mode" : "user mode only"));
	print_line("", phrase("a socket's bandwidth: %s; its energy: %s", daemon->bandwidth,
	                      daemon->energy));
	print_line("", daemon->samples_per_second
	                       ? phrase("profiles at up to %s Hz",
	                                human_integer(daemon->samples_per_second).text)
	                       : phrase("no profiles"));
	print_line("", phrase("other tools through 'pcctl run': %s",
	                      daemon->forward_sampling ? "counting and sampling"
	                      : daemon->forward        ? "counting"
	                                               : "no"));

	PC_FOR_EACH (quota, daemon->quotas) {
		__auto_type human = strcmp(quota->name, "memory") == 0 ? human_size : human_integer;

		print_line(quota == daemon->quotas.items ? "In use" : "",
		           phrase("%s: %s%s%s", quota->name, human(quota->used).text,
		                  quota->limit ? " of " : "",
		                  quota->limit ? human(quota->limit).text : ""));
	}
	print_line("Retention", phrase("%s s after a session's target has gone",
	                               human_integer(daemon->retention_ns / PC_NS_PER_S).text));
}

void info_print_table(const void *data)
{
	const struct info *info = data;

	print_machine(info);
	print_pmus(info->daemon.pmus);
	if (info->daemon.threads_rotating)
		print_line("", phrase("groups take turns on %s",
		                      counted(info->daemon.threads_rotating, "thread").text));
	print_holders(info->daemon.holders);
	print_rights(&info->daemon);
	if (info->advice)
		printf("\n%s", info->advice);
}
