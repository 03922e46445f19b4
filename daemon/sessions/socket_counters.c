#include "daemon/sessions/socket_counters.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "daemon/counting/attach.h"
#include "daemon/counting/paced_groups.h"
#include "daemon/events/topology.h"
#include "daemon/loop.h"
#include "daemon/sessions/evlist_parse.h"
#include "proto/error.h"

enum {
	REVIEW_MS = 1000,
	END_SLACK_MS = 10,         /* a job and its session end at about the same moment */
	UNREAD_SECONDS_MAX = 3600, /* far less than it takes energy to wrap */
};

/* Those that have begun, and are open. Nothing tells when a job comes, so a timer looks. */
static struct socket_counters *running;
static struct event *review_timer;

static bool is_paced(const struct socket_counters *sockets)
{
	return sockets->kind == SOCKET_ENERGY && !sockets->is_of_monitor;
}

/* A monitor's may have any event, and are not paced, so no lesser grant can keep them open. */
static int check_right(const struct socket_counters *sockets)
{
	if (sockets->is_of_monitor && !(sockets->client->grants & GRANT_MONITOR))
		return pc_fail(-EACCES, "you are no longer a monitor; start another session");
	return socket_check_right(sockets->client, sockets->kind, &sockets->claim);
}

/* One that is offline may have no known socket. It is kept, so that the values are partial. */
static bool is_claimed(const struct socket_counters *sockets, int cpu)
{
	return topology_socket_of(cpu) < 0 ||
	       pc_cpuset_has(&sockets->claim.sockets, topology_socket_of(cpu));
}

/* The CPUs on which the claimed sockets' PMUs are read. */
static int make_target(struct socket_counters *sockets)
{
	const struct open_list *open_list = &sockets->evlist->open_list;
	struct pc_cpuset readers = { 0 };

	if (!(sockets->target = target_alloc(TARGET_CPUS)))
		return pc_fail_no_memory();
	sockets->target->cgroup_id = is_paced(sockets) ? PACED_POOL : 0;
	for (size_t i = 0; i < open_list->n_events; i++)
		for (int cpu = -1; open_list->only_on[i] &&
		                   (cpu = pc_cpuset_next(open_list->only_on[i], cpu)) >= 0;)
			if (is_claimed(sockets, cpu))
				pc_cpuset_add(&readers, cpu);
	return target_set_cpus(sockets->target, &readers);
}

int socket_counters_new(const struct client *client, const struct target *target,
                        const struct evlist *evlist, enum socket_kind kind,
                        struct socket_counters **ret)
{
	char list[PC_EVENTS_MAX * sizeof(((struct listed_event *)0)->spelling)], *end = list;

	for (size_t i = 0; i < evlist->count; i++)
		if (evsel_is_on_socket(&evlist->events[i], kind))
			end = stpcpy(stpcpy(end, end == list ? "" : ","),
			             evlist->events[i].spelling);
	if (end == list)
		return 0;

	struct socket_counters *sockets = *ret = calloc(1, sizeof(*sockets));
	PC_AUTO(target_free) struct target *machine = NULL;
	if (!sockets)
		return pc_fail_no_memory();
	sockets->kind = kind;
	sockets->client = client;
	sockets->granted = socket_client(client, kind);
	sockets->is_of_monitor = client->grants & GRANT_MONITOR;

	int r = socket_claim_of(target, &sockets->claim);
	if (r != 0 || (r = target_new_cpus(NULL, &machine)) != 0 ||
	    (r = evlist_parse(&sockets->granted, machine, (struct evlist_request){ .events = list },
	                      &sockets->evlist)) != 0)
		return r;
	sockets->totals = closed_totals_new(&sockets->evlist->open_list);
	sockets->baseline = closed_totals_new(&sockets->evlist->open_list);
	return sockets->totals && sockets->baseline ? 0 : pc_fail_no_memory();
}

int socket_counters_open(struct socket_counters *sockets,
                         int (*reserve)(void *payer, struct footprint counters), void *payer)
{
	int r = make_target(sockets);

	if (r == 0)
		r = attach((struct attach_args){ .client = &sockets->granted,
		                                 .target = sockets->target,
		                                 .open_list = &sockets->evlist->open_list,
		                                 .reserve = reserve,
		                                 .payer = payer },
		           &sockets->counters);
	return r == 0 && is_paced(sockets) ? paced_groups_adopt(sockets->counters) : r;
}

static bool is_same_claim(const struct socket_counters *a, const struct socket_counters *b)
{
	return a->client->uid == b->client->uid && a->kind == b->kind &&
	       strcmp(a->claim.job_path, b->claim.job_path) == 0 &&
	       memcmp(&a->claim.sockets, &b->claim.sockets, sizeof(a->claim.sockets)) == 0;
}

/* A job has a session for each rank, and a machine has few jobs with whole sockets. */
static void on_review(int fd, short what, void *data)
{
	const struct socket_counters *sound[16];
	size_t n_sound = 0;

	(void)fd, (void)what, (void)data;
	for (struct socket_counters *sockets = running, *next; sockets; sockets = next) {
		size_t i = 0;

		next = sockets->next;
		if (!sockets->has_ended &&
		    pc_now_ns() - sockets->counted_until_ns > UNREAD_SECONDS_MAX * PC_NS_PER_S) {
			socket_counters_update(sockets);
			continue;
		}
		while (i < n_sound && !is_same_claim(sound[i], sockets))
			i++;
		if (i < n_sound || !socket_right_is_exclusive(sockets->client, sockets->kind))
			continue;
		if (check_right(sockets) < 0)
			socket_counters_update(sockets);
		else if (n_sound < PC_LENGTH(sound))
			sound[n_sound++] = sockets;
	}
}

/* The first rank of a job would count the time for which it waits for the others. */
static bool has_user_just_begun(const struct socket_counters *sockets)
{
	for (const struct socket_counters *other = running; other; other = other->next)
		if (is_paced(other) && !other->has_ended &&
		    other->client->uid == sockets->client->uid &&
		    pc_now_ns() - other->clean_start_ns < PACED_PERIOD_NS)
			return true;
	return false;
}

int socket_counters_begin(struct socket_counters *sockets)
{
	int r = check_right(sockets);
	if (r < 0)
		return r;

	if (is_paced(sockets)) {
		uint64_t wait_ns = paced_groups_read();

		sockets->clean_start_ns =
			wait_ns && has_user_just_begun(sockets) ? 0 : pc_now_ns() + wait_ns;
	}
	if (!review_timer && (review_timer = event_new(loop, -1, EV_PERSIST, on_review, NULL)))
		event_add(review_timer, &(struct timeval){ .tv_sec = REVIEW_MS / 1000 });
	if (!review_timer || !(sockets->latest = counters_snapshot(sockets->counters)))
		return pc_fail_no_memory();
	sockets->counted_until_ns = sockets->latest->time_ns;
	counters_forget_history(sockets->counters);
	DL_APPEND(running, sockets);
	return 0;
}

void socket_counters_close(struct socket_counters *sockets)
{
	if (!sockets)
		return;
	if (sockets->latest)
		DL_DELETE(running, sockets);
	if (!running)
		loop_forget(PC_MOVE(review_timer));
	free(PC_MOVE(sockets->latest));

	/* Freeing may yield, and the counters point to their target until it is over. */
	PC_AUTO(target_free) struct target *target = PC_MOVE(sockets->target);
	counters_free(PC_MOVE(sockets->counters));
	paced_groups_note_release();
}

void socket_counters_free(struct socket_counters *sockets)
{
	if (!sockets)
		return;
	socket_counters_close(sockets);
	closed_totals_free(sockets->totals);
	closed_totals_free(sockets->baseline);
	evlist_free(sockets->evlist);
	free(sockets);
}

struct footprint socket_counters_footprint(const struct socket_counters *sockets)
{
	struct footprint footprint = { 0 };

	if (sockets && sockets->counters)
		footprint = counters_footprint(sockets->counters->n_contexts,
		                               &sockets->evlist->open_list, GROUP_ON_CPU);
	if (sockets)
		footprint.memory += sizeof(*sockets) + evlist_size(sockets->evlist) +
		                    2 * sockets->evlist->open_list.n_events * sizeof(struct accum);
	return footprint;
}

static int add_latest(struct socket_counters *sockets)
{
	if (is_paced(sockets))
		paced_groups_read();

	struct snapshot *now = counters_snapshot(sockets->counters);
	if (!now) {
		closed_totals_mark_partial(
			sockets->totals, "pcd ran out of memory, and stopped counting the socket");
		return -ENOMEM;
	}
	closed_totals_add(sockets->totals, sockets->evlist,
	                  &(struct interval){ .counters = sockets->counters,
	                                      .from = sockets->latest,
	                                      .to = now,
	                                      .n_contexts = sockets->counters->n_contexts });
	free(sockets->latest);
	sockets->latest = now;
	sockets->counted_until_ns = now->time_ns;
	return 0;
}

void socket_counters_update(struct socket_counters *sockets)
{
	if (sockets && sockets->latest &&
	    ((!sockets->has_ended && add_latest(sockets) < 0) || check_right(sockets) < 0))
		socket_counters_close(sockets);
}

void socket_counters_end(struct socket_counters *sockets)
{
	if (!sockets)
		return;
	sockets->has_ended = false;
	socket_counters_update(sockets);
	sockets->has_ended = true;
}

static bool are_events_covered(const struct socket_counters *sockets)
{
	struct listed_events listing;

	if (listed_events_parse(sockets->evlist->list, &listing) < 0)
		return false;
	for (size_t i = 0; i < listing.count; i++)
		if (!socket_grant_covers(sockets->client, &listing.events[i]))
			return false;
	return true;
}

void socket_counters_review(struct socket_counters *sockets)
{
	if (!sockets || !sockets->latest ||
	    (check_right(sockets) == 0 && are_events_covered(sockets)))
		return;
	if (!sockets->has_ended)
		add_latest(sockets);
	socket_counters_close(sockets);
}

static size_t size_of_accums(const struct socket_counters *sockets)
{
	return sockets->evlist->open_list.n_events * sizeof(struct accum);
}

void socket_counters_reset(struct socket_counters *sockets)
{
	if (!sockets)
		return;
	memcpy(sockets->baseline->accums, sockets->totals->accums, size_of_accums(sockets));
	if (sockets->counters)
		free(PC_MOVE(sockets->totals->partial_reason));
}

struct closed_totals *socket_counters_mark(const struct socket_counters *sockets)
{
	struct closed_totals *mark = closed_totals_new(&sockets->evlist->open_list);

	if (mark)
		memcpy(mark->accums, sockets->totals->accums, size_of_accums(sockets));
	return mark;
}

/* The rounds seldom fall just at a reading's two ends, unless nobody else has asked for one. */
static struct value fit_to_rounds(const struct socket_counters *sockets, const struct evsel *event,
                                  struct value value, uint64_t elapsed_ns)
{
	const double slack = 0.005;
	unsigned n_readers = 0;

	for (int cpu = -1;
	     event->resolved.only_on && (cpu = pc_cpuset_next(event->resolved.only_on, cpu)) >= 0;)
		n_readers += is_claimed(sockets, cpu);
	double share = (double)value.raw.enabled_ns / MAX(n_readers, 1) / (double)elapsed_ns;

	if (elapsed_ns < PACED_PERIOD_NS || !value.raw.enabled_ns)
		value = value_not_counted(
			value.reason && value.status == VALUE_PARTIAL
				? value.reason
				: "energy is read for you at most once a second; count "
				  "for longer than that");
	else if (value.status == VALUE_EXACT && fabs(share - 1) > slack)
		value = (struct value){
			.status = VALUE_ESTIMATED,
			.count = (__uint128_t)((double)value.count / share),
			.coverage = MIN(share, 1),
			.raw = value.raw,
			.reason = "energy is read for users at most once a second, so "
				  "this is scaled from the nearest readings"
		};
	return value;
}

struct value socket_counters_value(const struct socket_counters *sockets, size_t row,
                                   const struct closed_totals *mark, uint64_t elapsed_ns,
                                   uint64_t end_ns)
{
	const struct evlist *evlist = sockets->evlist;
	const struct closed_totals *from = mark ? mark : sockets->baseline;
	PC_AUTO(free) struct closed_totals *since = closed_totals_new(&evlist->open_list);

	if (!since || row >= evlist->count)
		return value_not_counted("pcd could not work it out; read it again");
	*since =
		(struct closed_totals){ sockets->totals->partial_reason, sockets->totals->present };
	if (!since->partial_reason && !sockets->latest &&
	    end_ns > sockets->counted_until_ns + END_SLACK_MS * PC_NS_PER_MS)
		since->partial_reason =
			"pcd stopped counting the socket when you lost the right to it, as when "
			"your job ended or another job came to share it";
	for (size_t i = 0; i < evlist->open_list.n_events; i++)
		accum_add(&since->accums[i], &from->accums[i], &sockets->totals->accums[i]);

	struct value value = value_of(&evlist->events[row], &(struct interval){ .carried = since });
	return is_paced(sockets) ? fit_to_rounds(sockets, &evlist->events[row], value, elapsed_ns)
	                         : value;
}
