#include "daemon/sessions/loan.h"

#include <string.h>
#include <utlist.h>

#include "daemon/counting/attach.h"
#include "daemon/counting/fit.h"
#include "daemon/counting/link.h"
#include "daemon/sessions/departure.h"
#include "daemon/sessions/quota.h"
#include "proto/error.h"

static struct loan {
	struct charge charge;
	struct sentinel sentinel;
	struct departure *departure;
	struct loan *prev, *next;
} * loans;

static void loan_end(void *data)
{
	struct loan *loan = data;

	DL_DELETE(loans, loan);
	departure_free(loan->departure);
	sentinel_close(&loan->sentinel);
	charge_release(&loan->charge);
	free(loan);
}

PC_DEFINE_AUTO(struct loan *, loan_end)

void loans_end_all(void)
{
	for (struct loan *loan = loans, *next; loan; loan = next) {
		next = loan->next;
		loan_end(loan);
	}
}

/* A plan in the order of its descriptors. Those on the core's counters come last. */
struct packing {
	struct plan plan;
	size_t slots[PC_EVENTS_MAX];
	const struct client *client;
};

static bool fits_from(const struct packing *packing, size_t leader)
{
	const struct encoding *events = packing->plan.events + leader;
	size_t count = packing->plan.n_events - leader;

	return group_fits_beside_budget(events, count) &&
	       choice_try_group(packing->client, events, count, "") == 0;
}

/*
 * Each group costs its holder a read(), so groups are merged for as long as they fit. Those on
 * the core's counters stay apart from the rest, which then never have to wait for one.
 */
static void pack(const struct plan *plan, bool on_core, struct packing *packing)
{
	struct plan *packed = &packing->plan;
	size_t leader = packed->n_events;

	for (size_t first = 0, count; first < plan->n_events; first += count) {
		size_t start = packed->n_events;

		count = plan_group_size(plan, first);
		if ((encodings_on_core(plan->events + first, count) > 0) != on_core)
			continue;

		memcpy(packed->events + start, plan->events + first,
		       count * sizeof(struct encoding));
		packed->n_events += count;
		if (start > leader && !fits_from(packing, leader))
			leader = start;

		for (size_t i = start; i < packed->n_events; i++) {
			packing->slots[i] = first + i - start;
			packed->members |= (uint64_t)(i > leader) << i;
		}
	}
}

/* Without locked memory for a sentinel, the charge has to wait for the whole process. */
static int follow(struct loan *loan, const struct target_task *thread, int sentinel)
{
	loan->sentinel = sentinel_adopt(sentinel, false);
	loan->departure = departure_new(loan_end, loan);
	if (!loan->departure)
		return pc_fail_no_memory();
	if (loan->sentinel.ring)
		return departure_add_thread(loan->departure, &loan->sentinel);
	sentinel_close(&loan->sentinel);
	return departure_add_process(loan->departure, thread->process);
}

static int loan_new(uid_t uid, const struct plan *plan, struct loan **ret)
{
	struct footprint footprint = counters_footprint(1, plan, true);
	struct loan *loan = *ret = calloc(1, sizeof(*loan));

	if (!loan)
		return pc_fail_no_memory();
	loan->charge.account = account_of(uid);
	loan->charge.is_lent = true;
	loan->sentinel.fd = -1;
	DL_APPEND(loans, loan);

	int r = charge_set(&loan->charge, RESOURCE_DESCRIPTORS, footprint.descriptors);
	return r < 0 ? r : charge_set(&loan->charge, RESOURCE_MEMORY, footprint.memory);
}

/* Opens the packed events from first on, for one kind of core. The first part has the sentinel. */
static int lend_part(struct loan *loan, const struct packing *packing, const struct target *thread,
                     size_t core, size_t first, struct lent *lent, struct pc_fds *ret_fds)
{
	struct opener_request request = {
		.operation = OPEN_TASK,
		.flags = OPEN_TO_LEND | (core ? 0 : OPEN_SENTINEL),
		.client = *packing->client,
		.pid = thread->tasks->process,
		.tid = thread->tasks->tid,
		.n_events = (uint32_t)(packing->plan.n_events - first),
		.members = packing->plan.members >> first,
	};
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };

	if (ret_fds->count + request.n_events > PC_EVENTS_MAX)
		return pc_fail(-EINVAL,
		               "too many events for a CPU with several kinds of core; count fewer");
	for (size_t i = 0; i < request.n_events; i++) {
		const struct encoding *event = &packing->plan.events[first + i];

		lent[ret_fds->count + i] =
			(struct lent){ packing->slots[first + i], request.members >> i & 1,
			               encoding_is_on_core(event),
			               !core_encode(&cores[core], event, &request.events[i]) };
	}

	int r = link_call(&request, -1, target_name(thread).text, NULL, &fds);
	if (r == 0 && core == 0)
		r = follow(loan, thread->tasks, pc_move_fd(&fds.fd[0]));
	for (size_t i = core == 0; r == 0 && i < fds.count; i++)
		ret_fds->fd[ret_fds->count++] = pc_move_fd(&fds.fd[i]);
	return r;
}

int loan_make(const struct client *client, const struct target *thread, const struct plan *plan,
              struct lent ret_lent[PC_EVENTS_MAX], struct pc_fds *ret_fds)
{
	PC_AUTO(loan_end) struct loan *loan = NULL;
	PC_AUTO(free) char *cgroup = NULL;

	if (thread->tasks->process != client->pid)
		return pc_fail(-EACCES, "descriptors are lent only for the caller's own threads; "
		                        "start a session instead");
	int r = attach_check_room(plan, thread, &cgroup);
	if (r == 0)
		r = loan_new(client->uid, plan, &loan);
	if (r != 0)
		return r;

	struct packing packing = { .client = client };
	pack(plan, false, &packing);
	size_t first_on_core = packing.plan.n_events;
	pack(plan, true, &packing);

	r = lend_part(loan, &packing, thread, 0, 0, ret_lent, ret_fds);
	for (size_t core = 1; r == 0 && core < n_cores && first_on_core < plan->n_events; core++)
		r = lend_part(loan, &packing, thread, core, first_on_core, ret_lent, ret_fds);
	if (r != 0)
		return r;
	log_within(account_log_limit(loan->charge.account), LOG_INFO,
	           "uid %u, pid %d: lent %zu descriptors for its thread %d", client->uid,
	           client->pid, ret_fds->count, thread->tasks->tid);
	PC_MOVE(loan); /* its departure will end it */
	return 0;
}
