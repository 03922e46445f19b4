#include "cli/read_session.h"

#include <string.h>

#include "libclient/regions/reader.h"
#include "proto/error.h"

static void mark_lost(Pcd__Count **counts, size_t n_counts)
{
	for (size_t i = 0; i < n_counts; i++) {
		char *reason =
			strdup("pcd restarted in this interval; the session's totals have it");

		counts[i]->status = PCD__COUNT__STATUS__NOT_COUNTED;
		if (reason && counts[i]->reason != protobuf_c_empty_string)
			free(counts[i]->reason);
		if (reason)
			counts[i]->reason = reason;
	}
}

/* The new daemon does not know where the interval began, and has sent the totals instead. */
static void mark_interval_lost(Pcd__Reading *reading)
{
	mark_lost(reading->counts, reading->n_counts);
	for (size_t i = 0; i < reading->n_threads; i++)
		mark_lost(reading->threads[i]->counts, reading->threads[i]->n_counts);
	for (size_t i = 0; i < reading->n_cpus; i++)
		mark_lost(reading->cpus[i]->counts, reading->cpus[i]->n_counts);
}

int results_fetch(struct pc_session *session, const struct options *options,
                  Pcd__ReadRequest__Then then, json_t **ret)
{
	PC_AUTO(pc_reading_free) struct pc_reading *reading = NULL;
	Pcd__ReadRequest read = pc_read_then(then);

	read.breakdown = options->breakdown;
	read.interval = options->interval_ms != 0;
	int r = pc_session_request(session, read, &reading);
	if (r < 0)
		return r;
	if (read.interval && session->has_interval && !reading->reply->reading->continues)
		mark_interval_lost(reading->reply->reading);
	session->has_interval = read.interval;

	json_auto_t *document = pc_document_new(reading->reply->reading);
	if (!document)
		return pc_fail_no_memory();
	r = pc_document_fetch_regions(document, &session->channel, pc_session_id(session));
	if (r == 0)
		*ret = PC_MOVE(document);
	return r;
}

/* A session is stopped only once its values are safely written. */
int results_print_once(const struct options *options, Pcd__ReadRequest__Then then)
{
	struct output output = { .stream = stdout,
		                 .format = options->format,
		                 .per_thread = options->breakdown != 0 };
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;
	json_auto_t *document = NULL;
	bool stops = then == PCD__READ_REQUEST__THEN__STOP;

	int r = pc_session_find(options->operands[0], &session);
	if (r == 0)
		r = results_fetch(session, options,
		                  stops ? PCD__READ_REQUEST__THEN__CONTINUE : then, &document);
	if (r == 0)
		r = output_document(&output, document);
	return r == 0 && stops ? pc_session_stop(session, NULL) : r;
}

struct ticker ticker_start(uint64_t period_ms)
{
	return (struct ticker){ pc_now_ns(), period_ms * PC_NS_PER_MS };
}

struct timespec ticker_until_next(const struct ticker *ticker)
{
	uint64_t left = ticker->period_ns - (pc_now_ns() - ticker->start_ns) % ticker->period_ns;

	return (struct timespec){ (time_t)(left / PC_NS_PER_S), (long)(left % PC_NS_PER_S) };
}

void ticker_stamp(const struct ticker *ticker, json_t *document)
{
	json_object_set_new(document, "time_ns",
	                    json_integer((json_int_t)(pc_now_ns() - ticker->start_ns)));
}
