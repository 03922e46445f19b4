#include "daemon/forwarding/open_events.h"

#include <string.h>
#include <sys/epoll.h>

#include "daemon/counting/counters.h"
#include "daemon/hash.h"
#include "daemon/loop.h"
#include "proto/error.h"

enum {
	STALE_EVENTS_MAX = 256, /* beyond as many as were open at the last recount */
};

static struct open_events {
	struct account *account;
	struct charge charge;
	int epoll;
	uint64_t last_count;
	struct event *timer;
	UT_hash_handle hh;
} * users;

static struct open_events *find(struct account *account)
{
	struct open_events *events;

	HASH_FIND_PTR(users, &account, events);
	return events;
}

static void forget(struct open_events *events)
{
	HASH_DEL(users, events);
	loop_forget(events->timer);
	close_at_exit(&events->epoll);
	charge_release(&events->charge);
	free(events);
}

static uint64_t charged(const struct open_events *events)
{
	return events->charge.amounts[RESOURCE_DESCRIPTORS];
}

static int set_charge(struct open_events *events, uint64_t count)
{
	uint64_t before = charged(events);

	int r = charge_set(&events->charge, RESOURCE_DESCRIPTORS, count);
	if (r == 0)
		r = charge_set(&events->charge, RESOURCE_MEMORY, count * BYTES_PER_DESCRIPTOR);
	if (r < 0)
		charge_set(&events->charge, RESOURCE_DESCRIPTORS, before);
	return r;
}

/* The charge as it stands, if the kernel does not say. */
static uint64_t count_open(const struct open_events *events)
{
	PC_AUTO(fclose)
	FILE *list = fopen(phrase("/proc/self/fdinfo/%d", events->epoll).text, "re");
	uint64_t count = 0;

	for (char line[256]; list && fgets(line, sizeof(line), list);)
		count += strncmp(line, "tfd:", strlen("tfd:")) == 0;
	return list && !ferror(list) ? count : charged(events);
}

/* It takes longer the more events there are, so it comes more rarely then. */
static void recount(struct open_events *events)
{
	uint64_t start_ns = pc_now_ns();

	events->last_count = count_open(events);
	set_charge(events, events->last_count);
	account_spend(events->account, pc_now_ns() - start_ns);
	loop_arm(events->timer, PC_NS_PER_S + events->last_count * PC_NS_PER_MS);
}

static void on_timer(int fd, short what, void *data)
{
	struct open_events *events = data;

	(void)fd, (void)what;
	recount(events);
	if (!charged(events))
		forget(events);
}

static int open_events_new(struct account *account, struct open_events **ret)
{
	struct open_events *events = calloc(1, sizeof(*events));

	if (!events)
		return pc_fail_no_memory();
	events->charge = (struct charge){ .account = account, .is_exported = true };
	events->account = account;
	events->timer = evtimer_new(loop, on_timer, events);
	events->epoll = epoll_create1(EPOLL_CLOEXEC);
	HASH_ADD_PTR(users, account, events);

	int r = events->epoll < 0 ? pc_fail_no_descriptors() : 0;
	if (!events->timer)
		r = pc_fail_no_memory();
	if (r != 0) {
		forget(events);
		return r;
	}
	loop_arm(events->timer, PC_NS_PER_S);
	*ret = events;
	return 0;
}

int open_events_charge(struct account *account)
{
	struct open_events *events = find(account);

	int r = events ? 0 : open_events_new(account, &events);
	if (r != 0 || !events)
		return r;
	if (charged(events) > 2 * events->last_count + STALE_EVENTS_MAX)
		recount(events);
	return set_charge(events, charged(events) + 1);
}

void open_events_refund(struct account *account)
{
	struct open_events *events = find(account);

	set_charge(events, charged(events) - 1);
}

/* Nobody ever waits on the list: a poll of a sampling event would take its holder's wake-up. */
int open_events_add(struct account *account, int fd)
{
	if (epoll_ctl(find(account)->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ 0 }) == 0)
		return 0;
	return pc_fail(
		-EDQUOT,
		"pcd cannot keep track of more events (%m); raise fs.epoll.max_user_watches");
}

bool open_events_recount(struct account *account)
{
	struct open_events *events = find(account);
	uint64_t before = events ? charged(events) : 0;

	if (before)
		recount(events);
	return before && charged(events) < before;
}

void open_events_forget_all(void)
{
	for (struct open_events *events = users, *next; events; events = next) {
		next = events->hh.next;
		forget(events);
	}
}
