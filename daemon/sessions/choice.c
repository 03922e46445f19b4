#include "daemon/sessions/choice.h"

#include <linux/perf_event.h>
#include <string.h>

#include "daemon/counting/link.h"
#include "daemon/events/catalog.h"
#include "daemon/events/pmu.h"
#include "proto/error.h"
#include "proto/text.h"

static bool is_software(const struct encoding *event, uint64_t config)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config[0] == config;
}

/* A clock runs in both modes, whichever is asked for. */
static bool is_clock(const struct encoding *event)
{
	return is_software(event, PERF_COUNT_SW_TASK_CLOCK) ||
	       is_software(event, PERF_COUNT_SW_CPU_CLOCK);
}

/* These would read 0 in user mode. */
static bool happens_in_kernel(const struct encoding *event)
{
	return event->type == PERF_TYPE_TRACEPOINT ||
	       is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       is_software(event, PERF_COUNT_SW_CGROUP_SWITCHES);
}

bool type_is_on_core(uint32_t type)
{
	const struct pmu *pmu = pmu_by_type(type);

	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW ||
	       (pmu && pmu->core);
}

static bool is_whole_cpus(enum target_kind kind)
{
	return kind == TARGET_CPUS || kind == TARGET_MACHINE;
}

const char *choice_no_pmu_reason(void)
{
	return pmus_have_core() ? NULL : "this machine has no hardware PMU";
}

/* An event that belongs to no task is tried on the first CPU that has it. */
static int try_events(const struct client *client, const struct encoding *events, size_t count,
                      const char *subject, struct opener_reply *reply)
{
	struct opener_request request = {
		.operation = OPEN_TRIAL,
		.client = *client,
		.cpu = -1,
		.n_events = (uint32_t)count,
		.members = UINT64_MAX,
	};
	struct pc_fds none;

	for (size_t i = 0; i < count; i++) {
		const struct pmu *pmu = pmu_by_type(events[i].type);

		request.events[i] = events[i];
		if (pmu && pmu->cpu_only)
			request.cpu = pc_cpuset_next(&pmu->cpus, -1);
	}
	return link_call(&request, -1, subject, reply, &none);
}

static int explain_missing(const struct listed_event *event, const struct choice *choice)
{
	struct pc_quoted name = pc_quote(event->spelling);

	if (type_is_on_core(choice->encoding.type) && choice_no_pmu_reason())
		return pc_fail(-EOPNOTSUPP, "cannot count %s: %s; 'pcctl info' says what to do",
		               name.text, choice_no_pmu_reason());
	if (type_is_on_core(choice->encoding.type))
		return pc_fail(-EOPNOTSUPP,
		               "cannot count %s: this CPU does not have it; 'pcctl events' lists "
		               "what it has",
		               name.text);
	if (choice->encoding.modes != PC_MODE_BOTH)
		return pc_fail(
			-EOPNOTSUPP,
			"cannot count %s: its PMU cannot tell modes apart; drop the modifier",
			name.text);
	return -EOPNOTSUPP;
}

/* At paranoid 2 the kernel gives an unprivileged daemon user mode only. */
static int settle_for_user_mode(const struct client *client, const char *subject,
                                struct choice *choice)
{
	if (happens_in_kernel(&choice->encoding))
		return -EACCES;

	choice->encoding.modes = PC_MODE_USER;
	if (!is_clock(&choice->encoding)) {
		choice->modes = PC_MODE_USER;
		choice->gap =
			"the kernel withholds those inside system calls from an unprivileged pcd";
	}
	return try_events(client, &choice->encoding, 1, subject, NULL);
}

static int try_choice(const struct client *client, const struct listed_event *event,
                      struct choice *choice)
{
	struct pc_quoted subject = pc_quote(event->spelling);
	struct opener_reply reply = { 0 };

	int r = try_events(client, &choice->encoding, 1, subject.text, &reply);
	if (r == -EACCES && !reply.refusal && choice->encoding.type == PERF_TYPE_SOFTWARE &&
	    (!event->modes || is_clock(&choice->encoding)))
		return settle_for_user_mode(client, subject.text, choice);
	return r == -EOPNOTSUPP ? explain_missing(event, choice) : r;
}

static unsigned default_modes(uint32_t type, enum target_kind kind)
{
	return type_is_on_core(type) && !is_whole_cpus(kind) ? PC_MODE_USER : PC_MODE_BOTH;
}

int choice_make(const struct client *client, enum target_kind kind,
                const struct listed_event *event, struct choice *ret)
{
	struct event_code code;

	int r = catalog_resolve(event->name, &code);
	if (r < 0)
		return r;

	const struct pmu *pmu = pmu_by_type(code.type);
	unsigned modes = event->modes ? event->modes : default_modes(code.type, kind);
	struct choice choice = {
		.encoding = { code.type,
		              modes,
		              { code.config[0], code.config[1], code.config[2] } },
		.modes = modes,
		.scale = code.scale ? code.scale : 1,
		.only_on = pmu && pc_cpuset_count(&pmu->cpus) ? &pmu->cpus : NULL,
	};

	snprintf(choice.unit, sizeof(choice.unit), "%s",
	         is_clock(&choice.encoding) ? "ns" : code.unit);
	if (is_clock(&choice.encoding))
		choice.modes = choice.encoding.modes = PC_MODE_BOTH;
	if (happens_in_kernel(&choice.encoding) && modes == PC_MODE_USER)
		return pc_fail(
			-EINVAL,
			"%s would always read 0, because it happens in kernel mode; drop the :u",
			pc_quote(event->spelling).text);

	r = try_choice(client, event, &choice);
	if (r < 0)
		return r;
	if (pmu && pmu->cpu_only && !is_whole_cpus(kind))
		return pc_fail(-EINVAL,
		               "%s belongs to no task or cgroup; count it on CPUs (-a or -C)",
		               pc_quote(event->spelling).text);
	*ret = choice;
	return 0;
}

int choice_try_group(const struct client *client, const struct encoding *events, size_t count,
                     const char *leader_name)
{
	struct opener_reply reply = { 0 };

	int r = try_events(client, events, count, "the group", &reply);
	if (r == -EOPNOTSUPP)
		return pc_fail(r,
		               "the group that begins with %s cannot be counted at once: only the "
		               "first %d of its %zu events fit together; split it",
		               pc_quote(leader_name).text, reply.event, count);
	return r;
}
