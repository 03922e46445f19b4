#include "daemon/sessions/loan.h"

#include <string.h>
#include <utlist.h>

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

static bool has_core_event(const struct encoding *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (type_is_on_core(events[i].type))
			return true;
	return false;
}

/*
 * Each group costs its holder a read(), so groups are merged for as long as they fit. Those on
 * the core's counters stay apart from the rest, which then never have to wait for one.
 */
static void pack(const struct plan *plan, bool on_core, struct opener_request *request,
                 struct loan_terms *terms)
{
	size_t leader = request->n_events;

	for (size_t first = 0, count; first < plan->n_events; first += count) {
		size_t start = request->n_events;

		count = plan_group_size(plan, first);
		if (has_core_event(plan->events + first, count) != on_core)
			continue;

		memcpy(request->events + start, plan->events + first,
		       count * sizeof(struct encoding));
		request->n_events += (uint32_t)count;
		if (start > leader && choice_try_group(&request->client, request->events + leader,
		                                       request->n_events - leader, "") < 0)
			leader = start;

		for (size_t i = start; i < request->n_events; i++) {
			terms->descriptor_of_slot[first + i - start] = (int)i;
			terms->members |= (uint64_t)(i > leader) << i;
			terms->on_core |= (uint64_t)type_is_on_core(request->events[i].type) << i;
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

static int loan_new(uid_t uid, size_t n_events, struct loan **ret)
{
	struct footprint footprint = counters_footprint(1, n_events, true);
	struct loan *loan = *ret = calloc(1, sizeof(*loan));

	if (!loan)
		return pc_fail_no_memory();
	loan->charge.account = account_of(uid);
	loan->sentinel.fd = -1;
	DL_APPEND(loans, loan);

	int r = charge_set(&loan->charge, RESOURCE_DESCRIPTORS, footprint.descriptors);
	return r < 0 ? r : charge_set(&loan->charge, RESOURCE_MEMORY, footprint.memory);
}

int loan_make(const struct client *client, const struct target *thread, const struct plan *plan,
              struct loan_terms *ret_terms, struct pc_fds *ret_fds)
{
	struct opener_request request = {
		.operation = OPEN_TASK,
		.flags = OPEN_TO_LEND | OPEN_SENTINEL,
		.client = *client,
		.pid = thread->tasks->process,
		.tid = thread->tasks->tid,
	};
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };
	PC_AUTO(loan_end) struct loan *loan = NULL;

	if (request.pid != client->pid)
		return pc_fail(-EACCES, "descriptors are lent only for the caller's own threads; "
		                        "start a session instead");
	int r = loan_new(client->uid, plan->n_events, &loan);
	if (r < 0)
		return r;

	*ret_terms = (struct loan_terms){ 0 };
	pack(plan, false, &request, ret_terms);
	pack(plan, true, &request, ret_terms);
	request.members = ret_terms->members;

	r = link_call(&request, -1, target_name(thread).text, NULL, &fds);
	if (r == 0)
		r = follow(loan, thread->tasks, pc_move_fd(&fds.fd[0]));
	if (r < 0)
		return r;

	for (size_t i = 1; i < fds.count; i++)
		ret_fds->fd[ret_fds->count++] = pc_move_fd(&fds.fd[i]);
	PC_MOVE(loan); /* its departure will end it */
	return 0;
}
