/* Setting a meter up, and taking it down. */
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "libclient/counters/self_counters.h"
#include "libclient/sessions/session.h"
#include "libclient/support/host_process.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	/* Descriptors stay charged until their thread ends. After these, the daemon counts for it.
	 */
	BORROWED_MAX = 1024,
};

static int describe_events(struct pc_meter *meter, Pcd__Count *const *counts, size_t n_counts,
                           enum pc_scope scope)
{
	if (n_counts > PC_EVENTS_MAX)
		return pc_fail(-EPROTO, "pcd sent too many events");

	for (size_t i = 0; i < n_counts; i++) {
		struct pc_value *event = &meter->events[i];

		if (counts[i]->term_of ? counts[i]->term_of > meter->n_listed
		                       : meter->n_listed++ != i)
			return pc_fail(-EPROTO, "pcd sent a term of no sum");
		meter->term_of[i] = (uint8_t)counts[i]->term_of;

		*event = pc_value_from_wire(counts[i]);
		event->event = pc_intern(event->event);
		event->unit = pc_intern(event->unit);
		event->reason = pc_intern(event->reason);

		int r = pc_app_find(event->event, &meter->app_counters[i]);
		if (r < 0)
			return r;
		if (meter->app_counters[i]) {
			event->status = PC_EXACT;
			event->reason = "";
			meter->has_app_counters = true;
		}
	}
	meter->n_events = n_counts;

	if (meter->has_app_counters && scope == PC_SCOPE_THREAD &&
	    !(meter->increments = pc_increments_hold()))
		return pc_fail_no_memory();
	return 0;
}

/* A thousand threads could take every descriptor that the program itself is counting on. */
static int check_room(int fd)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	    (rlim_t)fd >= limit.rlim_cur - limit.rlim_cur / 4)
		return pc_fail(
			-EMFILE,
			"the process is short of descriptors; raise the limit with 'ulimit -n'");
	return 0;
}

/* In the order that lets the last group's time enabled lie within that of the others. */
void pc_meter_enable(const struct pc_meter *meter, bool enabled)
{
	for (size_t i = 0; !meter->is_broken && i < meter->n_groups; i++)
		ioctl(meter->fds[meter->groups[enabled ? i : meter->n_groups - 1 - i].first],
		      enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* If the daemon cannot be told, a session that counts through this meter misses the pause. */
static void announce_pause(bool is_paused)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__PauseRequest pause = PCD__PAUSE_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	pause.tid = gettid();
	pause.paused = is_paused;
	request.kind_case = PCD__REQUEST__KIND_PAUSE;
	request.pause = &pause;
	pc_channel_call(&channel, &request, PCD__REPLY__KIND_LOAN, &reply, NULL);
}

void pc_meter_pause(const struct pc_meter *meter, bool is_paused)
{
	if (!is_paused)
		pc_meter_enable(meter, true);
	if (meter->has_hardware)
		announce_pause(is_paused);
	if (is_paused)
		pc_meter_enable(meter, false);
}

static void unmap_back_to(struct pc_mapped *mapped, struct pc_mapped_event *end)
{
	while (mapped->end > end)
		munmap((void *)(--mapped->end)->page, (size_t)getpagesize());
}

/* arm64 claims user access even while its sysctl forbids it, but then never gives an index. */
static bool user_access_is_on(void)
{
#ifdef __aarch64__
	char setting[4];

	return pc_read_line(setting, sizeof(setting), "/proc/sys/kernel/perf_user_access") < 0 ||
	       *setting == '1';
#else
	return true;
#endif
}

/* Pages count against a small allowance of locked memory, so this may well fail. */
static bool map_event(struct pc_meter *meter, size_t fd_index)
{
	struct pc_mapped *mapped = &meter->mapped;
	const struct perf_event_mmap_page *page =
		mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, meter->fds[fd_index], 0);

	if (page == MAP_FAILED)
		return false;
	*mapped->end++ = (struct pc_mapped_event){ page, (1 + meter->event_of_fd[fd_index]) *
		                                                 sizeof(struct pc_sample) };

	if (!page->cap_user_rdpmc || !page->cap_user_time || page->time_shift > 32)
		return false;
	if (mapped->end - mapped->events == 1) {
		mapped->unused_bits = 64U - page->pmc_width;
		mapped->ns_per_stamp = (uint64_t)page->time_mult << (32 - page->time_shift);
	}
	return mapped->unused_bits == 64U - page->pmc_width;
}

static void map_groups(struct pc_meter *meter, uint64_t on_core)
{
	static _Atomic uint64_t n_meters;
	struct pc_mapped *mapped = &meter->mapped;

	/* The locks of 64 pages add up to less than 2^38. */
	mapped->first_version = ++n_meters << 38;
	mapped->end = mapped->events;
	if (!on_core || !user_access_is_on())
		return;

	for (struct pc_lent_group *group = meter->groups; group < meter->groups + meter->n_groups;
	     group++) {
		struct pc_mapped_event *start = mapped->end;

		group->is_mapped = true;
		for (size_t i = group->first; group->is_mapped && i < group->first + group->count;
		     i++)
			group->is_mapped = (on_core >> i & 1) && map_event(meter, i);
		if (!group->is_mapped)
			unmap_back_to(mapped, start);
	}
	meter->is_all_mapped = (size_t)(mapped->end - mapped->events) == meter->n_events;

	/* A page that is filled in by mmap() can be 2^32 out on arm64, until its event restarts. */
	pc_meter_enable(meter, false);
	pc_meter_enable(meter, true);
}

static int take_loan(struct pc_meter *meter, const Pcd__Loan *loan, struct pc_fds *fds)
{
	int r = describe_events(meter, loan->counts, loan->n_counts, PC_SCOPE_THREAD);
	if (r < 0)
		return r;
	if (fds->count > PC_EVENTS_MAX || loan->n_descriptors != fds->count)
		return pc_fail(-EPROTO, "the descriptors from pcd do not match the events");

	uint64_t on_core = 0, events_seen = 0;
	for (size_t i = 0; i < fds->count; i++) {
		const Pcd__Descriptor *lent = loan->descriptors[i];

		if (lent->event >= meter->n_events)
			return pc_fail(-EPROTO, "the descriptors from pcd do not match the events");
		if (i == 0 || !lent->joins_previous)
			meter->groups[meter->n_groups++].first = (uint8_t)i;
		meter->groups[meter->n_groups - 1].count++;

		meter->event_of_fd[i] = (uint8_t)lent->event;
		meter->weights[i] = lent->subtracts ? -(int64_t)lent->weight : lent->weight;
		meter->misses |= (uint64_t)(lent->misses != 0) << i;
		meter->keeps_time |= (uint64_t)(lent->keeps_time != 0) << i;
		meter->has_sums |= meter->weights[i] != 1 || (events_seen >> lent->event & 1);
		events_seen |= UINT64_C(1) << lent->event;
		on_core |= (uint64_t)(lent->on_core != 0) << i;

		meter->fds[meter->n_fds++] = pc_fd_adopt(pc_move_fd(&fds->fd[i]));
		ioctl(meter->fds[i], PERF_EVENT_IOC_ID, &meter->ids[i]);
	}
	meter->has_hardware = on_core != 0;
	map_groups(meter, meter->has_sums ? 0 : on_core);
	return meter->n_fds ? check_room(meter->fds[meter->n_fds - 1]) : 0;
}

/* Returns 1 if the daemon lends nothing. */
static int borrow(struct pc_meter *meter, const char *events, bool stays_enabled)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };
	Pcd__LendRequest lend = PCD__LEND_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	lend.events = (char *)events;
	lend.tid = gettid();
	lend.adds_terms = true;
	lend.use =
		stays_enabled ? PCD__LEND_REQUEST__USE__STEADY : PCD__LEND_REQUEST__USE__SWITCHED;
	request.kind_case = PCD__REQUEST__KIND_LEND;
	request.lend = &lend;
	int r = pc_channel_call(&channel, &request, PCD__REPLY__KIND_LOAN, &reply, &fds);
	if (r < 0)
		return r;
	return reply->loan->declined ? 1 : take_loan(meter, reply->loan, &fds);
}

static int start_session(struct pc_meter *meter, const char *events, enum pc_scope scope)
{
	struct pc_session_options options = {
		.events = events,
		.target = scope == PC_SCOPE_THREAD ? PC_TARGET_THREAD : PC_TARGET_PROCESS,
	};
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

	meter->channel.is_hidden = true;
	int r = pc_request_start(&meter->channel, &options, NULL,
	                         PCD__START_REQUEST__ROLE__INTERNAL, &reply, NULL);
	if (r < 0)
		return r;
	meter->session = reply->session->id;

	r = check_room(meter->channel.socket);
	return r < 0 ? r
	             : describe_events(meter, reply->session->counts, reply->session->n_counts,
	                               scope);
}

int pc_meter_open(struct pc_meter *meter, const char *events, enum pc_scope scope,
                  bool stays_enabled)
{
	struct pc_sample row[PC_ROW_MAX] = { 0 };

	meter->pid = pc_process_id();
	static PC_THREAD_LOCAL size_t borrowed;
	int r = scope == PC_SCOPE_THREAD && borrowed < BORROWED_MAX
	                ? borrow(meter, events, stays_enabled)
	                : 1;

	borrowed += meter->n_fds;
	if (r == 1)
		r = start_session(meter, events, scope);
	if (r < 0) {
		pc_meter_close(meter);
		return r;
	}

	meter->stays_enabled = stays_enabled;

	/* The first read takes the page faults of the code and data that all later ones use. */
	pc_meter_read_slowly(meter, row, PC_BEGINNING, true);
	return 0;
}

static void stop_session(struct pc_meter *meter)
{
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

	if (meter->session && meter->channel.connected_by)
		pc_request_read(&meter->channel, meter->session,
		                pc_read_then(PCD__READ_REQUEST__THEN__STOP), &reply);
	pc_channel_close(&meter->channel);
}

void pc_meter_close(struct pc_meter *meter)
{
	/* In a forked child, the pages were never there and the descriptors are closed already. */
	if (meter->pid == pc_process_id()) {
		unmap_back_to(&meter->mapped, meter->mapped.events);
		while (meter->n_fds) {
			int fd = meter->fds[--meter->n_fds];
			uint64_t id = 0;

			pc_fd_disown(fd);
			if (ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 &&
			    id == meter->ids[meter->n_fds]) {
				/* The daemon's copy would keep it on the counters. */
				if (!meter->stays_enabled)
					ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
				close(fd);
			}
		}
		stop_session(meter);
	}
	pc_increments_release(meter->increments);
	memset(meter, 0, sizeof(*meter));
}
