#include "libclient/requests/read.h"

#include "libclient/requests/wire.h"
#include "libclient/results/metric.h"
#include "libclient/sessions/reading.h"
#include "libclient/support/host_process.h"
#include "proto/error.h"

static int call_read(struct pc_channel *channel, uint64_t id, struct pc_read how, bool is_bare,
                     Pcd__Reply **ret)
{
	Pcd__Selector selector = PCD__SELECTOR__INIT;
	Pcd__ReadRequest read = PCD__READ_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	selector.id = id;
	read.session = &selector;
	read.then = (Pcd__ReadRequest__Then)how.then;
	read.breakdown = (Pcd__ReadRequest__Breakdown)how.breakdown;
	read.interval = how.is_interval;
	read.bare = is_bare;
	request.kind_case = PCD__REQUEST__KIND_READ;
	request.read = &read;
	int r = pc_channel_call(channel, &request, PCD__REPLY__KIND_READING, ret, NULL);
	if (r == 0 && !is_bare && !(*ret)->reading->session)
		return pc_fail(-EPROTO, "the reading from pcd names no session");
	return r;
}

/* After a restart, the daemon does not know where an interval began, and sends the totals. */
static struct pc_counts decode_counts(struct pc_arena *arena, Pcd__Count *const *wire, size_t size,
                                      bool is_lost)
{
	struct pc_counts counts = pc_counts_from_wire(arena, wire, size);

	for (size_t i = 0; is_lost && i < counts.size; i++) {
		counts.items[i].value = PC_NO_AMOUNT;
		counts.items[i].accuracy.status = PC_NOT_COUNTED;
		counts.items[i].accuracy.reason =
			"pcd restarted in this interval; the session's totals have it";
	}
	return counts;
}

static void decode_values(struct pc_result *result, const Pcd__Reading *reading, bool is_lost)
{
	struct pc_arena *arena = result->arena;
	Pcd__Share *const *shares = reading->n_cpus ? reading->cpus : reading->threads;

	result->counts = decode_counts(arena, reading->counts, reading->n_counts, is_lost);
	for (size_t i = 0; i < (reading->n_cpus ? reading->n_cpus : reading->n_threads); i++) {
		struct pc_share *share = PC_NEW(arena, struct pc_share);

		if (!share)
			return;
		share->id = shares[i]->id;
		share->pid = shares[i]->pid;
		share->name = *shares[i]->name ? pc_arena_text(arena, shares[i]->name) : NULL;
		share->counts =
			decode_counts(arena, shares[i]->counts, shares[i]->n_counts, is_lost);
		PC_APPEND(arena, result->shares, share);
		result->breakdown = reading->n_cpus ? PC_PER_CPU : PC_PER_THREAD;
	}

	if (reading->session->role != PCD__START_REQUEST__ROLE__REGIONS)
		result->formulas = pc_formulas_from_wire(arena, reading->session->metrics,
		                                         reading->session->n_metrics);
	pc_result_set_metrics(result);
}

int pc_request_result(struct pc_channel *channel, uint64_t id, struct pc_read read,
                      struct pc_arena *arena, struct pc_result **ret)
{
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

	int r = call_read(channel, id, read, false, &reply);
	if (r != 0)
		return r;

	const Pcd__Session *session = reply->reading->session;
	struct pc_result *result = pc_result_new_here(arena);
	if (!result)
		return pc_fail_no_memory();
	/* Nobody says how long ago a target went, so when its counting began is then unknown. */
	result->elapsed_ns = (int64_t)session->elapsed_ns;
	if (!session->ended)
		pc_result_set_elapsed(result, session->elapsed_ns);
	result->session = session->id;
	result->name = pc_arena_text(arena, session->name);
	result->target = pc_target_from_wire(arena, session->target);
	result->has_ended = session->ended;
	result->notes = pc_notes_from_wire(arena, session);
	if (reply->reading->n_threads && !reply->reading->marks_later_threads &&
	    result->target.kind == PC_TARGET_PROCESS)
		PC_APPEND(arena, result->notes,
		          "this pcd adds later threads and children to the row of the thread that "
		          "started them; upgrade it");
	decode_values(result, reply->reading, read.follows_interval && !reply->reading->continues);

	if (read.ret_has_no_tables)
		*read.ret_has_no_tables = reply->reading->has_no_tables;
	r = pc_arena_check(arena);
	if (r == 0)
		*ret = result;
	return r;
}

int pc_request_reading(struct pc_channel *channel, uint64_t id, enum pc_after_read then,
                       struct pc_reading **ret)
{
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

	int r = call_read(channel, id, (struct pc_read){ .then = then }, false, &reply);
	if (r != 0 || !ret)
		return r;

	PC_AUTO(pc_reading_free)
	struct pc_reading *reading = pc_reading_new(reply->reading->n_counts);
	if (!reading)
		return pc_fail_no_memory();
	reading->elapsed_ns = reply->reading->session->elapsed_ns;
	for (size_t i = 0; i < reading->size; i++)
		reading->values[i] = pc_value_from_wire(&reading->texts, reply->reading->counts[i]);

	const Pcd__Session *session = reply->reading->session;
	r = pc_reading_set_formulas(reading,
	                            pc_formulas_from_wire(&reading->texts, session->metrics,
	                                                  reading->size ? session->n_metrics : 0));
	if (r == 0)
		*ret = PC_MOVE(reading);
	return r;
}

int pc_request_stop(struct pc_channel *channel, uint64_t id)
{
	return pc_request_reading(channel, id, PC_THEN_STOP, NULL);
}

int pc_request_raw_counts(struct pc_channel *channel, uint64_t id, size_t n_events,
                          struct pc_counter_reading *ret, struct pc_daemon_estimate *estimates,
                          const char **partial_reason)
{
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

	int r = call_read(channel, id, (struct pc_read){ 0 }, true, &reply);
	if (r != 0)
		return r;
	if (reply->reading->n_samples != 3 * n_events)
		return pc_fail(-EPROTO, "the reply from pcd makes no sense");

	const int64_t *numbers = (const int64_t *)reply->reading->samples;
	for (size_t i = 0; i < n_events; i++, numbers += 3)
		ret[i] = (struct pc_counter_reading){ numbers[0], numbers[1],
			                              numbers[1] - numbers[2] };

	/* An earlier daemon sends none of this. */
	for (size_t i = 0; estimates && reply->reading->n_estimates == 3 * n_events && i < n_events;
	     i++) {
		const double *given = reply->reading->estimates + 3 * i;

		estimates[i] = (struct pc_daemon_estimate){ given[0], given[1], given[2] };
	}
	if (*reply->reading->gap && !*partial_reason)
		*partial_reason = pc_intern(reply->reading->gap);
	return 0;
}
