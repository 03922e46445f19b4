#include "daemon/restart/fdstore_quota.h"

#include <sys/param.h>

#include "daemon/bpf/program.h"
#include "daemon/restart/fdstore.h"

enum {
	/* systemd compares each new descriptor with all the others, and has other work to do. */
	STORED_PER_SECOND = 500,
	BURST_SECONDS = 8,
};

/* A session's own descriptors share batches. A shared group has one to itself. */
struct packer {
	struct stored_fds stored;
	struct pc_fds fds;
	bool only_counts;
	int error;
};

static void close_batch(struct packer *packer, enum fd_batch_kind kind, uint64_t number)
{
	struct stored_fds *stored = &packer->stored;

	if (packer->fds.count && !packer->only_counts && !packer->error) {
		struct fd_batch **grown =
			reallocarray(stored->batches, stored->n_batches + 1, sizeof(*grown));

		if (grown)
			stored->batches = grown;
		packer->error =
			grown ? fdstore_hold(kind, number ? number : event_id_of(packer->fds.fd[0]),
		                             &packer->fds, &grown[stored->n_batches])
			      : -ENOMEM;
		stored->n_batches += !packer->error;
	}
	stored->n_fds += packer->error ? 0 : packer->fds.count;
	packer->fds.count = 0;
}

static void close_events_batch(void *packer)
{
	close_batch(packer, BATCH_EVENTS, 0);
}

static void pack(void *data, int fd)
{
	struct packer *packer = data;

	packer->fds.fd[packer->fds.count++] = fd;
	if (packer->fds.count == PC_FDS_MAX)
		close_events_batch(packer);
}

/* All sessions share these few, so they count against nobody's part of the store. */
static void pack_program(void *data)
{
	struct packer *packer = data;
	size_t n_fds = packer->stored.n_fds;

	for (enum program_part part = 0; part < PARTS; part++) {
		if (program.fds[part] >= 0)
			pack(packer, program.fds[part]);
		close_batch(packer, BATCH_PROGRAM_PART, program_part_name(part));
	}
	packer->stored.n_fds = n_fds;
}

static void pack_session(struct packer *packer, const struct session *session)
{
	if (session->region_holder) {
		pack(packer, session->region_holder->table);
		close_batch(packer, BATCH_REGION_TABLE, session->id);
	}

	counters_visit_fds(session->counters,
	                   (struct fd_visitor){ pack, close_events_batch, pack_program, packer });
	close_events_batch(packer);
}

/* A user gets seven eighths of what the others have left, and only so fast. */
static bool has_room(const struct session *session, size_t more)
{
	size_t limit = fdstore_capacity() - (session->region_holder ? 0 : fdstore_capacity() / 4);
	size_t own = account_restart_usage(session->charge.account)->stored;
	size_t by_others = fdstore_used() - MIN(own, fdstore_used()) + FDSTORE_FOR_STATE_LOGS;

	return by_others < limit && own + more <= (limit - by_others) * 7 / 8 &&
	       account_restart_usage(session->charge.account)->paid_until_ns <
	               pc_now_ns() + BURST_SECONDS * PC_NS_PER_S;
}

static void pay_for(const struct session *session, size_t stored)
{
	struct account_restart_usage *restart_usage =
		account_restart_usage(session->charge.account);

	restart_usage->stored += stored;
	restart_usage->paid_until_ns = MAX(restart_usage->paid_until_ns, pc_now_ns()) +
	                               stored * PC_NS_PER_S / STORED_PER_SECOND;
}

void stored_fds_release(struct stored_fds *stored, const struct session *session)
{
	for (size_t i = 0; i < stored->n_batches; i++)
		fdstore_release(stored->batches[i]);
	account_restart_usage(session->charge.account)->stored -= stored->n_fds;
	free(stored->batches);
	*stored = (struct stored_fds){ .were_inherited = stored->were_inherited };
}

int stored_fds_renew(struct stored_fds *stored, const struct session *session)
{
	struct packer count = { .only_counts = true };
	struct packer packer = { .stored.were_inherited = stored->were_inherited };

	pack_session(&count, session);
	if (count.stored.n_fds > stored->n_fds && !(stored->were_inherited && !stored->n_fds) &&
	    !has_room(session, count.stored.n_fds - stored->n_fds))
		packer.error = -ENOSPC;
	else
		pack_session(&packer, session);

	/* Only now, so that batches which it still needs never leave. */
	size_t kept = MIN(stored->n_fds, packer.stored.n_fds);
	stored_fds_release(stored, session);
	*stored = packer.stored;
	account_restart_usage(session->charge.account)->stored += kept;
	pay_for(session, stored->n_fds - kept);
	if (packer.error && packer.error != -EAGAIN)
		stored_fds_release(stored, session);
	return packer.error;
}
