#include "libclient/profile/writer/comments.h"

#include <inttypes.h>

#include "libclient/profile/writer/pprof_writer.h"
#include "proto/bounds.h"

enum {
	NOTEWORTHY_PERCENT = 1, /* of the samples; a few are cut short in most programs */
	/* Even a program with frame pointers spends some time in libraries without them. */
	ALONE_PERCENT = 25,
	FEW_SAMPLES = 10,
};

static struct phrase cause_of_cut(const struct pc_profile_data *data, enum pc_cut cut)
{
	switch (cut) {
	case PC_CUT_COPY_SIZE:
		return phrase(
			"they are larger than the %u bytes that were copied; %s", data->stack_size,
			data->stack_size < PC_STACK_SIZE_MAX
				? "record with --call-graph dwarf,61440"
				: "build with frame pointers, and record with --call-graph fp");
	case PC_CUT_DEPTH:
		return phrase("they have more frames than a profile keeps");
	case PC_CUT_NO_RULE:
		return phrase(
			"some code has no true unwind tables and no frame pointer, or is 32-bit; "
			"give Java -XX:+PreserveFramePointer, or else try --call-graph fp");
	case PC_CUT_BACKLOG:
		return phrase("the recorder fell behind, or your quota of memory was full; take "
		              "fewer samples, or record with --call-graph fp");
	default:
		return phrase("the distinct stacks outgrew their memory; lower the rate with -F");
	}
}

static bool is_noteworthy(uint64_t samples, uint64_t total)
{
	return samples > 1 && 100 * samples >= NOTEWORTHY_PERCENT * total;
}

static void comment_on_callers(const struct pc_profile_data *data, pc_comment_taker *take,
                               void *taker)
{
	uint64_t samples[PC_CUT_KINDS] = { 0 }, total = 0, doubtful = 0, alone = 0;

	for (size_t i = 0; i < data->n_stacks; i++) {
		const struct pc_stack *stack = &data->stacks[i];

		samples[stack->cut] += stack->samples;
		doubtful += stack->may_skip_callers ? stack->samples : 0;
		alone += stack->n_frames == 1 ? stack->samples : 0;
		total += stack->samples;
	}
	take(taker, phrase(PC_COMMENT_CUT "%" PRIu64, total - samples[PC_CUT_NOT]));
	for (enum pc_cut cut = PC_CUT_NOT + 1; cut < PC_CUT_KINDS; cut++)
		if (is_noteworthy(samples[cut], total))
			take(taker, phrase("%.0f%% of the stacks were cut short, as %s",
			                   100 * (double)samples[cut] / (double)total,
			                   cause_of_cut(data, cut).text));
	if (is_noteworthy(doubtful, total))
		take(taker, phrase("%.0f%% of the stacks have code without unwind tables; if it "
		                   "keeps no frame pointer, some of its callers are missing",
		                   100 * (double)doubtful / (double)total));
	if (!data->stack_size && alone >= FEW_SAMPLES && 100 * alone >= ALONE_PERCENT * total)
		take(taker, phrase("%.0f%% of the samples have no caller, as their code keeps no "
		                   "frame pointers; 'pcctl record' finds callers without them",
		                   100 * (double)alone / (double)total));
}

static void comment_on_losses(const struct pc_profile_data *data, pc_comment_taker *take,
                              void *taker)
{
	double elapsed_s = (double)data->elapsed_ns / PC_NS_PER_S;

	take(taker, phrase(PC_COMMENT_LOST "%" PRIu64, data->lost + data->dropped));
	take(taker, phrase(PC_COMMENT_THROTTLED "%" PRIu64, data->throttled));
	if (data->lost)
		take(taker, phrase("pcd fell behind, so shares may be off; %s%s",
		                   data->period ? "give -c a larger period" : "lower the rate",
		                   data->stack_size ? phrase(", or copy less of the stack, as with "
		                                             "--call-graph dwarf,%u",
		                                             data->stack_size / 2)
		                                              .text
		                                    : ""));
	if (data->may_hide_losses)
		take(taker, phrase("a buffer was full at the end, so more may have been lost than "
		                   "is counted"));
	if (data->dropped)
		take(taker, phrase("the profile outgrew your quota of memory, so its newest stacks "
		                   "were lost"));
	if (data->missed_percent)
		take(taker, phrase("%u%% of the running time was not sampled, as the event had no "
		                   "counter; "
		                   "count fewer events beside it, or record with -e cpu-clock",
		                   data->missed_percent));
	if (data->hidden)
		take(taker, phrase("a setuid or unreadable program ran, and was not sampled"));
	if (data->may_miss_threads)
		take(taker, phrase("threads or children were born as sampling began, so some of "
		                   "their work may be missing"));
	if (data->was_revoked)
		take(taker,
		     phrase("sampling ended after %.3f s, when the site turned it off", elapsed_s));
	if (data->was_too_fast)
		take(taker, phrase("sampling ended after %.3f s, when it took over %u samples a "
		                   "second; give -c a larger period",
		                   elapsed_s, data->rate));
	if (data->was_cut_short)
		take(taker, phrase("sampling ended after %.3f s, when the threads outgrew your "
		                   "quota of memory; ask about 'memory' under [limits] in pcd.conf",
		                   elapsed_s));
}

static void comment_on_origin(const struct pc_profile_origin *origin, pc_comment_taker *take,
                              void *taker)
{
	if (!origin->host)
		return;
	take(taker, phrase(PC_COMMENT_HOST "%s", origin->host));
	if (*origin->job)
		take(taker, phrase(PC_COMMENT_JOB "%s", origin->job));
	if (origin->rank >= 0)
		take(taker, phrase(PC_COMMENT_RANK "%d", origin->rank));
	if (origin->note)
		take(taker, phrase("%s", origin->note));
}

void pc_profile_comments(const struct pc_profile_data *data, pc_comment_taker *take, void *taker)
{
	take(taker, data->period ? phrase(PC_COMMENT_PERIOD "%" PRIu64, data->period)
	                         : phrase(PC_COMMENT_RATE "%u", data->rate));
	if (data->stack_size)
		take(taker, phrase(PC_COMMENT_STACK_SIZE "%u", data->stack_size));
	comment_on_losses(data, take, taker);
	comment_on_callers(data, take, taker);
	comment_on_origin(&data->origin, take, taker);
}
