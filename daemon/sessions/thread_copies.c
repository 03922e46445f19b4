#include "daemon/sessions/thread_copies.h"

#include "daemon/counting/attach.h"
#include "daemon/counting/mux.h"
#include "daemon/fiber.h"

struct thread_copies {
	const struct client *client;
	const struct open_list *open_list;
	bool is_sparing; /* a context gets none until it has a later thread */
	uint32_t flags;  /* of the attach */
	struct charge charge;
	struct evictor evictor;
	size_t n_open, n_threads;
	struct copy {
		struct counters *counters; /* NULL unless it is open */
		bool was_tried;
	} of[]; /* as the table's threads, up to its limit */
};

static bool fit_twice(const struct counters *counters)
{
	const struct pmu_load *loads[PC_EVENTS_MAX];
	size_t count = 0;

	counters_add_loads(counters, loads, &count);
	const char *cgroup = counters_add_loads(counters, loads, &count);
	return !count || mux_have_room(counters->contexts->id, cgroup, loads, count);
}

static int charge_for(struct thread_copies *copies, size_t n_open)
{
	struct footprint footprint = counters_footprint(n_open, copies->open_list, GROUP_ON_THREAD);

	/* They have no tracking events. */
	footprint.descriptors -= n_open;
	footprint.memory -= n_open * (BYTES_PER_DESCRIPTOR + tracking_event_size());
	footprint.memory += copies->n_threads * sizeof(struct copy);

	int r = charge_set_if_spare(&copies->charge, RESOURCE_DESCRIPTORS, footprint.descriptors,
	                            copies->evictor);
	return r < 0 ? r
	             : charge_set_if_spare(&copies->charge, RESOURCE_MEMORY, footprint.memory,
	                                   copies->evictor);
}

static int reserve_one_more(void *payer, struct footprint unused)
{
	struct thread_copies *copies = payer;

	(void)unused;
	return charge_for(copies, copies->n_open + 1);
}

/* A thread that cannot be counted, as for the quota, goes without. Its row will say so. */
static void open_copy(struct thread_copies *copies, struct thread *thread)
{
	struct target_task task = { thread->current_tid, thread->current_tid, thread->pid };
	struct target target = { .kind = TARGET_THREAD, .n_tasks = 1, .tasks = &task };
	struct copy *copy = &copies->of[thread->index];

	copy->was_tried = true;
	if (attach((struct attach_args){ .client = copies->client,
	                                 .target = &target,
	                                 .open_list = copies->open_list,
	                                 .flags = copies->flags,
	                                 .is_untracked = true,
	                                 .reserve = reserve_one_more,
	                                 .payer = copies },
	           &copy->counters) == 0) {
		thread->copied_ns = pc_now_ns();
		copies->n_open++;
	}
	charge_for(copies, copies->n_open);
}

static void close_copy(struct thread_copies *copies, struct thread *thread)
{
	thread_copies_read(copies, thread);
	counters_free(PC_MOVE(copies->of[thread->index].counters));
	charge_for(copies, --copies->n_open);
}

static bool needs_copy(const struct thread_copies *copies, const struct thread_table *table,
                       const struct thread *thread)
{
	const struct thread *attached = table->threads[thread->context];

	if (thread->exit_ns || copies->of[thread->index].was_tried)
		return false;
	return !copies->is_sparing || attached->next_in_context || attached->has_unlisted;
}

bool thread_copies_update(struct thread_copies *copies, struct thread_table *table,
                          uint64_t deadline_ns)
{
	for (size_t i = 0; i < table->count; i++) {
		struct thread *thread = table->threads[i];

		if (thread->exit_ns && copies->of[i].counters)
			close_copy(copies, thread);
		else if (needs_copy(copies, table, thread))
			open_copy(copies, thread);
		else
			continue;
		if (pc_now_ns() > deadline_ns)
			return false;
	}
	return true;
}

struct thread_copies *thread_copies_new(const struct counted_tasks *tasks,
                                        struct thread_table *table, struct evictor evictor)
{
	struct thread_copies *copies =
		calloc(1, sizeof(*copies) + table->limit * sizeof(struct copy));

	if (!copies)
		return NULL;
	copies->client = tasks->client;
	copies->open_list = tasks->open_list;
	copies->is_sparing = !tasks->awaits_exec && !fit_twice(tasks->counters);
	copies->charge.account = account_of(tasks->client->uid);
	copies->evictor = evictor;
	copies->n_threads = table->limit;

	copies->flags = tasks->awaits_exec ? OPEN_ON_EXEC : 0;
	while (!thread_copies_update(copies, table, pc_now_ns() + PC_NS_PER_MS))
		fiber_yield();
	copies->flags = 0;
	return copies;
}

void thread_copies_free(struct thread_copies *copies)
{
	if (!copies)
		return;
	for (size_t i = 0; i < copies->n_threads; i++) {
		if (!copies->of[i].counters)
			continue;
		counters_free(copies->of[i].counters);
		fiber_yield();
	}
	charge_release(&copies->charge);
	free(copies);
}

struct charge *thread_copies_charge(struct thread_copies *copies)
{
	return &copies->charge;
}

bool thread_copies_read(const struct thread_copies *copies, struct thread *thread)
{
	const struct counters *counters = copies->of[thread->index].counters;

	if (counters)
		counters_read_context(counters, 0, thread->copied);
	return counters;
}
