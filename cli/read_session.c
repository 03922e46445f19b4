#include "cli/read_session.h"

#include <inttypes.h>

#include "cli/process_origin.h"

int read_session(struct pc_session *session, const struct options *options, enum pc_after_read then,
                 struct pc_taken_tables *taken, struct pc_arena *arena, struct pc_result **ret)
{
	struct pc_read read = { then, options->breakdown, options->interval_ms != 0,
		                session->has_interval, &session->has_no_tables };

	int r = pc_request_result(&session->channel, pc_session_id(session), read, arena, ret);
	if (r != 0)
		return r;
	session->has_interval = read.is_interval;
	return session->has_no_tables ? 0 : pc_request_regions(&session->channel, taken, *ret);
}

/* Once the target has gone, its pid may be another's. */
void read_session_add_origin(struct pc_result *result)
{
	struct rank_finder finder = { 0 };

	if (result->has_ended)
		return;
	if (result->target.pids.size == 1) {
		struct process_origin origin = process_origin_of(result->target.pids.items[0]);

		process_origin_apply(&origin, result);
	}
	if (result->breakdown == PC_PER_THREAD) {
		rank_finder_look(&finder, result->target.pids.items, result->target.pids.size);
		rank_finder_apply(&finder, result);
		pc_arena_clear(&finder.arena);
	}
}

/* A session is stopped only once its values are safely written. */
int read_session_and_print(const char *id_or_name, const struct options *options,
                           enum pc_after_read then, struct output *output)
{
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_result *result = NULL;
	bool stops = then == PC_THEN_STOP;

	int r = pc_session_find(id_or_name, &session);
	if (r == 0)
		r = read_session(session, options, stops ? PC_THEN_CONTINUE : then, NULL, &arena,
		                 &result);
	if (r != 0)
		return r;
	read_session_add_origin(result);
	r = output_result(output, result);
	return r == 0 && stops ? pc_session_stop(session, NULL) : r;
}

int list_sessions(struct pc_channel *channel, struct pc_arena *arena, struct pc_session_infos *ret)
{
	uint64_t n_evicted = 0;

	int r = pc_request_list(channel, arena, ret, &n_evicted);
	if (n_evicted)
		say("since it started, pcd has dropped %" PRIu64
		    " session%s that had ended, to keep you within your quotas",
		    n_evicted, pc_plural(n_evicted));
	return r;
}

struct ticker ticker_start(uint64_t period_ms)
{
	return (struct ticker){ pc_now_ns(), period_ms * PC_NS_PER_MS };
}

struct timespec ticker_until_next(const struct ticker *ticker)
{
	uint64_t left = ticker->period_ns - (pc_now_ns() - ticker->start_ns) % ticker->period_ns;

	return pc_ns_timespec(left);
}

void ticker_stamp(const struct ticker *ticker, struct pc_result *result)
{
	result->time_ns = (int64_t)(pc_now_ns() - ticker->start_ns);
}
