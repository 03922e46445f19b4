/* Starts a profile, and gives out its stacks a page at a time. */
#include <sys/param.h>

#include "daemon/sampling/profile_create.h"
#include "daemon/server/handlers.h"
#include "proto/error.h"

enum {
	PAGE_BYTES = 128 << 10, /* of the daemon's memory; at most three times that on the wire */
	ITEM_BYTES = 64,
	COPIES_PAGE_BYTES = 1 << 20,
};

static Pcd__Profile *describe_profile(struct call *call, const struct profile *profile)
{
	Pcd__Profile *out = call_message(call, &pcd__profile__descriptor);

	out->id = profile->id;
	out->event = call_text(call, profile->event);
	out->is_clock = profile->is_clock;
	out->rate = profile->rate;
	out->elapsed_ns =
		(profile->finished_ns ? profile->finished_ns : pc_now_ns()) - profile->started_ns;
	out->lost = profile->stack_table.lost;
	out->dropped = profile->stack_table.dropped;
	out->throttled = profile->stack_table.throttled;
	out->hidden = profile->stack_table.hidden;
	out->may_hide_losses = profile->may_hide_losses;
	out->may_miss_threads = profile->samplers.may_miss_threads;
	out->missed_percent = profile->samplers.coverage.missed_percent;
	out->was_cut_short = profile->was_cut_short;
	out->was_revoked = profile->was_revoked;
	out->was_too_fast = profile->was_too_fast;
	out->period = profile->period;
	out->one_thread = profile->is_of_thread;
	out->stack_size = profile->stack_size;

	call->reply.kind_case = PCD__REPLY__KIND_PROFILE;
	return call->reply.profile = out;
}

int handle_sample(struct call *call, const Pcd__SampleRequest *request)
{
	PC_AUTO(target_free) struct target *target = NULL;
	struct pc_cpuset cpus;
	struct profile_request start = {
		.client = &call->peer->client,
		.config_generation = call->config_generation,
		.event = request->event,
		.rate = request->rate,
		.period = request->period,
		.on_exec = request->on_exec,
		.copies_stacks = request->copies_stacks,
		.stack_size = request->stack_size,
		.cpus = *request->cpus ? &cpus : NULL,
		.n_ranks = request->n_ranks,
		.code = request->code,
		.n_code = request->n_code,
	};
	struct profile *profile = NULL;

	int r = call_find_owner(call,
	                        request->for_parent ? PCD__START_REQUEST__LIFETIME__WITH_PARENT
	                                            : PCD__START_REQUEST__LIFETIME__WITH_CALLER,
	                        &start.owner);
	if (r == 0 && start.cpus)
		r = pc_cpuset_parse(request->cpus, &cpus);
	if (r == 0)
		r = target_new_tasks(request->one_thread ? TARGET_THREAD : TARGET_PROCESS,
		                     start.client->pid, &request->pid, 1, &target);
	start.target = target;
	if (r == 0)
		r = profile_start(&start, &profile);
	if (r == 0)
		describe_profile(call, profile);
	return r;
}

/* Each makes the message for one item of an intern table, and adds to the bytes of the page. */
typedef void *describer(struct call *call, void *item, size_t *bytes);

static void *describe_file(struct call *call, void *item, size_t *bytes)
{
	Pcd__MappedFile *out = call_message(call, &pcd__mapped_file__descriptor);
	struct interned_file *file = item;

	out->path = (ProtobufCBinaryData){ strlen(file->path), (uint8_t *)file->path };
	out->inode = file->inode;
	out->mapped_ns = file->mapped_ns;
	*bytes += out->path.len;
	return out;
}

static void *describe_thread(struct call *call, void *item, size_t *bytes)
{
	Pcd__SampledThread *out = call_message(call, &pcd__sampled_thread__descriptor);
	const struct interned_thread *thread = item;

	out->pid = thread->pid;
	out->tid = thread->tid;
	out->name = call_text(call, thread->name);
	*bytes += strlen(out->name);
	return out;
}

static void *describe_stack(struct call *call, void *item, size_t *bytes)
{
	Pcd__Stack *out = call_message(call, &pcd__stack__descriptor);
	struct interned_stack *stack = item;

	out->thread = (uint32_t)stack->words[0];
	out->frames = stack->words + 1;
	out->n_frames = stack->key.size / sizeof(*stack->words) - 1;
	out->samples = stack->samples;
	out->weight = stack->weight;
	*bytes += stack->key.size;
	return out;
}

/*
 * Takes as much of an intern table as the page has room for, and says in it whether more remains.
 */
static void *describe_items(struct call *call, const struct intern_table *table, uint64_t first,
                            describer *describe, size_t *bytes, size_t *ret_count)
{
	size_t left = first < table->count ? table->count - first : 0, count = 0;
	void **out = call_alloc(call, (MIN(left, PAGE_BYTES / ITEM_BYTES) + 1) * sizeof(*out));

	for (; count < left && *bytes < PAGE_BYTES; count++, *bytes += ITEM_BYTES)
		out[count] = describe(call, table->items[first + count], bytes);
	call->reply.profile->more |= count < left;
	*ret_count = count;
	return out;
}

static Pcd__CodeMap *describe_code_map(struct call *call, struct code_map *code, size_t *bytes)
{
	Pcd__CodeMap *out = call_message(call, &pcd__code_map__descriptor);

	out->ranges = (uint64_t *)code->ranges;
	out->n_ranges = code->n_ranges * sizeof(*code->ranges) / sizeof(*out->ranges);
	out->has_initial_maps = code->has_initial_maps;
	*bytes += code->n_ranges * sizeof(*code->ranges);
	return out;
}

static Pcd__StackCopy *describe_copy(struct call *call, struct stack_copy *copy, size_t *bytes)
{
	Pcd__StackCopy *out = call_message(call, &pcd__stack_copy__descriptor);

	out->thread = (uint32_t)copy->thread;
	out->weight = copy->weight;
	out->code_map = copy->code->number_in_reply - 1;
	out->registers = copy->registers;
	out->n_registers = PC_LENGTH(copy->registers);
	out->stack = (ProtobufCBinaryData){ copy->size, copy->bytes };
	*bytes += sizeof(*copy) + copy->size;
	return out;
}

/* A page has the code of all its copies, so the client keeps nothing about processes. */
static void describe_copies(struct call *call, struct stack_copies *copies, Pcd__Profile *out)
{
	size_t most = MIN(copies->n_added - copies->n_dropped,
	                  COPIES_PAGE_BYTES / sizeof(struct stack_copy)),
	       bytes = 0;
	struct stack_copy *copy = copies->oldest;

	out->copies = call_alloc(call, (most + 1) * sizeof(*out->copies));
	out->code_maps = call_alloc(call, (most + 1) * sizeof(*out->code_maps));
	for (; out->n_copies < most && bytes < COPIES_PAGE_BYTES; copy = copy->next) {
		if (!copy->code->number_in_reply) {
			out->code_maps[out->n_code_maps++] =
				describe_code_map(call, copy->code, &bytes);
			copy->code->number_in_reply = (uint32_t)out->n_code_maps;
		}
		out->copies[out->n_copies++] = describe_copy(call, copy, &bytes);
	}
	out->more = copy != NULL;
	copies->n_given = copies->n_dropped + out->n_copies;
	for (struct stack_copy *given = copies->oldest; given != copy; given = given->next)
		given->code->number_in_reply = 0;
}

int handle_profile(struct call *call, const Pcd__ProfileRequest *request)
{
	struct profile *profile = NULL;
	bool takes_copies = request->action == PCD__PROFILE_REQUEST__ACTION__TAKE_COPIES;
	size_t bytes = 0;

	if ((unsigned)request->action > PCD__PROFILE_REQUEST__ACTION__TAKE_COPIES)
		return pc_fail(-EOPNOTSUPP, "this pcd does not know action %d; upgrade it",
		               (int)request->action);
	int r = profile_find(call->peer->client.uid, request->id, &profile);
	if (r != 0)
		return r;

	if (request->action == PCD__PROFILE_REQUEST__ACTION__DROP) {
		describe_profile(call, profile);
		profile_free(profile);
		return 0;
	}
	if (request->action == PCD__PROFILE_REQUEST__ACTION__FINISH)
		profile_finish(profile);
	/* The user's other processes may be ones that could not read the sampled one's memory. */
	if (takes_copies && call->peer->client.pid != profile->owner)
		return pc_fail(-EACCES,
		               "only the process that records a profile may take its stacks");
	if (takes_copies)
		stack_copies_drop(&profile->copies,
		                  MIN(request->first_copy, profile->copies.n_given));
	if (request->action == PCD__PROFILE_REQUEST__ACTION__READ)
		profile_review_coverage(profile);

	/* A finished profile shows nothing until its totals are final. */
	bool is_settling = !profile_catch_up(profile) && profile->finished_ns;
	Pcd__Profile *out = describe_profile(call, profile);
	if ((out->more = is_settling))
		return 0;

	out->files = describe_items(call, &profile->stack_table.files, request->first_file,
	                            describe_file, &bytes, &out->n_files);
	if (takes_copies) {
		if (!out->more)
			describe_copies(call, &profile->copies, out);
		return 0;
	}
	out->threads = describe_items(call, &profile->stack_table.threads, request->first_thread,
	                              describe_thread, &bytes, &out->n_threads);
	out->stacks = describe_items(call, &profile->stack_table.stacks, request->first_stack,
	                             describe_stack, &bytes, &out->n_stacks);
	return 0;
}
