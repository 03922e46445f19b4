#include "daemon/server/server.h"
#include "daemon/server/availability.h"

#include <signal.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>

#include "daemon/bpf/births.h"
#include "daemon/counting/available_counters.h"
#include "daemon/counting/bpf_slices.h"
#include "daemon/counting/hotplug.h"
#include "daemon/counting/mux.h"
#include "daemon/counting/paced_groups.h"
#include "daemon/counting/procfs.h"
#include "daemon/events/pmu.h"
#include "daemon/events/sysfs.h"
#include "daemon/fiber.h"
#include "daemon/forwarding/leaders.h"
#include "daemon/forwarding/open_events.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/restart/checkpoint.h"
#include "daemon/restart/fdstore.h"
#include "daemon/restart/systemd_notify.h"
#include "daemon/sampling/profile.h"
#include "daemon/server/connection.h"
#include "daemon/server/health.h"
#include "daemon/server/linger_guard.h"
#include "daemon/server/listener.h"
#include "daemon/server/reload.h"
#include "daemon/server/request_queue.h"
#include "daemon/server/sandbox.h"
#include "daemon/server/watch_pauses.h"
#include "daemon/sessions/attrib_watch.h"
#include "daemon/sessions/exit_watch.h"
#include "daemon/sessions/fd_export.h"
#include "daemon/sessions/revocation.h"
#include "daemon/watches/watch_list.h"
#include "proto/error.h"

PC_DEFINE_AUTO(struct event *, event_free)

static void on_stop(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	event_base_loopbreak(loop);
}

/* The opener only ever answers, so between requests its socket is readable only at its death. */
static void on_opener_gone(int fd, short what, void *result)
{
	*(int *)result = pc_fail(-EIO, "the opener has died, so the server stops too");
	on_stop(fd, what, NULL);
}

static void after_hotplug(void)
{
	watches_review_all();
	checkpoints_note_hotplug();
}

static void review_grants(void)
{
	connections_renew_grants();
	revocation_review_all();
	profiles_review_grants();
}

static void add_core_pmu(const struct pmu *pmu)
{
	static const char *const topdown_names[TOPDOWN_EVENTS_MAX] = {
		"retiring",  "bad-spec",      "fe-bound",  "be-bound",
		"heavy-ops", "br-mispredict", "fetch-lat", "mem-bound",
	};
	struct core_pmu *added = core_pmus_add(pmu->type, &pmu->cpus);
	struct event_code code;

	/* An E-core has events of these names too, but they are ordinary ones. */
	if (!added || sysfs_resolve(phrase("%s/slots/", pmu->name).text, &code) <= 0)
		return;
	added->slots = (struct encoding){ code.type, PC_MODE_USER, { code.config[0] } };
	for (size_t i = 0; i < TOPDOWN_EVENTS_MAX; i++)
		if (sysfs_resolve(phrase("%s/topdown-%s/", pmu->name, topdown_names[i]).text,
		                  &code) > 0)
			added->topdown_configs[added->n_topdown++] = code.config[0];
}

static void start_multiplexer(void)
{
	for (const struct pmu *pmu = pmus_first(); pmu; pmu = pmu->next)
		if (pmu->core)
			add_core_pmu(pmu);
	for (struct core_pmu *core_pmu = core_pmus; core_pmu < core_pmus + n_core_pmus; core_pmu++)
		available_counters_assume(core_pmu, (struct counter_set){ 0 });
	mux_set_budget((unsigned)config.shared_counters);
	hotplug_start(after_hotplug, watch_list_follow_pmus);
}

static int start_parts(const struct server_setup *setup)
{
	struct rlimit files;

	health.started = time(NULL);
	if (setup->only_uid == CONNECTION_ANY_UID && getrlimit(RLIMIT_NOFILE, &files) == 0)
		accounts_share_descriptors(files.rlim_cur);
	jobs_set_socket_path(listener_path());
	procfs_open();
	start_multiplexer();

	int r = listener_start(setup->listener, setup->only_uid);
	if (r == 0)
		r = request_queue_open();
	if (r == 0)
		r = notify_open();
	if (r == 0)
		r = watch_pauses_start();
	if (r == 0)
		r = bpf_slices_open();
	if (r == 0)
		r = checkpoints_start();
	if (r == 0) {
		columns_sweep();
		rows_sweep();
		r = births_open();
	}
	mux_open();
	if (r == 0)
		r = watches_open();
	if (r == 0)
		r = watch_list_adopt(&config);
	if (r == 0 && setup->config_loader >= 0)
		r = reload_start(setup->config_loader, setup->config_path, review_grants);
	if (r != 0)
		return r;
	checkpoints_restore_watches();
	columns_end_start();
	review_grants();
	return 0;
}

static int serve(const struct server_setup *setup)
{
	int result = 0;
	PC_AUTO(event_free) struct event *terminate = evsignal_new(loop, SIGTERM, on_stop, NULL);
	PC_AUTO(event_free) struct event *interrupt = evsignal_new(loop, SIGINT, on_stop, NULL);
	PC_AUTO(event_free)
	struct event *opener = loop_watch(setup->opener, on_opener_gone, &result);
	PC_AUTO(event_free)
	struct event *parent = setup->parent < 0 ? NULL : loop_watch(setup->parent, on_stop, NULL);

	if (!terminate || !interrupt || !opener || (setup->parent >= 0 && !parent) ||
	    event_add(terminate, NULL) < 0 || event_add(interrupt, NULL) < 0)
		return pc_fail_no_memory();

	int r = start_parts(setup);
	if (r < 0)
		return r;
	/* A private daemon, which has a parent, serves one command that must not wait for this. */
	if (setup->parent < 0)
		availability_prepare();
	/* This one may wait for room in the queue, as the others do not. */
	sd_notify(true, "READY=1");
	r = sandbox_enter();
	if (r < 0)
		return r;
	fibers_allow();

	log_line(LOG_INFO, "ready");
	if (event_base_dispatch(loop) < 0)
		return pc_fail(-EIO, "the event loop failed: %m");
	return result;
}

int server_run(const struct server_setup *setup)
{
	int r = loop_open();

	if (r == 0)
		r = serve(setup);

	fibers_finish();
	bool has_fd_store = fdstore_capacity();
	checkpoints_stop();
	notify_close();
	request_queue_close();
	listener_stop();
	hotplug_stop();
	reload_stop();
	watch_list_clear();
	watches_close();
	watch_pauses_stop();
	births_close();
	bpf_slices_close();
	program.is_handed_on = has_fd_store;
	connections_close_all();
	linger_close();
	sessions_drop_all();
	fd_exports_end_all();
	leaders_close_ended();
	open_events_forget_all();
	profiles_close();
	paced_groups_close();
	mux_close();
	exit_watches_close();
	attrib_watches_close();
	procfs_close();
	accounts_free();
	availability_forget();
	loop_close();
	return r;
}
