#include "daemon/sessions/eviction.h"

#include <inttypes.h>

#include "daemon/sessions/session.h"

static bool is_awaited(const struct session *session)
{
	return session_by_id(session_collector_id(session)) != NULL;
}

static int in_order_of_eviction(const void *left, const void *right)
{
	const struct session *a = *(struct session *const *)left,
			     *b = *(struct session *const *)right;

	if (is_awaited(a) != is_awaited(b))
		return is_awaited(a) ? 1 : -1;
	return (a->ended_ns > b->ended_ns) - (a->ended_ns < b->ended_ns);
}

static uint64_t relief_from(const struct session *session, struct shortage shortage)
{
	struct charge *charges[THREAD_FOLLOWER_CHARGES];
	uint64_t relief = charge_relief(&session->charge, shortage);

	for (size_t i = thread_follower_charges(session->threads, charges); i--;)
		relief += charge_relief(charges[i], shortage);
	return relief;
}

/* Its counters may take a while to close, and the new work should not wait for that. */
static void release_charges(struct session *session)
{
	struct charge *charges[THREAD_FOLLOWER_CHARGES];

	charge_release(&session->charge);
	for (size_t i = thread_follower_charges(session->threads, charges); i--;)
		charge_release(charges[i]);
}

size_t evict_for_shortage(struct account *account)
{
	struct shortage shortage = account_take_shortage(account);
	PC_AUTO(free)
	struct session **ended =
		shortage.amount ? calloc(HASH_COUNT(sessions_first()) + 1, sizeof(*ended)) : NULL;
	size_t n_ended = 0, n_dropped = 0;
	uint64_t relief = 0;

	/* One with an owner is some running program's, which has yet to read it. */
	for (struct session *session = sessions_first(); ended && session;
	     session = session_next(session)) {
		if (session->charge.account == account && session->is_idle && !session->owner &&
		    relief_from(session, shortage)) {
			ended[n_ended++] = session;
			relief += relief_from(session, shortage);
		}
	}
	if (!ended || relief < shortage.amount)
		return 0;

	qsort(ended, n_ended, sizeof(*ended), in_order_of_eviction);
	for (relief = 0; n_dropped < n_ended && relief < shortage.amount; n_dropped++) {
		struct session *session = session_ref(ended[n_dropped]);

		relief += relief_from(session, shortage);
		log_within(account_log_limit(account), LOG_NOTICE,
		           "uid %u: session %" PRIu64
		           " had ended, and is dropped to make room in the quota of %s",
		           session->uid, session->id, resource_name(shortage.resource));
		release_charges(session);
		session_drop(session);
	}
	account_count_evicted(account, n_dropped);

	/* Only now, since freeing one may yield, and the others could go meanwhile. */
	for (size_t i = 0; i < n_dropped; i++)
		session_unref(ended[i]);
	return n_dropped;
}
