/* Pausing the watches, and telling of a pause in each page of them. */
#include <sys/param.h>

#include "daemon/counting/pause_state.h"
#include "daemon/server/handlers.h"
#include "daemon/server/watch_pauses.h"
#include "proto/error.h"

static Pcd__WatchPause *describe_pause(struct call *call)
{
	Pcd__WatchPause *out = call_message(call, &pcd__watch_pause__descriptor);
	size_t room = 1;

	for (const struct watch_pause *each = watch_pauses_first(); each; each = each->next)
		room++;
	out->jobs = call_alloc(call, room * sizeof(*out->jobs));

	for (const struct watch_pause *each = watch_pauses_first(); each; each = each->next) {
		uint64_t elapsed_ns = pc_now_ns() - each->asked_ns;

		if (!each->is_in_force)
			continue;
		out->elapsed_ns = MAX(out->elapsed_ns, elapsed_ns);
		if (call->peer->client.grants & GRANT_MONITOR)
			out->jobs[out->n_jobs++] = call_text(call, each->job);
	}
	return out;
}

int handle_watches_with_pause(struct call *call, const Pcd__WatchRequest *request)
{
	int r = handle_watches(call, request);

	if (r == 0 && pause_is_on())
		call->reply.watches->pause = describe_pause(call);
	return r;
}

int handle_pause_watches(struct call *call, const Pcd__PauseWatchesRequest *request)
{
	Pcd__WatchRequest listing = PCD__WATCH_REQUEST__INIT;
	struct job job = { 0 };

	if (call->peer->client.uid != 0)
		return pc_fail(-EACCES, "only root may pause or resume the watches; ask the "
		                        "administrator how a job can have the counters to itself");

	/* A caller that names no job, and is in none, means none. */
	int r = job_resolve(&call->peer->client, request->job, &job);
	if (r < 0 && r != -ESRCH)
		return r;

	if (request->resume)
		watch_pauses_remove(job.id);
	else if ((r = watch_pauses_add(job.id)) < 0)
		return r;

	listing.scope = PCD__WATCH_REQUEST__SCOPE__NOTHING;
	r = handle_watches_with_pause(call, &listing);
	if (r == 0)
		call->reply.watches->job = call_text(call, job.id);
	return r;
}
