#include "libclient/profile/writer/pprof_writer.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <ucontext.h>

#include "libclient/profile/writer/comments.h"
#include "libclient/profile/writer/locations.h"
#include "libclient/support/stack_room.h"

static void put_sample(struct pc_pprof_output *out, struct pc_locations *locations,
                       const struct pc_stack *stack)
{
	const struct pc_profile_data *data = locations->mappings.data;
	const struct pc_sampled_thread *thread =
		stack->thread < data->n_threads ? &data->threads[stack->thread] : NULL;
	Pc__Pprof__Label name = PC__PPROF__LABEL__INIT, pid = name, tid = name;
	Pc__Pprof__Label *labels[] = { &name, &pid, &tid };
	Pc__Pprof__Sample sample = PC__PPROF__SAMPLE__INIT;
	int64_t values[] = { (int64_t)stack->samples, (int64_t)stack->weight };
	uint64_t ids[PC_STACK_DEPTH_MAX + 1];

	sample.n_locations = MIN(stack->n_frames, PC_STACK_DEPTH_MAX);
	for (size_t i = 0; i < sample.n_locations; i++)
		ids[i] = pc_locations_add(locations, stack->frames[i], thread ? thread->pid : 0);
	if (stack->cut)
		ids[sample.n_locations++] = pc_locations_add_cut(locations);

	name.key = pc_pprof_string(out, "thread");
	name.text = pc_pprof_string(out, thread ? thread->name : "[later threads]");
	pid.key = pc_pprof_string(out, "pid");
	pid.number = thread ? thread->pid : 0;
	tid.key = pc_pprof_string(out, "tid");
	tid.number = thread ? thread->tid : 0;

	sample.locations = ids;
	sample.n_values = PC_LENGTH(values);
	sample.values = values;
	sample.n_labels = thread ? PC_LENGTH(labels) : 1;
	sample.labels = labels;
	PC_PPROF_PUT(out, .n_samples = 1, .samples = (Pc__Pprof__Sample *[]){ &sample });
}

static void put_header(struct pc_pprof_output *out, const struct pc_profile_data *data,
                       uint64_t began_ns)
{
	Pc__Pprof__ValueType samples = PC__PPROF__VALUE_TYPE__INIT, weight = samples;

	samples.type = pc_pprof_string(out, "samples");
	samples.unit = pc_pprof_string(out, "count");
	weight.type = pc_pprof_string(out, data->event);
	weight.unit = pc_pprof_string(out, data->is_clock ? "nanoseconds" : "count");
	PC_PPROF_PUT(out, .n_sample_types = 2,
	             .sample_types = (Pc__Pprof__ValueType *[]){ &samples, &weight },
	             .time_ns = (int64_t)began_ns, .duration_ns = (int64_t)data->elapsed_ns);
	pc_profile_comments(data, pc_pprof_comment, out);
}

static int write_profile(FILE *file, const struct pc_profile_data *profile)
{
	struct pc_pprof_output out;
	struct pc_locations locations = { .out = &out,
		                          .mappings = { .out = &out, .data = profile },
		                          .began_ns = pc_date_ns() - profile->elapsed_ns };

	int r = pc_pprof_open(&out, file);
	if (r < 0)
		return r;
	put_header(&out, profile, locations.began_ns);
	for (size_t i = 0; !out.is_out_of_memory && i < profile->n_stacks; i++)
		put_sample(&out, &locations, &profile->stacks[i]);
	pc_locations_put(&locations);
	r = pc_pprof_close(&out);
	pc_locations_clear(&locations);
	return r;
}

struct job {
	ucontext_t caller, own;
	FILE *file;
	const struct pc_profile_data *data;
	int result;
};

/* makecontext() can pass only integers. */
static _Thread_local struct job *current_job;

static void do_job(void)
{
	current_job->result = write_profile(current_job->file, current_job->data);
}

/* Not on a thread of its own, since the library starts none. */
static int write_on_large_stack(FILE *file, const struct pc_profile_data *data)
{
	size_t size = (size_t)4 * PC_LIBDW_STACK_SIZE;
	PC_AUTO(free) struct job *job = malloc(sizeof(*job));
	void *stack = job ? mmap(NULL, size, PROT_READ | PROT_WRITE,
	                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0)
	                  : MAP_FAILED;

	if (stack == MAP_FAILED)
		return -ENOMEM;
	mprotect(stack, (size_t)getpagesize(), PROT_NONE);
	*job = (struct job){ .file = file, .data = data };
	getcontext(&job->own);
	job->own.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	job->own.uc_link = &job->caller;
	makecontext(&job->own, do_job, 0);

	current_job = job;
	swapcontext(&job->caller, &job->own);
	munmap(stack, size);
	return job->result;
}

/* A program may end its profile from a thread or a fiber with little stack. */
int pc_pprof_write(FILE *file, const void *data)
{
	return pc_has_stack_for_libdw() ? write_profile(file, data)
	                                : write_on_large_stack(file, data);
}
