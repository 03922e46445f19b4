/* Requests from a server that may be subverted. The checks sit where the kernel would be called. */
#include <linux/perf_event.h>
#include <sys/param.h>

#include "daemon/opener/allow.h"
#include "daemon/opener/opener.h"
#include "daemon/opener/perf.h"
#include "tests/fuzz/forwarded_attr_checks.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/fake_sysfs.h"

static char pmus[] = "/tmp/pcd-fuzz.XXXXXX";

static void remove_pmus(void)
{
	remove_tree(pmus);
}

__typeof__(perf_open_events) __wrap_perf_open_events;

static int require_only_socket_events(const struct opener_request *request)
{
	uint32_t grants = request->client.grants;

	REQUIRE(request->n_events &&
	        (request->operation == OPEN_CPU || request->operation == OPEN_TRIAL));
	REQUIRE(!(request->flags & OPEN_FOR_EXPORT));
	for (size_t i = 0; i < request->n_events; i++)
		REQUIRE((request->events[i].type == FAKE_IMC && (grants & GRANT_BANDWIDTH)) ||
		        (request->events[i].type == FAKE_POWER && (grants & GRANT_ENERGY)));
	return 0;
}

int __wrap_perf_open_events(const struct opener_request *request, struct perf_target where,
                            struct opener_reply *reply, struct pc_fds *fds)
{
	uint32_t grants = request->client.grants;

	(void)reply, (void)fds;
	REQUIRE(request->n_events <= PC_EVENTS_MAX);
	if (where.pid == -1 && (!(grants & GRANT_MONITOR) || allow_socket_events(request)))
		return require_only_socket_events(request);
	REQUIRE(request->operation != OPEN_SAMPLERS ||
	        ((grants & GRANT_SAMPLING) && request->rate <= SAMPLE_RATE_MAX &&
	         request->stack_size <= PC_STACK_SIZE_MAX));
	REQUIRE(!(request->flags & OPEN_FAULT_RECORDS) || (request->flags & OPEN_FOR_EXPORT));
	REQUIRE(!(request->flags & OPEN_FOR_EXPORT) ||
	        (request->pid == request->client.pid &&
	         !(request->flags & (OPEN_INHERIT | OPEN_RECORDING))));

	for (const struct encoding *event = request->events;
	     event < request->events + request->n_events; event++) {
		bool is_software = event->type == PERF_TYPE_SOFTWARE;

		REQUIRE(event->type != PERF_TYPE_BREAKPOINT);
		REQUIRE((grants & GRANT_MONITOR) || is_software || allow_is_on_core(event));
		REQUIRE((grants & GRANT_KERNEL_MODE) || is_software ||
		        event->modes == PC_MODE_USER);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static bool has_learnt;
	struct opener_request request = { 0 };
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };

	if (!has_learnt) {
		fake_sysfs(pmus);
		allow_learn_pmus(pmus);
		atexit(remove_pmus);
	}
	has_learnt = true;

	memcpy(&request, data, MIN(size, sizeof(request)));
	request_under_test = &request;
	struct opener_reply reply = opener_answer(&request, -1, &fds);
	request_under_test = NULL;
	REQUIRE(reply.error <= 0 && (reply.error == 0 || fds.count == 0));
	return 0;
}
