#include "libclient/requests/profile.h"

#include <string.h>
#include <sys/param.h>

#include "libclient/requests/wire.h"
#include "proto/error.h"
#include "proto/perf_abi.h"

enum {
	RANGES_MAX = 3500, /* fit one request */
};

/* If there are too many, the last stretches over the rest. */
static size_t list_ranges(const struct pc_initial_maps *maps, uint64_t *bounds)
{
	for (size_t i = 0; i < maps->count; i++) {
		if (i < RANGES_MAX)
			bounds[2 * i] = maps->mappings[i].start;
		bounds[2 * MIN(i, RANGES_MAX - 1) + 1] = maps->mappings[i].end;
	}
	return 2 * MIN(maps->count, RANGES_MAX);
}

int pc_request_sampling(struct pc_channel *channel, const struct pc_sampling *sampling,
                        const struct pc_initial_maps *maps, uint64_t *ret_id)
{
	PC_AUTO(free) uint64_t *bounds = calloc(2 * RANGES_MAX, sizeof(*bounds));
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__SampleRequest sample = PCD__SAMPLE_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	if (!bounds)
		return pc_fail_no_memory();
	sample.pid = sampling->pid;
	sample.event = (char *)(sampling->event ? sampling->event : "");
	sample.rate = sampling->rate;
	sample.period = sampling->period;
	sample.one_thread = sampling->is_of_thread;
	sample.on_exec = sample.for_parent = sampling->for_exec;
	sample.copies_stacks = sampling->copies_stacks;
	sample.stack_size = sampling->stack_size;
	sample.cpus = (char *)(sampling->cpus ? sampling->cpus : "");
	sample.n_ranks = sampling->n_ranks;
	sample.code = bounds;
	sample.n_code = list_ranges(maps, bounds);
	request.kind_case = PCD__REQUEST__KIND_SAMPLE;
	request.sample = &sample;

	int r = pc_channel_call(channel, &request, PCD__REPLY__KIND_PROFILE, &reply, NULL);
	/* An earlier daemon takes the id for a process's. */
	bool is_ignored =
		r == -EINVAL && sample.one_thread && strstr(pc_error_message(), "not a process");

	if (r == 0 && (reply->profile->period != sample.period ||
	               !reply->profile->one_thread != !sample.one_thread)) {
		pc_request_profile_drop(channel, reply->profile->id);
		is_ignored = true;
	}
	if (is_ignored)
		return pc_fail(
			-EOPNOTSUPP,
			"this pcd samples only whole processes, and by frequency; upgrade it");
	if (r == 0 && sample.copies_stacks && !reply->profile->stack_size) {
		pc_request_profile_drop(channel, reply->profile->id);
		return pc_fail(-EOPNOTSUPP, "this pcd is too old to copy stacks");
	}
	if (r == 0)
		*ret_id = reply->profile->id;
	return r;
}

/* The lists of the data grow by a page at a time. */
static bool make_room(struct pc_profile_data *data, size_t n_files, size_t n_threads,
                      size_t n_stacks)
{
	void *files = reallocarray(data->files, data->n_files + n_files + 1, sizeof(*data->files));
	void *threads = reallocarray(data->threads, data->n_threads + n_threads + 1,
	                             sizeof(*data->threads));
	void *stacks =
		reallocarray(data->stacks, data->n_stacks + n_stacks + 1, sizeof(*data->stacks));

	data->files = files ? files : data->files;
	data->threads = threads ? threads : data->threads;
	data->stacks = stacks ? stacks : data->stacks;
	return files && threads && stacks;
}

static bool add_initial_maps(struct pc_profile_data *data, const struct pc_initial_maps *maps)
{
	bool ok = make_room(data, maps->count, 0, 0);

	for (size_t i = 0; ok && i < maps->count; i++) {
		char *path = strdup(maps->mappings[i].path);

		data->files[data->n_files++] =
			(struct pc_mapped_file){ path, maps->mappings[i].inode, maps->read_ns };
		ok = path;
	}
	return ok;
}

static bool add_file(struct pc_profile_data *data, const Pcd__MappedFile *file)
{
	char *path = strndup(file->path.len ? (const char *)file->path.data : "", file->path.len);

	data->files[data->n_files++] =
		(struct pc_mapped_file){ path, file->inode, file->mapped_ns };
	return path;
}

static bool add_thread(struct pc_profile_data *data, const Pcd__SampledThread *thread)
{
	char *name = strdup(thread->name);

	data->threads[data->n_threads++] =
		(struct pc_sampled_thread){ thread->pid, thread->tid, name };
	return name;
}

static size_t decode_thread(uint32_t number)
{
	return number ? number - 1 : SIZE_MAX;
}

static enum pc_cut cut_of(const struct pc_profile_data *data, size_t n_frames)
{
	if (data->stack_size)
		return PC_CUT_BACKLOG;
	return n_frames == PERF_MAX_STACK_DEPTH ? PC_CUT_DEPTH : PC_CUT_NOT;
}

static bool add_stack(struct pc_profile_data *data, const Pcd__Stack *stack,
                      const struct pc_initial_maps *maps)
{
	size_t n_frames = stack->n_frames / 2;
	struct pc_frame *frames = calloc(n_frames + 1, sizeof(*frames));

	if (!frames)
		return false;
	for (size_t i = 0; i < n_frames; i++)
		frames[i] = pc_frame_decode(maps, stack->frames[2 * i], stack->frames[2 * i + 1]);
	data->stacks[data->n_stacks++] = (struct pc_stack){
		.thread = decode_thread(stack->thread),
		.samples = stack->samples,
		.weight = stack->weight,
		.n_frames = n_frames,
		.frames = frames,
		.cut = cut_of(data, n_frames),
	};
	return true;
}

/* Sampling may go on between pages, so those of the last page hold. */
static bool set_totals(struct pc_profile_data *data, const Pcd__Profile *page)
{
	data->is_clock = page->is_clock;
	data->rate = page->rate;
	data->stack_size = page->stack_size;
	data->elapsed_ns = page->elapsed_ns;
	data->lost = page->lost;
	data->dropped = page->dropped;
	data->throttled = page->throttled;
	data->hidden = page->hidden;
	data->may_hide_losses = page->may_hide_losses;
	data->may_miss_threads = page->may_miss_threads;
	data->missed_percent = page->missed_percent;
	data->was_cut_short = page->was_cut_short;
	data->was_revoked = page->was_revoked;
	data->was_too_fast = page->was_too_fast;
	data->period = page->period;
	free(data->event);
	return (data->event = strdup(page->event));
}

static bool add_page(struct pc_profile_data *data, const Pcd__Profile *page,
                     const struct pc_initial_maps *maps)
{
	bool ok = set_totals(data, page) &&
	          make_room(data, page->n_files, page->n_threads, page->n_stacks);

	for (size_t i = 0; ok && i < page->n_files; i++)
		ok = add_file(data, page->files[i]);
	for (size_t i = 0; ok && i < page->n_threads; i++)
		ok = add_thread(data, page->threads[i]);
	for (size_t i = 0; ok && i < page->n_stacks; i++)
		ok = add_stack(data, page->stacks[i], maps);
	return ok;
}

static int call(struct pc_channel *channel, Pcd__ProfileRequest *profile, Pcd__Reply **ret)
{
	Pcd__Request request = PCD__REQUEST__INIT;

	request.kind_case = PCD__REQUEST__KIND_PROFILE;
	request.profile = profile;
	return pc_channel_call(channel, &request, PCD__REPLY__KIND_PROFILE, ret, NULL);
}

/* Adds the next page to the data, whose lists say how far the earlier ones have come. */
static int fetch_page(struct pc_channel *channel, Pcd__ProfileRequest *request,
                      const struct pc_initial_maps *maps, struct pc_profile_data *data,
                      Pcd__Reply **ret)
{
	if (!data->n_files && !add_initial_maps(data, maps))
		return pc_fail_no_memory();
	request->first_file = data->n_files - maps->count;
	request->first_thread = data->n_threads;
	request->first_stack = data->n_stacks;

	int r = call(channel, request, ret);
	if (r != 0)
		return r;
	return add_page(data, (*ret)->profile, maps) ? (*ret)->profile->more : pc_fail_no_memory();
}

int pc_request_profile_data(struct pc_channel *channel, uint64_t id, bool finish,
                            const struct pc_initial_maps *maps, struct pc_profile_data *data)
{
	Pcd__ProfileRequest read = PCD__PROFILE_REQUEST__INIT;
	int r = 1;

	read.id = id;
	read.action =
		finish ? PCD__PROFILE_REQUEST__ACTION__FINISH : PCD__PROFILE_REQUEST__ACTION__READ;
	while (r > 0) {
		PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

		r = fetch_page(channel, &read, maps, data, &reply);
	}
	return r;
}

static int give_copy(const Pcd__Profile *page, const Pcd__StackCopy *copy,
                     const struct pc_initial_maps *maps, struct pc_copy_taker *taker)
{
	if (copy->code_map >= page->n_code_maps || copy->n_registers < PC_N_REGISTERS)
		return pc_fail(-EPROTO, "the reply from pcd makes no sense");

	const Pcd__CodeMap *code = page->code_maps[copy->code_map];
	return taker->take(taker->data, &(struct pc_stack_copy){
						.thread = decode_thread(copy->thread),
						.weight = copy->weight,
						.registers = copy->registers,
						.bytes = copy->stack.data,
						.size = copy->stack.len,
						.code = { maps, code->ranges, code->n_ranges,
	                                                  code->has_initial_maps },
					});
}

int pc_request_stack_copies(struct pc_channel *channel, uint64_t id,
                            const struct pc_initial_maps *maps, struct pc_profile_data *data,
                            struct pc_copy_taker *taker)
{
	Pcd__ProfileRequest take = PCD__PROFILE_REQUEST__INIT;
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

	take.id = id;
	take.action = PCD__PROFILE_REQUEST__ACTION__TAKE_COPIES;
	take.first_copy = taker->n_taken;

	int more = fetch_page(channel, &take, maps, data, &reply);
	for (size_t i = 0; more >= 0 && reply && i < reply->profile->n_copies;
	     i++, taker->n_taken++) {
		int r = give_copy(reply->profile, reply->profile->copies[i], maps, taker);

		if (r < 0)
			return r;
	}
	return more;
}

int pc_request_profile_drop(struct pc_channel *channel, uint64_t id)
{
	Pcd__ProfileRequest drop = PCD__PROFILE_REQUEST__INIT;
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

	drop.id = id;
	drop.action = PCD__PROFILE_REQUEST__ACTION__DROP;
	return call(channel, &drop, &reply);
}
