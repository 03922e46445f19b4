#include "daemon/server/reload.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "daemon/counting/mux.h"
#include "daemon/events/catalog.h"
#include "daemon/events/metrics.h"
#include "daemon/events/preset_check.h"
#include "daemon/events/preset_files.h"
#include "daemon/events/presets.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/server/config_loader.h"
#include "daemon/server/health.h"
#include "daemon/sessions/counter_overlap.h"
#include "daemon/sessions/preset_editions.h"
#include "daemon/watches/watch_list.h"
#include "proto/error.h"
#include "proto/frame.h"
#include "proto/passing.h"
#include "proto/text.h"

static struct event *hangup, *answered;
static const char *config_path;
static void (*after_change)(void);

/* The files may have changed since a load began, so whoever asks during one waits for the next. */
static bool is_loading, is_wanted;
static struct pc_fds await_this, await_next;
static struct config_answer answer;

static int load_presets(const char *path, int *copy)
{
	PC_AUTO(fclose) FILE *site = fdopen(*copy, "r");

	if (!site)
		return pc_fail_no_memory();
	pc_move_fd(copy);
	return preset_files_load(site, path);
}

/* The one place where a new configuration takes effect. Its presets are loaded already. */
static int adopt(const struct config *draft)
{
	/* First, because the budget decides which of a watch's groups could run. */
	mux_set_budget((unsigned)draft->shared_counters);
	int r = watch_list_adopt(draft);
	config_generation += r == 0;
	mux_set_budget((unsigned)config.shared_counters);
	overlaps_review();
	after_change();
	return r;
}

/* Nothing here yields, so no request sees presets or metrics that are then taken back. */
static int adopt_with_presets(const struct config *draft, struct pc_fds *site_files)
{
	const char *path = presets_site_path(draft->presets),
		   *metrics_path = metrics_site_path(draft->metrics);

	int r = load_presets(path, &site_files->fd[0]);
	if (r < 0)
		return r;
	catalog_forget();
	r = metrics_load(site_files->fd[1], metrics_path);
	if (r == 0)
		r = presets_check(path);
	if (r == 0)
		r = metrics_check(metrics_path);
	if (r == 0)
		r = adopt(draft);
	if (r == 0) {
		preset_editions_prune();
	} else {
		preset_files_revert();
		catalog_forget();
	}
	return r;
}

static void warn_of_restart(const char *key)
{
	log_line(LOG_WARNING, "'%s' has changed, but its old value stays until you restart pcd",
	         key);
}

/* pcd acts on these two keys only as it starts, while it is still root. */
static int adopt_reloadable(struct config *draft, struct pc_fds *site_files)
{
	bool has_other_records = strcmp(draft->job_records, config.job_records) != 0,
	     has_other_method = draft->cgroup_method != config.cgroup_method;

	memcpy(draft->job_records, config.job_records, sizeof(draft->job_records));
	draft->cgroup_method = config.cgroup_method;

	PC_AUTO(fclose) FILE *copy = fmemopen(answer.warnings, sizeof(answer.warnings) - 1, "a");
	log_copy_warnings(copy);
	int r = adopt_with_presets(draft, site_files);
	if (r == 0 && has_other_records)
		warn_of_restart("records");
	if (r == 0 && has_other_method)
		warn_of_restart("cgroup_method");
	log_copy_warnings(NULL);
	return r;
}

/* A frame is far smaller than a pipe, so this never blocks. */
static void tell_outcome(int result, struct pc_fds *pipes)
{
	Pcd__Reply reply = PCD__REPLY__INIT;
	Pcd__Reload reload = PCD__RELOAD__INIT;
	Pcd__Error error = PCD__ERROR__INIT;
	size_t size;

	reload.applied = true;
	reload.warnings = answer.warnings;
	error.code = (Pcd__Error__Code)pc_error_to_wire(result == -ENOENT ? -EINVAL : result);
	error.message = (char *)pc_error_message();
	reply.kind_case = result < 0 ? PCD__REPLY__KIND_ERROR : PCD__REPLY__KIND_RELOAD;
	if (result < 0)
		reply.error = &error;
	else
		reply.reload = &reload;

	PC_AUTO(free) uint8_t *frame = pc_frame_pack(&reply.base, &size);
	for (size_t i = 0; frame && i < pipes->count; i++)
		if (write(pipes->fd[i], frame, size) < 0)
			log_line(LOG_NOTICE, "whoever asked for the reload did not wait for it");
	pc_fds_close(pipes);
}

static void conclude(int result)
{
	is_loading = false;
	health.reload_failed = result < 0;
	if (result < 0) {
		pc_error_set("%s; the old configuration stays in force", pc_error_message());
		log_line(LOG_ERR, "%s", pc_error_message());
	} else {
		log_line(LOG_INFO, "reloaded %s", pc_quote(config_path).text);
	}
	tell_outcome(result, &await_this);
}

static int fail_no_loader(void)
{
	return pc_fail(-EIO, "the process that reads the configuration has died; restart pcd");
}

static void load_if_wanted(void)
{
	if (is_loading || !is_wanted)
		return;
	is_loading = true;
	is_wanted = false;
	await_this = await_next;
	await_next.count = 0;
	if (pc_send(event_get_fd(answered), "", 1, NULL) < 0)
		conclude(fail_no_loader());
}

static void on_answer(int config_loader, short what, void *data)
{
	PC_AUTO(pc_fds_close) struct pc_fds site_files = { 0 };

	(void)what, (void)data;
	ssize_t size = pc_receive(config_loader, &answer, sizeof(answer), &site_files);
	if (size == sizeof(answer)) {
		conclude(answer.error ? pc_fail(answer.error, "%s", answer.message)
		                      : adopt_reloadable(&answer.config, &site_files));
	} else if (size == -EMFILE) {
		conclude(pc_fail_no_descriptors());
	} else {
		event_del(answered);
		if (is_loading)
			conclude(fail_no_loader());
	}
	load_if_wanted();
}

static void on_hangup(int signal, short what, void *data)
{
	(void)signal, (void)what, (void)data;
	is_wanted = true;
	load_if_wanted();
}

int reload_request(void)
{
	int ends[2];

	if (!answered)
		return pc_fail(-EOPNOTSUPP, "a private pcd cannot reload; start it again");
	if (await_next.count == PC_FDS_MAX)
		return pc_fail(-EDQUOT, "an earlier reload has not ended; a lookup of groups may "
		                        "be hanging");
	if (pipe2(ends, O_CLOEXEC) < 0)
		return pc_fail_no_descriptors();
	await_next.fd[await_next.count++] = ends[1];
	is_wanted = true;
	load_if_wanted();
	return ends[0];
}

int reload_start(int config_loader, const char *path, void (*on_change)(void))
{
	after_change = on_change;
	config_path = path;
	evutil_make_socket_nonblocking(config_loader);
	answered = loop_watch(config_loader, on_answer, NULL);
	hangup = evsignal_new(loop, SIGHUP, on_hangup, NULL);
	return answered && hangup && event_add(hangup, NULL) == 0 ? 0 : pc_fail_no_memory();
}

void reload_stop(void)
{
	loop_forget(PC_MOVE(hangup));
	loop_forget(PC_MOVE(answered));
	pc_fds_close(&await_this);
	pc_fds_close(&await_next);
}
