#include "daemon/server/health.h"

#include <sys/resource.h>

#include "daemon/sessions/session.h"
#include "proto/text.h"

struct health health;

static uint64_t resident_bytes(void)
{
	char line[128] = "", *rest;

	pc_read_line(line, sizeof(line), "/proc/self/statm");
	strtoull(line, &rest, 10);
	return strtoull(rest, NULL, 10) * (uint64_t)getpagesize();
}

Pcd__Health *describe_health(struct call *call)
{
	Pcd__Health *out = call_message(call, &pcd__health__descriptor);
	const struct session *sessions = sessions_first();
	struct rlimit files = { 0 };
	struct timespec spent = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &spent);

	out->started = (uint64_t)health.started;
	out->cpu_ns = pc_timespec_ns(spent);
	out->resident_bytes = resident_bytes();
	out->descriptors = accounts_descriptors_held();
	out->descriptors_limit = files.rlim_cur;
	out->connections = health.connections;
	out->sessions = HASH_COUNT(sessions);
	out->requests = health.requests;
	out->refusals = health.refusals;
	out->reload_failed = health.reload_failed;
	return out;
}
