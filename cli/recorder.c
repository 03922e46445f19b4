#include "cli/recorder.h"

#include <sched.h>
#include <sys/param.h>

#include "cli/output/output.h"
#include "libclient/profile/writer/grow.h"
#include "libclient/support/job_environment.h"
#include "proto/cpuset.h"
#include "proto/error.h"

enum {
	PAUSE_MS = 100,
	/* For the distinct stacks. Past that, a new one keeps only one frame. */
	MEMORY_MAX = 256 << 20,
	MEMORY_PER_STACK = 200,
	MEMORY_PER_FRAME = sizeof(uint32_t) + sizeof(struct pc_frame),
};

/* It ends after its last frame. */
struct stack_key {
	size_t thread;
	struct unwound_stack stack;
};

struct stack_totals {
	uint64_t samples, weight;
};

int recorder_begin(const struct recorder *recorder, struct pc_sampling sampling)
{
	struct pc_cpuset allowed = { 0 };
	char list[PC_CPU_LIST_SIZE];

	/* A command inherits these. A running process may have bound its threads anywhere. */
	if (sampling.for_exec &&
	    sched_getaffinity(0, sizeof(allowed.words), (cpu_set_t *)allowed.words) == 0) {
		pc_cpuset_format(&allowed, list, sizeof(list));
		sampling.cpus = list;
	}
	sampling.n_ranks = (uint32_t)pc_local_ranks();

	int r = pc_profile_begin(recorder->profile, sampling);
	if (!sampling.copies_stacks || (r != -EACCES && r != -EOPNOTSUPP))
		return r;

	/* If a profile without copies is refused too, they were not the reason. */
	struct phrase why = phrase("%s", pc_last_error());
	sampling.copies_stacks = false;
	r = pc_profile_begin(recorder->profile, sampling);
	if (r == 0)
		say("callers are found only by frame pointers, as pcd gives no copies of the "
		    "stack: %s",
		    why.text);
	return r;
}

static size_t size_of(const struct stack_key *key)
{
	return offsetof(struct stack_key, stack.frames) +
	       key->stack.depth * sizeof(*key->stack.frames);
}

static int add_sample(void *data, const struct pc_stack_copy *copy)
{
	struct recorder *recorder = data;
	struct stack_key key;
	size_t id;

	struct stack_totals *totals =
		pc_grow(recorder->totals, recorder->keys.count, sizeof(*totals));
	if (!totals)
		return pc_fail_no_memory();
	recorder->totals = totals;

	key.thread = copy->thread;
	int r = unwinder_unwind(&recorder->unwinder, copy, &key.stack);
	if (r < 0)
		return r;
	if (recorder->memory > MEMORY_MAX &&
	    !pc_id_table_has(&recorder->keys, &key, size_of(&key))) {
		key.stack.depth = 1;
		key.stack.cut = PC_CUT_MEMORY;
	}

	r = pc_id_table_add(&recorder->keys, &key, size_of(&key), &id);
	if (r < 0)
		return pc_fail_no_memory();
	if (r > 0) {
		recorder->totals[id] = (struct stack_totals){ 0 };
		recorder->memory += MEMORY_PER_STACK + key.stack.depth * MEMORY_PER_FRAME;
	}
	recorder->totals[id].samples++;
	recorder->totals[id].weight += copy->weight;
	return 0;
}

static int take_page(struct recorder *recorder)
{
	struct pc_profile *profile = recorder->profile;

	recorder->unwinder.data = &recorder->data;
	recorder->taker.take = add_sample;
	recorder->taker.data = recorder;
	return pc_request_stack_copies(&profile->channel, profile->id, &profile->initial_maps,
	                               &recorder->data, &recorder->taker);
}

/* After a failure the copies wait in the daemon, and saving reports whatever is still wrong. */
static void keep_up(struct recorder *recorder)
{
	struct pc_channel *channel = &recorder->profile->channel;

	/* Signals wait meanwhile. */
	channel->patience_s = 1;
	int r = recorder->profile->id ? take_page(recorder) : -ESRCH;
	channel->patience_s = 0;

	if (r == -EOPNOTSUPP || r == -ESRCH || (r >= 0 && !recorder->data.stack_size))
		recorder->due_ns = UINT64_MAX;
	else
		recorder->due_ns = r > 0 ? 0 : pc_now_ns() + PAUSE_MS * PC_NS_PER_MS;
}

bool recorder_poll(struct recorder *recorder, struct pollfd *fds, size_t n_fds, uint64_t timeout_ns)
{
	uint64_t now = pc_now_ns(), end_ns = now + timeout_ns;

	do {
		if (now >= recorder->due_ns)
			keep_up(recorder);
		now = pc_now_ns();

		struct timespec pause =
			pc_ns_timespec(MAX(now, MIN(recorder->due_ns, end_ns)) - now);
		if (ppoll(fds, n_fds, &pause, NULL) > 0)
			return true;
	} while ((now = pc_now_ns()) < end_ns);
	return false;
}

static int add_stacks_to_data(struct recorder *recorder)
{
	struct pc_profile_data *data = &recorder->data;
	struct pc_stack *grown = reallocarray(
		data->stacks, data->n_stacks + recorder->keys.count + 1, sizeof(*grown));

	if (!grown)
		return pc_fail_no_memory();
	data->stacks = grown;
	for (size_t id = 0; id < recorder->keys.count; id++) {
		const struct stack_key *key = pc_id_table_key(&recorder->keys, id);
		struct pc_frame *frames = calloc(key->stack.depth, sizeof(*frames));

		if (!frames)
			return pc_fail_no_memory();
		for (size_t i = 0; i < key->stack.depth; i++)
			frames[i] = unwinder_frame(&recorder->unwinder, key->stack.frames[i]);
		data->stacks[data->n_stacks++] = (struct pc_stack){
			.thread = key->thread,
			.samples = recorder->totals[id].samples,
			.weight = recorder->totals[id].weight,
			.n_frames = key->stack.depth,
			.frames = frames,
			.cut = key->stack.cut,
			.may_skip_callers = key->stack.may_skip_callers,
		};
	}
	return 0;
}

int recorder_save(struct recorder *recorder)
{
	struct pc_profile *profile = recorder->profile;

	int r = pc_request_profile_data(&profile->channel, profile->id, true,
	                                &profile->initial_maps, &recorder->data);
	if (r == 0 && recorder->data.stack_size)
		while ((r = take_page(recorder)) > 0)
			continue;
	if (r == 0)
		r = add_stacks_to_data(recorder);
	return r < 0 ? r : pc_profile_write(profile, recorder->data);
}

void recorder_clear(struct recorder *recorder)
{
	unwinder_clear(&recorder->unwinder);
	pc_id_table_clear(&recorder->keys);
	free(recorder->totals);
	pc_profile_data_clear_at_exit(&recorder->data);
	pc_profile_free(recorder->profile);
	*recorder = (struct recorder){ 0 };
}
