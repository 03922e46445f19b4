/*
 * pairs SEED COUNT CGROUP: counts random lists as a monitor and as a plain user at the same time,
 * and prints a line of JSON for each pair. Run it as root inside that cgroup, on x86.
 *
 * What fits is found out without pcd, by running the same groups and looking at their times.
 */
#include <grp.h>
#include <linux/perf_event.h>
#include <pcclient.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "proto/base.h"
#include "proto/text.h"

enum {
	LIST_MAX = 7,
	CONFLICTS_MIN = 15,
	USER = 1001,
	BRIEF_MS = 3,
	SEVERAL_TURNS_MS = 130,
};

struct event {
	const char *name; /* NULL for a raw one */
	uint64_t config, filter;
};

/* Each kind of constraint: fixed counters, only the low counters, any, and off-core filters. */
static const struct event intel_events[] = {
	{ "instructions", PERF_COUNT_HW_INSTRUCTIONS, 0 },
	{ "cycles", PERF_COUNT_HW_CPU_CYCLES, 0 },
	{ "ref-cycles", PERF_COUNT_HW_REF_CPU_CYCLES, 0 },
	{ NULL, 0x00c4, 0 },
	{ NULL, 0x00c5, 0 },
	{ NULL, 0x01c7, 0 },
	{ NULL, 0x0151, 0 },
	{ NULL, 0x2724, 0 },
	{ NULL, 0x81d0, 0 },
	{ NULL, 0x0e08, 0 },
	{ NULL, 0x0148, 0 },
	{ NULL, 0x01b7, 0x10001 },
	{ NULL, 0x01b7, 0x10002 },
	{ NULL, 0x01b7, 0x10004 },
	{ NULL, 0x012a, 0x10001 },
};

/* Event 0x03 takes a pair of counters. */
static const struct event amd_events[] = {
	{ "instructions", PERF_COUNT_HW_INSTRUCTIONS, 0 },
	{ "cycles", PERF_COUNT_HW_CPU_CYCLES, 0 },
	{ NULL, 0x00c2, 0 },
	{ NULL, 0x00c3, 0 },
	{ NULL, 0x0964, 0 },
	{ NULL, 0x0729, 0 },
	{ NULL, 0x0f03, 0 },
	{ NULL, 0x0103, 0 },
};

struct list {
	size_t count;
	const struct event *events[LIST_MAX];
	bool joins[LIST_MAX + 1]; /* the group of the event before */
};

/* A CPU of each kind of core, and the type of its PMU. */
static struct kind {
	int cpu;
	uint32_t type;
} kinds[2] = { { 0, PERF_TYPE_RAW } };
static size_t n_kinds = 1;

static void check(bool ok, const char *what)
{
	if (!ok) {
		fprintf(stderr, "%s: %s (%m)\n", what, pc_last_error());
		exit(EXIT_FAILURE);
	}
}

static void find_kinds(void)
{
	static const char *const names[] = { "cpu_core", "cpu_atom" };
	char type[16], cpus[16];

	for (size_t i = 0; i < PC_LENGTH(names); i++) {
		if (pc_read_line(type, sizeof(type), "/sys/devices/%s/type", names[i]) < 0 ||
		    pc_read_line(cpus, sizeof(cpus), "/sys/devices/%s/cpus", names[i]) < 0)
			return;
		kinds[i] = (struct kind){ (int)strtol(cpus, NULL, 10), strtoul(type, NULL, 10) };
		n_kinds = i + 1;
	}
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	check(sched_setaffinity(0, sizeof(set), &set) == 0, "sched_setaffinity");
}

/* Long runs with no branch are what the emulator gets through fastest. */
static void spin(uint64_t ms)
{
	for (uint64_t end_ns = pc_now_ns() + ms * PC_NS_PER_MS; pc_now_ns() < end_ns;)
		for (int i = 0; i < 100; i++)
			__asm__ volatile(".rept 500; nop; .endr");
}

/* Returns how many descriptors it added, which is too few if the kernel refused a group. */
static size_t open_list(const struct list *list, const struct kind *kind, bool on_cpu, int *fds)
{
	int leader = -1;

	for (size_t i = 0; i < list->count; i++) {
		const struct event *event = list->events[i];
		uint64_t route = event->name && n_kinds > 1 ? (uint64_t)kind->type << 32 : 0;
		struct perf_event_attr attr = {
			.size = sizeof(attr),
			.type = event->name ? PERF_TYPE_HARDWARE : kind->type,
			.config = event->config | route,
			.config1 = event->filter,
			.disabled = !list->joins[i],
			.read_format =
				PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		};

		fds[i] = (int)syscall(SYS_perf_event_open, &attr, on_cpu ? -1 : 0, kind->cpu,
		                      list->joins[i] ? leader : -1, 0);
		if (fds[i] < 0)
			return i;
		if (!list->joins[i])
			leader = fds[i];
		if (!list->joins[i + 1])
			ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	}
	return list->count;
}

/* Whether the kernel runs the first list on a CPU and the second on a thread there, all at once. */
static bool run_at_once(const struct list *on_cpu, const struct list *on_thread)
{
	bool all_run = true;

	for (const struct kind *kind = kinds; kind < kinds + n_kinds; kind++) {
		int fds[2 * LIST_MAX];

		move_to(kind->cpu);
		size_t count = open_list(on_cpu, kind, true, fds);
		count += open_list(on_thread, kind, false, fds + count);
		all_run &= count == on_cpu->count + on_thread->count;

		for (size_t i = 0; i < count; i++) {
			uint64_t data[3];

			all_run &= read(fds[i], data, sizeof(data)) > 0 && data[2] &&
			           data[2] == data[1];
		}
		while (count)
			close(fds[--count]);
	}
	return all_run;
}

static bool each_group_runs(const struct list *list)
{
	for (size_t first = 0; first < list->count; first++) {
		struct list group = { 1, { list->events[first] }, { false } };

		for (; list->joins[first + 1]; group.count++) {
			group.events[group.count] = list->events[++first];
			group.joins[group.count] = true;
		}
		if (!run_at_once(&(struct list){ 0 }, &group))
			return false;
	}
	return true;
}

/* No event comes twice, since pcd would count it once for a monitor. */
static struct list random_list(unsigned *seed, bool is_long)
{
	bool is_amd = __builtin_cpu_is("amd");
	size_t n_events = is_amd ? PC_LENGTH(amd_events) : PC_LENGTH(intel_events);
	struct list list;

	do {
		size_t count =
			is_long ? LIST_MAX - (size_t)rand_r(seed) % 3
				: 1 + (size_t)rand_r(seed) % (rand_r(seed) % 4 ? 3 : LIST_MAX);
		unsigned used = 0;

		for (list = (struct list){ 0 }; list.count < count;) {
			size_t pick = (size_t)rand_r(seed) % n_events;
			const struct event *event = &(is_amd ? amd_events : intel_events)[pick];

			/* A filter has to be spelled for one PMU. */
			if ((used >> pick & 1) || (event->filter && n_kinds > 1))
				continue;
			used |= 1U << pick;
			list.joins[list.count] = list.count && rand_r(seed) % 3 == 0;
			list.events[list.count++] = event;
		}
	} while (!each_group_runs(&list));
	return list;
}

static struct phrase spell(const struct list *list)
{
	struct phrase text = { "" };

	for (size_t i = 0; i < list->count; i++) {
		const struct event *event = list->events[i];
		struct phrase name = event->name     ? phrase("%s", event->name)
		                     : event->filter ? phrase("cpu/config=%#jx,config1=%#jx/",
		                                              event->config, event->filter)
		                                     : phrase("r%jx", event->config);

		text = phrase("%s%s%s%s%s", text.text, i ? "," : "",
		              list->joins[i + 1] && !list->joins[i] ? "{" : "", name.text,
		              list->joins[i] && !list->joins[i + 1] ? "}" : "");
	}
	return text;
}

static void print_side(const char *side, const char *events, const struct pc_reading *reading)
{
	bool is_exact = true;
	double coverage = 1;

	for (size_t i = 0; i < pc_reading_size(reading); i++) {
		const struct pc_value *value = pc_reading_value(reading, i);

		is_exact &= value->status == PC_EXACT;
		coverage = value->coverage < coverage ? value->coverage : coverage;
	}
	dprintf(STDOUT_FILENO, ",\"%s\":{\"events\":\"%s\",\"exact\":%s,\"coverage\":%g}", side,
	        events, is_exact ? "true" : "false", coverage);
}

static void count_as_user(const char *events, bool with_set, uint64_t ms)
{
	struct pc_session_options options = { .size = sizeof(options), .events = events };
	struct pc_session *session = NULL;
	struct pc_set *set = NULL;
	struct pc_reading *of_session = NULL;
	const struct pc_reading *of_set = NULL;

	check(setgroups(0, NULL) == 0 && setgid(USER) == 0 && setuid(USER) == 0 &&
	              prctl(PR_SET_DUMPABLE, 1, 0, 0, 0) == 0,
	      "setuid");
	check(with_set ? pc_set_open(events, PC_SCOPE_THREAD, &set) == 0 && pc_set_start(set) == 0
	               : pc_session_start(&options, &session) == 0,
	      events);
	spin(ms);
	check((with_set ? pc_set_stop(set, &of_set) : pc_session_stop(session, &of_session)) == 0,
	      events);
	print_side("user", events, with_set ? of_set : of_session);
	_exit(EXIT_SUCCESS);
}

/* Returns whether the two fit only apart. */
static bool try_pair(unsigned *seed, const char *cgroup, bool is_long)
{
	struct list watch = random_list(seed, is_long), user = random_list(seed, is_long),
		    none = { 0 };
	bool on_cgroup = rand_r(seed) % 2, with_set = rand_r(seed) % 2;
	bool both_fit = run_at_once(&watch, &user);
	bool each_fits = run_at_once(&watch, &none) && run_at_once(&none, &user);
	struct phrase watch_events = spell(&watch);
	struct pc_session_options options = {
		.size = sizeof(options),
		.events = watch_events.text,
		.target = on_cgroup ? PC_TARGET_CGROUP : PC_TARGET_MACHINE,
		.cgroup = on_cgroup ? cgroup : NULL,
	};
	struct pc_session *session = NULL;
	struct pc_reading *reading = NULL;
	int status;

	dprintf(STDOUT_FILENO, "{\"both_fit\":%s,\"each_fits\":%s,\"on_cgroup\":%s,\"with_set\":%s",
	        both_fit ? "true" : "false", each_fits ? "true" : "false",
	        on_cgroup ? "true" : "false", with_set ? "true" : "false");
	move_to(kinds[(size_t)rand_r(seed) % n_kinds].cpu);
	check(pc_session_start(&options, &session) == 0, watch_events.text);
	if (fork() == 0)
		count_as_user(spell(&user).text, with_set, both_fit ? BRIEF_MS : SEVERAL_TURNS_MS);
	check(wait(&status) > 0 && status == 0, "the user");

	check(pc_session_stop(session, &reading) == 0, watch_events.text);
	print_side("watch", watch_events.text, reading);
	dprintf(STDOUT_FILENO, "}\n");
	pc_reading_free(reading);
	pc_session_free(session);
	return each_fits && !both_fit;
}

int main(int argc, char **argv)
{
	check(argc == 4, "usage: pairs SEED COUNT CGROUP");
	unsigned seed = (unsigned)strtoul(argv[1], NULL, 10);

	find_kinds();

	/* Short lists seldom conflict on a CPU with many free counters, so longer ones may follow.
	 */
	for (long left = strtol(argv[2], NULL, 10), conflicts = 0;
	     left > 0 || conflicts < CONFLICTS_MIN; left--)
		conflicts += try_pair(&seed, argv[3], left <= 0);
	return 0;
}
