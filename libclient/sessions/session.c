#include "libclient/sessions/session.h"

#include <string.h>
#include <sys/param.h>

#include "libclient/support/reentry.h"
#include "proto/error.h"
#include "proto/text.h"

static int session_alloc(struct pc_session *const *place, struct pc_session **ret)
{
	if (!place)
		return pc_fail(-EINVAL, "the place for the new session is NULL");
	*ret = calloc(1, sizeof(**ret));
	return *ret ? 0 : pc_fail_no_memory();
}

static int fail_unknown_options(void)
{
	return pc_fail(-EOPNOTSUPP,
	               "libpcclient " PC_VERSION " does not know these options; upgrade it");
}

int pc_check_size(const void *options, size_t size, size_t known_size, const char *type)
{
	if (size < known_size)
		return pc_fail(-EINVAL, "set the options' size to sizeof(struct %s)", type);
	for (size_t i = known_size; i < size; i++)
		if (((const char *)options)[i])
			return fail_unknown_options();
	return 0;
}

/* A program that was built before the options had metrics gives less. */
static int take_options(const struct pc_session_options *given, struct pc_session_options *options)
{
	size_t size = given->size < sizeof(*given) ? offsetof(struct pc_session_options, metrics)
	                                           : sizeof(*given);

	int r = pc_check_size(given, given->size, size, "pc_session_options");
	if (r < 0)
		return r;
	memcpy(options, given, size);
	if (options->flags & ~(unsigned)(PC_SESSION_KEEP | PC_SESSION_ON_EXEC | PC_SESSION_TREE))
		return fail_unknown_options();
	if (options->n_pids && !options->pids)
		return pc_fail(-EINVAL, "the options' n_pids is set, but pids is NULL");
	return 0;
}

/*
 * Without this wait, a run in a loop would get some of the previous run's energy. If the reset
 * fails, the value is an estimate, and says so.
 */
static void await_fresh_energy(struct pc_session *session)
{
	struct timespec left = pc_ns_timespec(MIN(session->info.reset_in_ns, PC_NS_PER_S));

	while (nanosleep(&left, &left) < 0 && errno == EINTR)
		;
	pc_request_reading(&session->channel, session->info.id, PC_THEN_RESET, NULL);
}

int pc_session_start_privately(const struct pc_start *start, struct pc_session **ret)
{
	PC_INSIDE;
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;

	int r = session_alloc(ret, &session);
	if (r == 0)
		r = pc_request_start(&session->channel, start, &session->arena, &session->info,
		                     NULL);
	if (r != 0)
		return r;

	if (session->info.reset_in_ns)
		await_fresh_energy(session);
	if (!(start->options.flags & (PC_SESSION_KEEP | PC_SESSION_FOR_PARENT)))
		session->stopped_by = getpid();
	*ret = PC_MOVE(session);
	return 0;
}

int pc_session_start(const struct pc_session_options *options, struct pc_session **ret)
{
	struct pc_start start = { 0 };

	int r = options ? take_options(options, &start.options) : 0;
	return r < 0 ? r : pc_session_start_privately(&start, ret);
}

static int find(struct pc_issued_id issued, const char *name, struct pc_session **ret)
{
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;

	int r = session_alloc(ret, &session);
	if (r != 0)
		return r;
	session->channel.epoch = issued.epoch;
	r = pc_request_find(&session->channel, issued.id, name, &session->arena, &session->info);
	if (r == 0)
		*ret = PC_MOVE(session);
	return r;
}

int pc_session_find_issued(struct pc_issued_id issued, struct pc_session **ret)
{
	return find(issued, NULL, ret);
}

int pc_session_find(const char *id_or_name, struct pc_session **ret)
{
	PC_INSIDE;
	uint64_t id = 0;

	/* An unset shell variable must not quietly choose some other session. */
	if (id_or_name && !*id_or_name)
		return pc_fail(-EINVAL, "the session's id or name is empty; see 'pcctl list'");
	if (id_or_name && !pc_text_to_number(id_or_name, UINT64_MAX, &id))
		id = 0;
	return find((struct pc_issued_id){ .id = id }, id ? NULL : id_or_name, ret);
}

uint64_t pc_session_id(const struct pc_session *session)
{
	return session ? session->info.id : 0;
}

static int read_then(struct pc_session *session, enum pc_after_read then, struct pc_reading **ret)
{
	PC_INSIDE;

	if (!session)
		return pc_fail(-EINVAL, "the session is NULL");

	int r = pc_request_reading(&session->channel, session->info.id, then, ret);
	if (r == 0 && then == PC_THEN_STOP)
		session->stopped_by = 0;
	return r;
}

int pc_session_read(struct pc_session *session, struct pc_reading **ret)
{
	return read_then(session, PC_THEN_CONTINUE, ret);
}

int pc_session_reset(struct pc_session *session, struct pc_reading **ret)
{
	return read_then(session, PC_THEN_RESET, ret);
}

int pc_session_stop(struct pc_session *session, struct pc_reading **ret)
{
	return read_then(session, PC_THEN_STOP, ret);
}

void pc_session_free(struct pc_session *session)
{
	PC_INSIDE;

	if (!session)
		return;
	if (session->stopped_by == getpid())
		pc_session_stop(session, NULL);
	pc_channel_close(&session->channel);
	pc_arena_clear(&session->arena);
	free(session);
}
