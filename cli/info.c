#include "cli/info_table.h"
#include "cli/verbs.h"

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

static void look_at_machine(struct pc_arena *arena, struct info *info)
{
	struct machine_cache cache;
	struct cpuinfo cpuinfo;

	uname(&info->system);
	cpuinfo_read(&cpuinfo);
	info->cpu = machine_cpu(&cpuinfo);
	info->topology = machine_topology();
	for (unsigned i = 0; machine_cache(i, &cache); i++)
		PC_APPEND(arena, info->caches, cache);

	info->hypervisor = machine_hypervisor();
	info->advice = *info->hypervisor.text ? advice_for_guest : advice_for_metal;
	PC_FOR_EACH (pmu, info->daemon.pmus)
		if (pmu->is_core)
			info->advice = NULL;
}

/* 0 stands for what is unknown, or has no limit. */
static struct field integer_or_null(const char *key, int64_t number)
{
	return field_amount(key, number ? pc_whole(number) : PC_NO_AMOUNT);
}

static struct field describe_topology(struct pc_arena *arena,
                                      const struct machine_topology *topology)
{
	return RECORD_OF(arena, "topology", field_integer("sockets", topology->sockets),
	                 field_integer("cores", topology->cores),
	                 field_integer("cpus", topology->cpus),
	                 field_integer("numa_nodes", topology->numa_nodes),
	                 field_text("online", topology->online));
}

static struct field describe_caches(struct pc_arena *arena, struct machine_caches caches)
{
	struct field list = field_list("caches");

	PC_FOR_EACH (cache, caches)
		PC_APPEND(arena, list.fields,
		          RECORD_OF(arena, NULL, field_text("name", cache->name),
		                    integer_or_null("size_bytes", cache->size_bytes),
		                    integer_or_null("line_bytes", cache->line_bytes),
		                    integer_or_null("ways", cache->ways),
		                    field_integer("instances", cache->instances)));
	return list;
}

static struct field describe_pmus(struct pc_arena *arena, struct pc_pmu_infos pmus)
{
	struct field list = field_list("pmus");

	PC_FOR_EACH (pmu, pmus) {
		struct field counters = RECORD_OF(
			arena, "counters", field_integer("general", pmu->general_counters),
			field_integer("dedicated", pmu->dedicated_counters),
			field_integer("budget", pmu->budget), field_integer("wanted", pmu->wanted),
			field_integer("cpus_rotating", pmu->cpus_rotating));

		PC_APPEND(arena, list.fields,
		          RECORD_OF(arena, NULL, field_text("name", pmu->name),
		                    field_integer("type", pmu->type),
		                    field_boolean("core", pmu->is_core),
		                    field_if(*pmu->cpus, field_text("cpus", pmu->cpus)),
		                    field_if(pmu->is_core, counters)));
	}
	return list;
}

static struct field describe_daemon(struct pc_arena *arena, const struct pc_daemon_info *daemon)
{
	return RECORD_OF(arena, "daemon", field_text("version", daemon->version),
	                 field_text("socket", pc_arena_text(arena, pc_socket_path())),
	                 field_boolean("privileged", daemon->is_privileged),
	                 field_integer("retention_ns", (int64_t)daemon->retention_ns),
	                 field_text("cgroup_method", daemon->cgroup_method),
	                 field_text("cgroup_method_reason", daemon->cgroup_method_reason));
}

static struct field describe_rights(struct pc_arena *arena, const struct pc_daemon_info *daemon)
{
	return RECORD_OF(arena, "rights", field_integer("uid", daemon->uid),
	                 field_boolean("monitor", daemon->is_monitor),
	                 field_boolean("kernel_mode", daemon->kernel_mode),
	                 field_boolean("own_cgroups", daemon->own_cgroups),
	                 field_boolean("fast_reads", daemon->fast_reads),
	                 field_integer("samples_per_second", (int64_t)daemon->samples_per_second),
	                 field_boolean("forward", daemon->forward),
	                 field_boolean("forward_sampling", daemon->forward_sampling),
	                 field_text("bandwidth", daemon->bandwidth),
	                 field_text("energy", daemon->energy));
}

static struct field describe_quotas(struct pc_arena *arena, struct pc_quota_infos quotas)
{
	struct field list = field_list("quotas");

	PC_FOR_EACH (quota, quotas)
		PC_APPEND(arena, list.fields,
		          RECORD_OF(arena, NULL, field_text("name", quota->name),
		                    field_integer("used", (int64_t)quota->used),
		                    integer_or_null("limit", (int64_t)quota->limit)));
	return list;
}

static struct field describe_holders(struct pc_arena *arena, struct pc_holder_infos holders)
{
	struct field list = field_list("holders");

	PC_FOR_EACH (holder, holders)
		PC_APPEND(arena, list.fields,
		          RECORD_OF(arena, NULL, field_integer("session", (int64_t)holder->session),
		                    field_integer("uid", holder->uid),
		                    field_target("target", &holder->target),
		                    field_integer("counters", holder->counters)));
	return list;
}

static struct field describe(struct pc_arena *arena, const struct info *info)
{
	const struct pc_daemon_info *daemon = &info->daemon;
	struct field hypervisor = *info->hypervisor.text
	                                  ? field_text("hypervisor", info->hypervisor.text)
	                                  : field_amount("hypervisor", PC_NO_AMOUNT);
	struct field cpu = RECORD_OF(arena, "cpu", field_text("name", info->cpu.name.text),
	                             field_text("id", info->cpu.id.text),
	                             field_text("architecture", info->system.machine));
	const struct field fields[] = {
		field_text("host", pc_arena_text(arena, info->system.nodename)),
		cpu,
		describe_topology(arena, &info->topology),
		describe_caches(arena, info->caches),
		hypervisor,
		field_text("kernel", pc_arena_text(arena, info->system.release)),
		field_integer("paranoid", daemon->paranoid),
		describe_pmus(arena, daemon->pmus),
		field_boolean("hardware_events", !info->advice),
		describe_daemon(arena, daemon),
		describe_rights(arena, daemon),
		describe_quotas(arena, daemon->quotas),
		field_integer("threads_rotating", daemon->threads_rotating),
		field_if(daemon->is_monitor, describe_holders(arena, daemon->holders)),
		field_if(info->advice, field_text("advice", info->advice)),
	};

	return field_record(arena, NULL, fields, PC_LENGTH(fields));
}

int verb_info(const struct options *options)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct info info = { 0 };

	int r = pc_request_info(&channel, &arena, &info.daemon);
	if (r != 0)
		return r;
	look_at_machine(&arena, &info);

	struct listing listing = { &arena, describe(&arena, &info), NULL, info_print_table, &info };
	return output_listing(options->format, &listing);
}
