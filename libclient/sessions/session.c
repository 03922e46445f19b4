#include "libclient/sessions/session.h"

#include "proto/error.h"
#include "proto/text.h"

const char *pc_default_events(void)
{
	const char *events = secure_getenv("PC_EVENTS");

	return events ? events : "";
}

/* protobuf-c only reads a request's strings, but does not say so. */
static char *wire_text(const char *text)
{
	return (char *)(text ? text : "");
}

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

static int check_options(const struct pc_session_options *options)
{
	const unsigned known_flags =
		PC_SESSION_KEEP | PC_SESSION_ON_EXEC | PC_SESSION_FOR_PARENT | PC_SESSION_COLLECTOR;

	int r = pc_check_size(options, options->size, sizeof(*options), "pc_session_options");
	if (r < 0)
		return r;
	if (options->flags & ~known_flags)
		return fail_unknown_options();
	if (options->n_pids && !options->pids)
		return pc_fail(-EINVAL, "the options' n_pids is set, but pids is NULL");
	return 0;
}

static Pcd__StartRequest__Lifetime lifetime_of(unsigned flags)
{
	if (flags & PC_SESSION_KEEP)
		return PCD__START_REQUEST__LIFETIME__UNTIL_STOPPED;
	if (flags & PC_SESSION_FOR_PARENT)
		return PCD__START_REQUEST__LIFETIME__WITH_PARENT;
	return PCD__START_REQUEST__LIFETIME__WITH_CALLER;
}

int pc_request_start(struct pc_channel *channel, const struct pc_session_options *options,
                     const char *metrics, Pcd__StartRequest__Role role, Pcd__Reply **ret,
                     struct pc_fds *fds)
{
	pid_t caller = options->target == PC_TARGET_THREAD ? gettid() : getpid();
	Pcd__Target target = PCD__TARGET__INIT;
	Pcd__StartRequest start = PCD__START_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	target.kind = (Pcd__Target__Kind)options->target;
	target.pids = options->n_pids ? (pid_t *)options->pids : &caller;
	target.n_pids = options->n_pids ? options->n_pids : 1;
	target.cgroup = wire_text(options->cgroup);
	target.cpus = wire_text(options->cpus);
	target.job = wire_text(options->job);

	start.target = &target;
	start.events = wire_text(options->events ? options->events : pc_default_events());
	start.name = wire_text(options->name);
	start.lifetime = lifetime_of(options->flags);
	start.on_exec = (options->flags & PC_SESSION_ON_EXEC) != 0;
	start.role = role;
	start.metrics = wire_text(metrics);
	start.shares_rows = true;
	start.adds_terms = role == PCD__START_REQUEST__ROLE__INTERNAL ||
	                   role == PCD__START_REQUEST__ROLE__REGIONS;

	request.kind_case = PCD__REQUEST__KIND_START;
	request.start = &start;
	return pc_channel_call(channel, &request, PCD__REPLY__KIND_SESSION, ret, fds);
}

int pc_session_start(const struct pc_session_options *options, struct pc_session **ret)
{
	return pc_session_start_with_metrics(options, NULL, ret);
}

int pc_session_start_with_metrics(const struct pc_session_options *options, const char *metrics,
                                  struct pc_session **ret)
{
	static const struct pc_session_options defaults = { .size = sizeof(defaults) };
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;

	if (!options)
		options = &defaults;
	int r = check_options(options);
	if (r == 0)
		r = session_alloc(ret, &session);
	if (r == 0)
		r = pc_request_start(&session->channel, options, metrics,
		                     options->flags & PC_SESSION_COLLECTOR
		                             ? PCD__START_REQUEST__ROLE__COLLECTOR
		                             : PCD__START_REQUEST__ROLE__PLAIN,
		                     &session->reply, NULL);
	if (r != 0)
		return r;

	if (lifetime_of(options->flags) == PCD__START_REQUEST__LIFETIME__WITH_CALLER)
		session->stopped_by = getpid();
	*ret = PC_MOVE(session);
	return 0;
}

int pc_session_find(const char *id_or_name, struct pc_session **ret)
{
	Pcd__Selector selector = PCD__SELECTOR__INIT;
	Pcd__FindRequest find = PCD__FIND_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	/* An unset shell variable must not quietly choose some other session. */
	if (id_or_name && !*id_or_name)
		return pc_fail(-EINVAL, "the session's id or name is empty; see 'pcctl list'");
	if (id_or_name &&
	    (!pc_text_to_number(id_or_name, UINT64_MAX, &selector.id) || !selector.id))
		selector.name = wire_text(id_or_name);

	find.session = &selector;
	request.kind_case = PCD__REQUEST__KIND_FIND;
	request.find = &find;
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;
	int r = session_alloc(ret, &session);
	if (r == 0)
		r = pc_channel_call(&session->channel, &request, PCD__REPLY__KIND_SESSION,
		                    &session->reply, NULL);
	if (r == 0)
		*ret = PC_MOVE(session);
	return r;
}

uint64_t pc_session_id(const struct pc_session *session)
{
	return session ? session->reply->session->id : 0;
}

int pc_request_read(struct pc_channel *channel, uint64_t id, Pcd__ReadRequest read,
                    Pcd__Reply **ret)
{
	Pcd__Selector selector = PCD__SELECTOR__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	selector.id = id;
	read.session = &selector;
	request.kind_case = PCD__REQUEST__KIND_READ;
	request.read = &read;
	return pc_channel_call(channel, &request, PCD__REPLY__KIND_READING, ret, NULL);
}

int pc_session_request(struct pc_session *session, Pcd__ReadRequest read, struct pc_reading **ret)
{
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

	if (!session)
		return pc_fail(-EINVAL, "the session is NULL");
	int r = pc_request_read(&session->channel, pc_session_id(session), read, &reply);
	if (r < 0)
		return r;
	if (read.then == PCD__READ_REQUEST__THEN__STOP)
		session->stopped_by = 0;
	return ret ? pc_reading_from_reply(&reply, ret) : 0;
}

Pcd__ReadRequest pc_read_then(Pcd__ReadRequest__Then then)
{
	Pcd__ReadRequest read = PCD__READ_REQUEST__INIT;

	read.then = then;
	return read;
}

int pc_session_read(struct pc_session *session, struct pc_reading **ret)
{
	return pc_session_request(session, pc_read_then(PCD__READ_REQUEST__THEN__CONTINUE), ret);
}

int pc_session_reset(struct pc_session *session, struct pc_reading **ret)
{
	return pc_session_request(session, pc_read_then(PCD__READ_REQUEST__THEN__RESET), ret);
}

int pc_session_stop(struct pc_session *session, struct pc_reading **ret)
{
	return pc_session_request(session, pc_read_then(PCD__READ_REQUEST__THEN__STOP), ret);
}

void pc_session_free(struct pc_session *session)
{
	if (!session)
		return;
	if (session->stopped_by == getpid())
		pc_session_stop(session, NULL);
	pc_channel_close(&session->channel);
	pc_reply_free(session->reply);
	free(session);
}
