#include "daemon/counting/known_trials.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/events/pmu.h"

/* Each is of one event. When there is no room, the oldest goes. */
static struct known_trial {
	struct encoding event;
	uint32_t grants;
	struct opener_reply reply;
} known[64];

static size_t n_learnt;

/* One on a CPU also depends on whether that is online. */
static bool is_trial_on_opener(const struct opener_request *request)
{
	return request->operation == OPEN_TRIAL && request->cpu == -1 && request->n_events;
}

static const struct known_trial *find(const struct encoding *event, uint32_t grants)
{
	for (size_t i = 0; i < MIN(n_learnt, PC_LENGTH(known)); i++)
		if (known[i].grants == grants &&
		    memcmp(&known[i].event, event, sizeof(*event)) == 0)
			return &known[i];
	return NULL;
}

/* Software events need no counter, so those that open alone also open as a group. */
bool known_trials_find(const struct opener_request *request, struct opener_reply *ret)
{
	const struct known_trial *trial = NULL;

	for (size_t i = 0; is_trial_on_opener(request) && i < request->n_events; i++) {
		trial = find(&request->events[i], request->client.grants);
		/* A refusal was for lack of a PMU, whose driver may have been loaded since. */
		if (!trial || (trial->reply.error && (request->n_events > 1 || pmus_count_cores())))
			return false;
	}
	if (trial)
		*ret = trial->reply;
	return trial;
}

static bool is_lasting(const struct encoding *event, const struct opener_reply *reply)
{
	if (event->type == PERF_TYPE_SOFTWARE)
		return !reply->error;
	return event->type == PERF_TYPE_HARDWARE && reply->error == -ENOENT && !pmus_count_cores();
}

void known_trials_learn(const struct opener_request *request, const struct opener_reply *reply)
{
	/* The kernel may have become stricter, as perf_event_paranoid can make it. */
	if (!reply->refusal && (reply->error == -EACCES || reply->error == -EPERM))
		n_learnt = 0;
	else if (is_trial_on_opener(request) && request->n_events == 1 &&
	         is_lasting(request->events, reply))
		known[n_learnt++ % PC_LENGTH(known)] =
			(struct known_trial){ *request->events, request->client.grants, *reply };
}
