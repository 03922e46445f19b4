#include "daemon/counting/group.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/utsname.h>

enum {
	EXCUSED_NS_PER_SWITCH = 50000,
};

static const struct encoding switch_counter = { PERF_TYPE_SOFTWARE,
	                                        PC_MODE_BOTH,
	                                        { PERF_COUNT_SW_CONTEXT_SWITCHES } };

bool kernel_times_pmus_apart(void)
{
	static struct utsname system;

	return (*system.release || uname(&system) == 0) && strverscmp(system.release, "6.2") < 0;
}

const struct encoding *clock_encoding(bool of_cgroup)
{
	static const struct encoding dummy = { PERF_TYPE_SOFTWARE,
		                               PC_MODE_USER,
		                               { PERF_COUNT_SW_DUMMY } };

	return of_cgroup && kernel_times_pmus_apart() ? &switch_counter : &dummy;
}

enum group_scope group_scope_of(const struct target *target)
{
	if (!target_kind_is_task(target->kind))
		return GROUP_ON_CPU;
	return target->kind == TARGET_PROCESS ? GROUP_INHERITED : GROUP_ON_THREAD;
}

struct group *group_new(const struct encoding *encodings, size_t count, enum group_scope scope)
{
	struct group *group = calloc(1, sizeof(*group) + count * sizeof(struct group_member));

	if (!group)
		return NULL;
	group->scope = scope;
	group->n_members = count;
	for (size_t i = 0; i < count; i++)
		group->members[i].encoding = encodings[i];
	return group;
}

void group_add_part(struct group *group, int *fds, uint64_t stand_ins)
{
	for (size_t i = 0; i < group->n_members; i++) {
		group->members[i].fds[group->n_parts] = pc_move_fd(&fds[i]);
		group->members[i].stand_ins |= (unsigned)(stand_ins >> i & 1) << group->n_parts;
	}
	group->n_parts++;
}

void group_fill_columns(const struct group *group)
{
	int fds[PC_EVENTS_MAX];

	if (!group->n_parts)
		return;
	for (size_t i = 0; i < group->n_members; i++)
		fds[i] = group->members[i].fds[0];
	columns_note_pause(&group->columns, group->is_paused);
	columns_set_events(&group->columns, fds);
}

static void close_parts(struct group *group)
{
	if (group->n_parts)
		columns_clear_events(&group->columns, group->members[0].fds[0]);
	/* The leader goes last. Without it, each member would become a group of its own. */
	for (; group->n_parts; group->n_parts--)
		for (size_t i = group->n_members; i--;)
			close(group->members[i].fds[group->n_parts - 1]);
}

void group_free(struct group *group)
{
	close_parts(group);
	free(group);
}

/* When its CPU goes offline a group falls apart, and each member has to be asked for itself. */
static void read_at_once(const struct group *group, size_t part, struct counter_reading *readings)
{
	struct {
		uint64_t count, enabled_ns, running_ns, values[PC_EVENTS_MAX];
	} data;

	for (size_t next = 0; next < group->n_members;) {
		if (read(group->members[next].fds[part], &data, sizeof(data)) <= 0 || !data.count)
			return;
		for (size_t i = 0; i < data.count && next < group->n_members; i++)
			readings[next++] =
				(struct counter_reading){ data.values[i], data.enabled_ns,
				                          data.running_ns };
	}
}

static void read_singly(const struct group *group, size_t part, struct counter_reading *readings)
{
	_Static_assert(sizeof(*readings) == 3 * sizeof(uint64_t), "the kernel's read format");

	for (size_t i = 0; i < group->n_members; i++)
		if (read(group->members[i].fds[part], &readings[i], sizeof(*readings)) !=
		    sizeof(*readings))
			readings[i] = (struct counter_reading){ 0 };
}

/*
 * The last part is the last to be enabled, and is read first. Its time enabled therefore lies
 * within that of the others, and a task that runs on during the reads shows no false loss.
 */
static void read_parts(const struct group *group, struct counter_reading *sums,
                       uint64_t *stand_in_ns)
{
	struct counter_reading readings[PC_EVENTS_MAX];

	memset(sums, 0, group->n_members * sizeof(*sums));
	memset(stand_in_ns, 0, group->n_members * sizeof(*stand_in_ns));
	for (size_t part = group->n_parts; part--;) {
		memset(readings, 0, group->n_members * sizeof(*readings));
		(group->scope == GROUP_INHERITED ? read_singly : read_at_once)(group, part,
		                                                               readings);

		for (size_t i = 0; i < group->n_members; i++) {
			if (group->members[i].stand_ins >> part & 1)
				stand_in_ns[i] += readings[i].running_ns;
			else
				sums[i].value += readings[i].value;
			if (part == group->n_parts - 1)
				sums[i].enabled_ns = readings[i].enabled_ns;
			sums[i].running_ns += readings[i].running_ns;
			sums[i].enabled_ns = MAX(sums[i].enabled_ns, sums[i].running_ns);
		}
	}
}

struct counter_reading group_peek(const struct group *group)
{
	struct counter_reading sums[PC_EVENTS_MAX];
	uint64_t stand_in_ns[PC_EVENTS_MAX];

	read_parts(group, sums, stand_in_ns);
	return sums[0];
}

static void account_for_pauses(struct group *group)
{
	const struct group_member *leader = group->members;
	uint64_t enabled_ns = leader->carried.enabled_ns + leader->kernel.enabled_ns;
	/* An uncore group has no clock, and needs none: it is wanted all the time. */
	uint64_t clock_ns = group->clock ? group->clock->members[0].latest.enabled_ns : pc_now_ns();
	int64_t lead_ns = (int64_t)(clock_ns - enabled_ns);

	/* Otherwise the lead only changes with the moment between the two reads. */
	if (group->was_paused)
		group->paused_ns += lead_ns - group->clock_lead_ns;
	group->clock_lead_ns = lead_ns;
	group->was_paused = group->is_paused;
}

/*
 * Before Linux 6.2, a cgroup's software and hardware events are switched out one after the other,
 * but share a clock. Whichever go first seem to lose the moment in between, on every switch.
 */
static void excuse_switches(struct group *group)
{
	const struct group_member *leader = group->members;
	uint64_t lost_ns = leader->carried.enabled_ns + leader->kernel.enabled_ns -
	                   leader->carried.running_ns - leader->kernel.running_ns;
	const struct group_member *switches =
		group->clock ? group_find(group->clock, &switch_counter) : NULL;
	uint64_t n_switches = switches ? switches->latest.value : 0;
	uint64_t news_ns = lost_ns - group->lost_ns_seen;
	bool is_software = (leader->encoding.type == PERF_TYPE_SOFTWARE ||
	                    leader->encoding.type == PERF_TYPE_TRACEPOINT) &&
	                   !group_size(group);

	if (is_software || (switches && news_ns <= (n_switches - group->switches_seen + 1) *
	                                                   EXCUSED_NS_PER_SWITCH))
		group->excused_ns += news_ns;
	group->lost_ns_seen = lost_ns;
	group->switches_seen = n_switches;
}

void group_read(struct group *group)
{
	struct counter_reading sums[PC_EVENTS_MAX];
	uint64_t stand_in_ns[PC_EVENTS_MAX];

	if (group->is_paced)
		return;
	read_parts(group, sums, stand_in_ns);
	for (size_t i = 0; i < group->n_members; i++) {
		struct counter_reading *kernel = &group->members[i].kernel;
		uint64_t lost_ns =
			MAX(sums[i].enabled_ns - MIN(sums[i].running_ns, sums[i].enabled_ns),
		            kernel->enabled_ns - kernel->running_ns);

		/* A read that failed gave 0, and leaves the last one standing. */
		if (sums[i].enabled_ns >= kernel->enabled_ns)
			*kernel = (struct counter_reading){ sums[i].value, sums[i].enabled_ns,
				                            sums[i].enabled_ns - lost_ns };
		group->members[i].stand_in_ns = MAX(group->members[i].stand_in_ns, stand_in_ns[i]);
	}
	if (group->clock || group->is_paused || group->was_paused)
		account_for_pauses(group);
	if (group->scope == GROUP_ON_CPU)
		excuse_switches(group);

	for (struct group_member *member = group->members;
	     member < group->members + group->n_members; member++)
		member->latest = (struct counter_reading){
			member->carried.value + member->kernel.value,
			member->carried.enabled_ns + member->kernel.enabled_ns +
				(uint64_t)group->paused_ns,
			member->carried.running_ns + member->kernel.running_ns + group->excused_ns,
		};
}

void group_begin_here(struct group *group)
{
	for (struct group_member *member = group->members;
	     member < group->members + group->n_members; member++) {
		member->carried.value -= member->latest.value;
		member->carried.enabled_ns -= member->latest.enabled_ns;
		member->carried.running_ns -= member->latest.running_ns;
		member->latest = (struct counter_reading){ 0 };
	}
}

void group_read_once(struct group *group, uint64_t round)
{
	if (group->read_in_round != round)
		group_read(group);
	group->read_in_round = round;
}

void group_retire(struct group *group)
{
	if (!group->n_parts)
		return;
	group_read(group);
	close_parts(group);
	group->interruptions++;

	for (struct group_member *member = group->members;
	     member < group->members + group->n_members; member++) {
		member->carried.value += member->kernel.value;
		member->carried.enabled_ns += member->kernel.enabled_ns;
		member->carried.running_ns += member->kernel.running_ns;
		member->carried_stand_in_ns += member->stand_in_ns;
		member->kernel = (struct counter_reading){ 0 };
		member->stand_in_ns = 0;
	}
}

void group_pause(struct group *group)
{
	columns_note_pause(&group->columns, true);
	for (size_t part = group->n_parts; part--;)
		ioctl(group->members[0].fds[part], PERF_EVENT_IOC_DISABLE, 0);
	group->is_paused = true;
	group_read(group);
}

void group_resume(struct group *group)
{
	for (size_t part = 0; group->is_paused && part < group->n_parts; part++)
		ioctl(group->members[0].fds[part], PERF_EVENT_IOC_ENABLE, 0);
	columns_note_pause(&group->columns, false);
	group->is_paused = false;
}

/*
 * A thread that is being born can copy the old state, and be listed only after the kernel's walk
 * has passed. Nothing would show that. A second walk all but surely finds it.
 */
void group_pause_for_good(struct group *group)
{
	group_pause(group);
	group_pause(group);
}

void group_resume_for_good(struct group *group)
{
	group_resume(group);
	group->is_paused = group->scope == GROUP_INHERITED && !group->awaits_exec;
	group_resume(group);
}

const struct group_member *group_find(const struct group *group, const struct encoding *encoding)
{
	for (size_t i = 0; i < group->n_members; i++)
		if (memcmp(&group->members[i].encoding, encoding, sizeof(*encoding)) == 0)
			return &group->members[i];
	return NULL;
}

unsigned group_size(const struct group *group)
{
	unsigned size = 0;

	for (size_t i = 0; i < group->n_members; i++)
		size += encodings_on_counters(&group->members[i].encoding, 1);
	return size;
}
