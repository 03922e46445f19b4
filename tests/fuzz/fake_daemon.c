#include <fcntl.h>
#include <sys/eventfd.h>

#include "daemon/counting/opener_client.h"
#include "daemon/events/metrics.h"
#include "daemon/events/native.h"
#include "daemon/events/pmu.h"
#include "daemon/events/presets.h"
#include "daemon/fiber.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/opener/opener.h"
#include "daemon/opener/perf.h"
#include "daemon/server/request_queue.h"
#include "daemon/watches/watch_list.h"
#include "tests/fuzz/fuzz.h"

__typeof__(opener_call) __wrap_opener_call;
__typeof__(perf_open_attr) __wrap_perf_open_attr;
__typeof__(perf_open_events) __wrap_perf_open_events;
__typeof__(native_resolve) __wrap_native_resolve;

int __wrap_opener_call(const struct opener_request *request, int cgroup, const char *what,
                       struct opener_reply *ret_reply, struct pc_fds *fds)
{
	struct opener_reply reply = opener_answer(request, cgroup, fds);

	if (ret_reply)
		*ret_reply = reply;
	return reply.error ? pc_fail(reply.error, "cannot count %s", what) : 0;
}

int __wrap_perf_open_events(const struct opener_request *request, struct perf_target where,
                            struct opener_reply *reply, struct pc_fds *fds)
{
	(void)where, (void)reply;
	for (size_t i = 0; i < request->n_events + opener_n_dummies(request); i++) {
		if ((fds->fd[fds->count] = open("/dev/null", O_RDONLY | O_CLOEXEC)) < 0)
			return -EMFILE;
		fds->count++;
	}
	return 0;
}

/* Unlike /dev/null, it can be on an epoll list. */
int __wrap_perf_open_attr(struct perf_event_attr attr, struct perf_target where, int leader,
                          struct pc_fds *fds)
{
	(void)attr, (void)where, (void)leader;
	if ((fds->fd[fds->count] = eventfd(0, EFD_CLOEXEC)) < 0)
		return -EMFILE;
	fds->count++;
	return 0;
}

/* libpfm4 runs in a child that may crash, so there is nothing of it to fuzz here. */
int __wrap_native_resolve(const char *name, struct event_code *ret)
{
	(void)name, (void)ret;
	return 0;
}

void fake_daemon_start(void)
{
	static const struct watch_config watch = { .name = "w",
		                                   .cgroups = "/pcd-sample/*",
		                                   .events = "page-faults" };

	if (loop)
		return;
	log_set_threshold(LOG_EMERG);
	fibers_finish();
	config = config_defaults();
	config.watches[config.n_watches++] = watch;
	REQUIRE(loop_open() == 0 && presets_load(NULL) == 0 && metrics_load(-1, "") == 0 &&
	        pmus_load(PMU_FOLDER) == 0 && request_queue_open() == 0 && watches_open() == 0 &&
	        watch_list_adopt(&config) == 0);
}
