#include "daemon/watches/watch_source.h"

#include "daemon/bpf/births.h"
#include "daemon/counting/bpf_source.h"
#include "daemon/counting/cgroup_pattern.h"
#include "daemon/log.h"
#include "daemon/watches/watch_counters.h"
#include "proto/error.h"

static int reserve(void *charge, struct footprint counters)
{
	return charge_set(charge, RESOURCE_DESCRIPTORS, counters.descriptors);
}

static bool matches(const void *patterns, const char *path)
{
	return cgroup_patterns_fit(patterns, path) & PATTERN_MATCHES;
}

void watch_source_open(struct watch *watch)
{
	const char *patterns = watch->config.cgroups;
	struct attach_args args = { .client = &watcher,
		                    .open_list = &watch->evlist->open_list,
		                    .reserve = reserve,
		                    .payer = &watch->charge };

	if (watch->source || program_problem())
		return;
	watch->charge.account = account_of(QUOTA_WATCHES);
	int r = watch->charge.account ? bpf_source_open(&args, &watch->source)
	                              : pc_fail_no_memory();
	if (r < 0) {
		log_line(LOG_WARNING, "watch %s uses the kernel's cgroup events: %s",
		         watch->config.name, pc_error_message());
		watch_source_close(watch);
		return;
	}
	watch->births =
		birth_listener_new((uint32_t)cgroup_patterns_levels(patterns), matches, patterns);
}

void watch_source_close(struct watch *watch)
{
	birth_listener_free(PC_MOVE(watch->births));
	bpf_source_unref(PC_MOVE(watch->source));
	if (watch->charge.account)
		charge_release(&watch->charge);
}
