#include "daemon/sessions/substitute_counters.h"

#include <math.h>
#include <string.h>
#include <uthash.h>

#include "daemon/counting/attach.h"
#include "daemon/counting/mux.h"
#include "daemon/sessions/task_tracker.h"

/* What one event has counted. */
struct amount {
	uint64_t value, enabled_ns, running_ns, stand_in_ns;
};

struct substitute {
	pid_t key; /* a thread's id, or a process's, negated */
	pid_t process;
	struct counters *counters;
	const struct task_counters *source; /* NULL if the counters are its own */
	UT_hash_handle hh;

	struct substitute_event {
		size_t event_index; /* in its counters */
		struct amount taken;
	} events[];
};

struct substitutes {
	const struct task_counters *inherited;
	struct perf_context *context;

	/* The hardware groups, and where each of their events is in the context. */
	struct open_list open_list;
	size_t event_indexes[PC_EVENTS_MAX];
	struct amount owed[PC_EVENTS_MAX];      /* taken from substitutes, and not yet added */
	uint64_t added_until_ns[PC_EVENTS_MAX]; /* in each event's time enabled */

	struct task_tracker *tracker;
	struct substitute *all;
	size_t n_own;
	struct charge charge;
};

static bool is_hardware_ref(const struct counter_ref *ref)
{
	return ref->group && group_size(ref->group);
}

static int find_event_index(const struct task_counters *counters, const struct encoding *event)
{
	for (size_t i = 0; i < counters->open_list->n_events; i++)
		if (counters->counters->contexts->counter_refs[i].group &&
		    memcmp(&counters->open_list->events[i], event, sizeof(*event)) == 0)
			return (int)i;
	return -1;
}

bool substitutes_can_use(const struct task_counters *inherited, const struct task_counters *other)
{
	for (size_t i = 0; i < inherited->open_list->n_events; i++)
		if (is_hardware_ref(&inherited->counters->contexts->counter_refs[i]) &&
		    find_event_index(other, &inherited->open_list->events[i]) < 0)
			return false;
	return true;
}

static struct amount amount_of(const struct counters *counters, size_t event_index)
{
	struct amount sum = { 0 };

	for (size_t i = 0; i < counters->n_contexts; i++) {
		const struct group_member *member =
			counters->contexts[i].counter_refs[event_index].member;

		sum.value += member->latest.value;
		sum.enabled_ns += member->latest.enabled_ns;
		sum.running_ns += member->latest.running_ns;
		sum.stand_in_ns += member->stand_in_ns + member->carried_stand_in_ns;
	}
	return sum;
}

/*
 * Adds what it has counted since the last time to owed, unless that is NULL. The holder of exported
 * counters can reset them, which only costs its own session some counts.
 */
static void take(struct substitute *substitute, size_t n_events, struct amount *owed)
{
	const struct counters *counters = substitute->counters;

	counters_read_groups(counters);
	for (size_t i = 0; i < n_events; i++) {
		struct amount *taken = &substitute->events[i].taken;
		struct amount now = amount_of(counters, substitute->events[i].event_index);

		if (owed) {
			owed[i].value += growth(taken->value, now.value);
			owed[i].enabled_ns += growth(taken->enabled_ns, now.enabled_ns);
			owed[i].running_ns += growth(taken->running_ns, now.running_ns);
			owed[i].stand_in_ns += growth(taken->stand_in_ns, now.stand_in_ns);
		}
		*taken = now;
	}
}

static int charge_for(struct substitutes *substitutes, size_t n_own)
{
	struct footprint footprint =
		counters_footprint(n_own, &substitutes->open_list, GROUP_ON_THREAD);
	int r = charge_set(&substitutes->charge, RESOURCE_DESCRIPTORS, footprint.descriptors);

	return r < 0 ? r : charge_set(&substitutes->charge, RESOURCE_MEMORY, footprint.memory);
}

static int reserve_one_more(void *payer, struct footprint unused)
{
	struct substitutes *substitutes = payer;

	(void)unused;
	return charge_for(substitutes, substitutes->n_own + 1);
}

static struct substitute *find(const struct substitutes *substitutes, pid_t key)
{
	struct substitute *substitute;

	HASH_FIND(hh, substitutes->all, &key, sizeof(key), substitute);
	return substitute;
}

static void drop(struct substitutes *substitutes, struct substitute *substitute)
{
	take(substitute, substitutes->open_list.n_events, substitutes->owed);
	HASH_DEL(substitutes->all, substitute);
	if (!substitute->source) {
		counters_free(substitute->counters);
		charge_for(substitutes, --substitutes->n_own);
	}
	free(substitute);
}

static pid_t key_of(const struct task_counters *counters)
{
	return counters->tid ? counters->tid : -counters->process;
}

static struct substitute *add(struct substitutes *substitutes, const struct task_counters *with)
{
	size_t n_events = substitutes->open_list.n_events;
	struct substitute *substitute =
		calloc(1, sizeof(*substitute) + n_events * sizeof(*substitute->events));

	if (!substitute)
		return NULL;
	substitute->key = key_of(with);
	substitute->process = with->process;
	substitute->counters = with->counters;
	for (size_t i = 0; i < n_events; i++)
		substitute->events[i].event_index =
			(size_t)find_event_index(with, &substitutes->open_list.events[i]);
	HASH_ADD(hh, substitutes->all, key, sizeof(substitute->key), substitute);
	return substitute;
}

/* A thread that cannot be counted, as for the quota, is time missed. */
static void on_thread(void *data, struct target_task task)
{
	struct substitutes *substitutes = data;
	struct target thread = { .kind = TARGET_THREAD, .n_tasks = 1, .tasks = &task };
	struct task_counters own = { .open_list = &substitutes->open_list,
		                     .process = task.process,
		                     .tid = task.tid };

	if (find(substitutes, task.tid) || find(substitutes, -task.process))
		return;
	int r = attach((struct attach_args){ .client = substitutes->inherited->client,
	                                     .target = &thread,
	                                     .open_list = own.open_list,
	                                     .reserve = reserve_one_more,
	                                     .payer = substitutes },
	               &own.counters);
	if (r == 0 && add(substitutes, &own))
		substitutes->n_own++;
	else if (r == 0)
		counters_free(own.counters);
	charge_for(substitutes, substitutes->n_own);
}

static void on_end(void *data, pid_t tid)
{
	struct substitute *substitute = find(data, tid);

	if (substitute)
		drop(data, substitute);
}

void substitutes_borrow(struct substitutes *substitutes, const struct task_counters *other)
{
	const struct substitute *known = find(substitutes, key_of(other));

	if (find(substitutes, -other->process) || (known && known->source == other))
		return;
	if (other->tid)
		task_tracker_catch_up(substitutes->tracker, other->tid);

	for (struct substitute *old = substitutes->all, *next; old; old = next) {
		next = old->hh.next;
		if (other->tid ? old->key == other->tid : old->process == other->process)
			drop(substitutes, old);
	}

	struct substitute *substitute = add(substitutes, other);
	if (substitute) {
		substitute->source = other;
		take(substitute, substitutes->open_list.n_events, NULL);
	}
}

bool substitutes_give_back(struct substitutes *substitutes, const struct task_counters *other)
{
	struct substitute *substitute = find(substitutes, key_of(other));

	if (substitute && substitute->source == other) {
		drop(substitutes, substitute);
		task_tracker_revisit(substitutes->tracker, other->process);
	}
	return HASH_COUNT(substitutes->all) > substitutes->n_own;
}

void substitutes_read(struct substitutes *substitutes)
{
	for (struct substitute *each = substitutes->all; each; each = each->hh.next)
		take(each, substitutes->open_list.n_events, substitutes->owed);
	counters_read_groups(substitutes->inherited->counters);

	for (size_t i = 0; i < substitutes->open_list.n_events; i++) {
		struct counter_ref *ref =
			&substitutes->context->counter_refs[substitutes->event_indexes[i]];
		struct group_member *member =
			&ref->group->members[ref->member - ref->group->members];
		struct amount *owed = &substitutes->owed[i];
		uint64_t passed_ns =
			growth(substitutes->added_until_ns[i], member->latest.enabled_ns);

		/* Before Linux 6.2, hardware events' times take in more of each switch than the
		 * clock's. */
		double scale = owed->enabled_ns > passed_ns
		                       ? (double)passed_ns / (double)owed->enabled_ns
		                       : 1;

		substitutes->added_until_ns[i] = member->latest.enabled_ns;
		member->carried.value += owed->value;
		member->carried.running_ns += (uint64_t)(scale * (double)owed->running_ns);
		member->substituted_ns += owed->running_ns;
		member->carried_stand_in_ns += (uint64_t)ceil(scale * (double)owed->stand_in_ns);
		*owed = (struct amount){ 0 };
	}
}

/* What was missed up to here is filled in at the rate up to here. */
static void change_pace(struct substitutes *substitutes)
{
	counters_read_groups(substitutes->inherited->counters);
	for (size_t i = 0; i < substitutes->open_list.n_events; i++) {
		struct counter_ref *ref =
			&substitutes->context->counter_refs[substitutes->event_indexes[i]];

		estimator_change_pace(&ref->estimator, &ref->member->latest, false);
		substitutes->added_until_ns[i] = ref->member->latest.enabled_ns;
	}
}

/* The group that begins at this event of the open list, or NULL. */
static struct group *group_led_by(const struct substitutes *substitutes, size_t event)
{
	return substitutes->open_list.members >> event & 1
	               ? NULL
	               : substitutes->context->counter_refs[substitutes->event_indexes[event]]
	                         .group;
}

struct substitutes *substitutes_new(const struct task_counters *inherited)
{
	PC_AUTO(free) struct substitutes *substitutes = calloc(1, sizeof(*substitutes));

	if (!substitutes || !(substitutes->charge.account = account_of(inherited->client->uid)))
		return NULL;
	substitutes->inherited = inherited;
	substitutes->context = inherited->counters->contexts;
	substitutes->tracker = task_tracker_new((struct task_tracker_setup){
		inherited->client, inherited->process, inherited->has_children, on_thread, on_end,
		substitutes });
	if (!substitutes->tracker)
		return NULL;

	struct open_list *open_list = &substitutes->open_list;
	for (size_t i = 0; i < inherited->open_list->n_events; i++) {
		if (!is_hardware_ref(&substitutes->context->counter_refs[i]))
			continue;
		substitutes->event_indexes[open_list->n_events] = i;
		open_list->members |= (inherited->open_list->members >> i & 1)
		                      << open_list->n_events;
		open_list->events[open_list->n_events++] = inherited->open_list->events[i];
	}

	change_pace(substitutes);
	for (size_t i = 0; i < open_list->n_events; i++) {
		struct group *group = group_led_by(substitutes, i);

		if (group) {
			mux_remove_group(group);
			group->awaits_exec = false;
			group_pause_for_good(group);
		}
	}
	mux_replan();
	return PC_MOVE(substitutes);
}

void substitutes_free(struct substitutes *substitutes)
{
	task_tracker_free(substitutes->tracker);
	while (substitutes->all)
		drop(substitutes, substitutes->all);
	substitutes_read(substitutes);
	change_pace(substitutes);

	for (size_t i = 0; i < substitutes->open_list.n_events; i++) {
		struct group *group = group_led_by(substitutes, i);

		if (group) {
			group_resume_for_good(group);
			mux_add_group(group, false, substitutes->context->id);
		}
	}
	mux_replan();
	charge_release(&substitutes->charge);
	free(substitutes);
}
