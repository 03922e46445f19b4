#include <string.h>
#include <sys/utsname.h>

#include "cli/output/csv.h"
#include "cli/output/human.h"
#include "cli/verbs.h"
#include "libclient/machine/machine.h"
#include "libclient/results/document.h"
#include "libclient/results/fields.h"

static const char advice_for_guest[] =
	"This virtual machine has no PMU, so only software events can be counted.\n"
	"To get hardware events, have its host pass the PMU through: '-cpu host,pmu=on' in QEMU,\n"
	"<pmu state='on'/> in libvirt, or virtual performance counters in VMware. In a cloud,\n"
	"choose a bare-metal instance or a type that offers a PMU.\n";

static const char advice_for_metal[] =
	"The kernel has found no PMU, so only software events can be counted.\n"
	"See 'dmesg | grep -i -e pmu -e perf' for the cause, which is often firmware that holds "
	"the\n"
	"counters, or a kernel older than the CPU.\n";

static json_t *describe_counters(const Pcd__Pmu *pmu)
{
	return pmu->core ? json_pack("{si si si si si}", "general", pmu->general_counters,
	                             "dedicated", pmu->dedicated_counters, "budget", pmu->budget,
	                             "wanted", pmu->wanted, "cpus_rotating", pmu->cpus_rotating)
	                 : NULL;
}

static json_t *describe_holders(const Pcd__Info *info)
{
	json_t *holders = info->monitor ? json_array() : NULL;

	for (size_t i = 0; holders && i < info->n_holders; i++) {
		const Pcd__Holder *holder = info->holders[i];

		json_array_append_new(holders, json_pack("{sI sI so si}", "session",
		                                         (json_int_t)holder->session, "uid",
		                                         (json_int_t)holder->uid, "target",
		                                         pc_json_target(holder->target), "counters",
		                                         holder->counters));
	}
	return holders;
}

static json_t *describe(const Pcd__Info *info)
{
	json_t *pmus = json_array(), *quotas = json_array(), *hypervisor = machine_hypervisor();
	const char *advice = json_is_null(hypervisor) ? advice_for_metal : advice_for_guest;
	struct utsname system = { 0 };

	for (size_t i = 0; i < info->n_pmus; i++) {
		const Pcd__Pmu *pmu = info->pmus[i];

		json_array_append_new(pmus,
		                      json_pack("{ss sI sb ss* so*}", "name", pmu->name, "type",
		                                (json_int_t)pmu->type, "core", pmu->core, "cpus",
		                                *pmu->cpus ? pmu->cpus : NULL, "counters",
		                                describe_counters(pmu)));
		if (pmu->core)
			advice = NULL;
	}
	for (size_t i = 0; i < info->n_quotas; i++) {
		const Pcd__Quota *quota = info->quotas[i];

		json_array_append_new(
			quotas, json_pack("{ss sI so}", "name", quota->name, "used",
		                          (json_int_t)quota->used, "limit",
		                          quota->limit ? json_integer((json_int_t)quota->limit)
		                                       : json_null()));
	}

	uname(&system);
	return json_pack(
		"{si so so so so so so si so sb s{ss so sb sI} s{sI sb sb sb sb sI} so si so* ss*}",
		"version", PC_DOCUMENT_VERSION, "host", pc_json_text(system.nodename), "cpu",
		machine_cpu(), "topology", machine_topology(), "caches", machine_caches(),
		"hypervisor", hypervisor, "kernel", pc_json_text(system.release), "paranoid",
		info->paranoid, "pmus", pmus, "hardware_events", !advice, "daemon", "version",
		info->version, "socket", pc_json_text(pc_socket_path()), "privileged",
		info->privileged, "retention_ns", (json_int_t)info->retention_ns, "rights", "uid",
		(json_int_t)info->uid, "monitor", info->monitor, "kernel_mode", info->kernel_mode,
		"own_cgroups", info->own_cgroups, "fast_reads", info->fast_reads,
		"samples_per_second", (json_int_t)info->samples_per_second, "quotas", quotas,
		"threads_rotating", info->threads_rotating, "holders", describe_holders(info),
		"advice", advice);
}

/* An empty label continues the line above. */
static void print_line(const char *label, struct phrase text)
{
	printf("%-12s", label);
	put_safe(text.text, stdout);
	putchar('\n');
}

static struct phrase counted(const json_t *object, const char *key, const char *noun)
{
	json_int_t count = integer_field(object, key);

	return phrase("%lld %s%s", count, noun, pc_plural((uint64_t)count));
}

static void print_machine(const json_t *info)
{
	const json_t *cpu = json_object_get(info, "cpu"),
		     *topology = json_object_get(info, "topology");
	const json_t *caches = json_object_get(info, "caches");
	const char *hypervisor = text_field(info, "hypervisor");

	print_line("CPU", phrase("%s (%s; %s)", text_field(cpu, "name"),
	                         text_field(cpu, "architecture"), text_field(cpu, "id")));
	print_line("Topology",
	           phrase("%s, %s, %s (%s), %s", counted(topology, "sockets", "socket").text,
	                  counted(topology, "cores", "core").text,
	                  counted(topology, "cpus", "CPU").text, text_field(topology, "online"),
	                  counted(topology, "numa_nodes", "NUMA node").text));
	for (size_t i = 0; i < json_array_size(caches); i++) {
		const json_t *cache = json_array_get(caches, i);
		uint64_t size = (uint64_t)integer_field(cache, "size_bytes");

		print_line(i ? "" : "Caches",
		           phrase("%-4s%lld x %s", text_field(cache, "name"),
		                  integer_field(cache, "instances"),
		                  size ? human_size(size).text : "size unknown"));
	}
	if (!json_array_size(caches))
		print_line("Caches", phrase("not described by the firmware"));
	print_line("Hypervisor", phrase("%s", *hypervisor ? hypervisor : "none found"));
	print_line("Kernel", phrase("%s, perf_event_paranoid = %lld", text_field(info, "kernel"),
	                            integer_field(info, "paranoid")));
}

static void print_counters(const json_t *counters)
{
	print_line("", phrase("  free: %lld general and %lld dedicated",
	                      integer_field(counters, "general"),
	                      integer_field(counters, "dedicated")));
	print_line("", phrase("  CPUs and cgroups: budget %lld, wanted %lld, taking turns on %s",
	                      integer_field(counters, "budget"), integer_field(counters, "wanted"),
	                      counted(counters, "cpus_rotating", "CPU").text));
}

static void print_holders(const json_t *holders)
{
	for (size_t i = 0; i < json_array_size(holders); i++) {
		const json_t *holder = json_array_get(holders, i);

		print_line(i ? "" : "Holders",
		           phrase("uid %lld, session %lld: %s on %s", integer_field(holder, "uid"),
		                  integer_field(holder, "session"),
		                  counted(holder, "counters", "counter").text,
		                  human_target(json_object_get(holder, "target")).text));
	}
}

static void print_pmus(const json_t *pmus)
{
	struct phrase others = { "" };
	const char *label = "PMUs";

	for (size_t i = 0; i < json_array_size(pmus); i++) {
		const json_t *pmu = json_array_get(pmus, i);
		const char *cpus = text_field(pmu, "cpus");

		if (json_is_true(json_object_get(pmu, "core"))) {
			print_line(label,
			           phrase("%s: hardware counters of %s%s", text_field(pmu, "name"),
			                  *cpus ? "CPU " : "every CPU", cpus));
			print_counters(json_object_get(pmu, "counters"));
			label = "";
		}
	}
	for (size_t i = 0; i < json_array_size(pmus); i++) {
		const json_t *pmu = json_array_get(pmus, i);

		if (!json_is_true(json_object_get(pmu, "core")))
			others = phrase("%s%s ", others.text, text_field(pmu, "name"));
		if (strlen(others.text) > 60 || (*others.text && i + 1 == json_array_size(pmus))) {
			print_line(label,
			           phrase("%.*s", (int)strlen(others.text) - 1, others.text));
			label = "";
			*others.text = '\0';
		}
	}
}

static void print_rights(const Pcd__Info *info)
{
	print_line("Daemon", phrase("pcd %s at %s, %s", info->version, pc_socket_path(),
	                            info->privileged ? "started by root"
	                                             : "unprivileged: the kernel's limits apply"));
	print_line("Rights", phrase("uid %u may count %s", info->uid,
	                            info->monitor       ? "any process, cgroup or CPU (monitor)"
	                            : info->own_cgroups ? "its own processes and delegated cgroups"
	                                                : "its own processes"));
	print_line("", phrase("hardware events in %s",
	                      info->kernel_mode ? "user and kernel mode" : "user mode only"));
	print_line("", info->samples_per_second
	                       ? phrase("profiles at up to %s Hz",
	                                human_integer(info->samples_per_second).text)
	                       : phrase("no profiles"));

	for (size_t i = 0; i < info->n_quotas; i++) {
		const Pcd__Quota *quota = info->quotas[i];
		__auto_type human = strcmp(quota->name, "memory") == 0 ? human_size : human_integer;

		print_line(i ? "" : "In use",
		           phrase("%s: %s%s%s", quota->name, human(quota->used).text,
		                  quota->limit ? " of " : "",
		                  quota->limit ? human(quota->limit).text : ""));
	}
	print_line("Retention", phrase("%s s after a session's target has gone",
	                               human_integer(info->retention_ns / PC_NS_PER_S).text));
}

/* One row for each fact, with a key such as "caches.0.size_bytes". */
static void print_csv(const char *path, const json_t *value)
{
	const char *dot = *path ? "." : "", *key;
	json_t *member;

	json_object_foreach ((json_t *)value, key, member)
		print_csv(phrase("%s%s%s", path, dot, key).text, member);
	for (size_t i = 0; i < json_array_size(value); i++)
		print_csv(phrase("%s.%zu", path, i).text, json_array_get(value, i));

	if (!json_is_object(value) && !json_is_array(value)) {
		json_auto_t *row = json_pack("{ss sO}", "key", path, "value", value);

		csv_row(stdout, "key,value", row);
	}
}

int verb_info(const struct options *options)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

	int r = pc_request_info(&channel, &reply);
	if (r != 0)
		return r;

	json_auto_t *info = describe(reply->info);
	if (options->format == FORMAT_JSON) {
		output_json(&(struct output){ .stream = stdout }, info);
	} else if (options->format == FORMAT_CSV) {
		csv_header(stdout, "key,value");
		print_csv("", info);
	} else {
		print_machine(info);
		print_pmus(json_object_get(info, "pmus"));
		if (reply->info->threads_rotating)
			print_line("", phrase("groups take turns on %s",
			                      counted(info, "threads_rotating", "thread").text));
		print_holders(json_object_get(info, "holders"));
		print_rights(reply->info);
		if (json_object_get(info, "advice"))
			printf("\n%s", text_field(info, "advice"));
	}
	return 0;
}
