#include "daemon/restart/custody.h"

#include <sys/param.h>

#include "daemon/restart/store.h"

enum {
	/* systemd compares each new descriptor with all the others, and has other work to do. */
	STORED_PER_SECOND = 500,
	BURST_SECONDS = 8,
};

/* A session's own descriptors share bundles. A shared group has one to itself. */
struct packer {
	struct custody custody;
	struct pc_fds fds;
	bool only_counts;
	int error;
};

static void close_bundle(struct packer *packer, enum bundle_kind kind, uint64_t number)
{
	struct custody *custody = &packer->custody;

	if (packer->fds.count && !packer->only_counts && !packer->error) {
		struct bundle **grown =
			reallocarray(custody->bundles, custody->n_bundles + 1, sizeof(*grown));

		if (grown)
			custody->bundles = grown;
		packer->error =
			grown ? store_hold(kind, number ? number : event_id_of(packer->fds.fd[0]),
		                           &packer->fds, &grown[custody->n_bundles])
			      : -ENOMEM;
		custody->n_bundles += !packer->error;
	}
	custody->n_fds += packer->error ? 0 : packer->fds.count;
	packer->fds.count = 0;
}

static void pack(struct packer *packer, int fd)
{
	if (fd >= 0)
		packer->fds.fd[packer->fds.count++] = fd;
	if (packer->fds.count == PC_FDS_MAX)
		close_bundle(packer, BUNDLE_EVENTS, 0);
}

static void pack_group(struct packer *packer, const struct group *group)
{
	for (size_t part = 0; group && part < group->n_parts; part++)
		for (size_t i = 0; i < group->n_members; i++)
			pack(packer, group->members[i].fds[part]);
	if (group && group->shelf)
		close_bundle(packer, BUNDLE_EVENTS, 0);
}

static void pack_session(struct packer *packer, const struct session *session)
{
	const struct counters *counters = session->counters;

	pack(packer, session->table);
	close_bundle(packer, BUNDLE_TABLE, session->id);

	for (const struct place *place = counters->places;
	     place && place < counters->places + counters->n_places; place++) {
		pack(packer, place->sentinel.fd);
		pack_group(packer, place->clock);
		for (size_t i = 0; i < counters->n_events; i++)
			if (i == 0 || place->taps[i].group != place->taps[i - 1].group)
				pack_group(packer, place->taps[i].group);
	}
	close_bundle(packer, BUNDLE_EVENTS, 0);
}

/* A user gets seven eighths of what the others have left, and only so fast. */
static bool has_room(const struct session *session, size_t more)
{
	size_t limit = store_capacity() - (session->table < 0 ? store_capacity() / 4 : 0);
	size_t own = account_keeping(session->charge.account)->stored;
	size_t by_others = store_used() - MIN(own, store_used()) + STORE_FOR_JOURNALS;

	return by_others < limit && own + more <= (limit - by_others) * 7 / 8 &&
	       account_keeping(session->charge.account)->paid_until_ns <
	               pc_now_ns() + BURST_SECONDS * PC_NS_PER_S;
}

static void pay_for(const struct session *session, size_t stored)
{
	struct account_keeping *keeping = account_keeping(session->charge.account);

	keeping->stored += stored;
	keeping->paid_until_ns =
		MAX(keeping->paid_until_ns, pc_now_ns()) + stored * PC_NS_PER_S / STORED_PER_SECOND;
}

void custody_end(struct custody *custody, const struct session *session)
{
	for (size_t i = 0; i < custody->n_bundles; i++)
		store_release(custody->bundles[i]);
	account_keeping(session->charge.account)->stored -= custody->n_fds;
	free(custody->bundles);
	*custody = (struct custody){ 0 };
}

int custody_renew(struct custody *custody, const struct session *session)
{
	struct packer count = { .only_counts = true }, packer = { 0 };

	pack_session(&count, session);
	if (count.custody.n_fds > custody->n_fds && !(session->was_stored && !custody->n_fds) &&
	    !has_room(session, count.custody.n_fds - custody->n_fds))
		packer.error = -ENOSPC;
	else
		pack_session(&packer, session);

	/* Only now, so that bundles which it still needs never leave. */
	size_t kept = MIN(custody->n_fds, packer.custody.n_fds);
	custody_end(custody, session);
	*custody = packer.custody;
	account_keeping(session->charge.account)->stored += kept;
	pay_for(session, custody->n_fds - kept);
	if (packer.error && packer.error != -EAGAIN)
		custody_end(custody, session);
	return packer.error;
}
