#include "libclient/forward/events.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>

#include "libclient/forward/client.h"
#include "libclient/forward/pinned.h"
#include "libclient/forward/variables.h"

enum {
	PAGE_EVENTS = 256,
	ATTR_SIZE_MAX = 4096,
};

/*
 * Only the thread that opens or closes a descriptor changes its entry, so there is no lock. An
 * entry is stale if its descriptor was closed behind our back, as by dup2(), so its id is checked.
 */
struct entry {
	_Atomic uint64_t id;   /* 0 for none */
	pid_t process, thread; /* that opened it */
	bool leads;
	struct pinned pinned;
};

/* As many as fs.nr_open allows by default. */
static struct entry *_Atomic pages[(1 << 20) / PAGE_EVENTS];
static _Atomic int n_numbers;

static struct entry *find(int fd)
{
	struct entry *page = fd >= 0 && fd < n_numbers ? pages[fd / PAGE_EVENTS] : NULL;

	return page ? &page[fd % PAGE_EVENTS] : NULL;
}

static struct entry *find_or_add(int fd)
{
	if ((size_t)fd / PAGE_EVENTS >= PC_LENGTH(pages))
		return NULL;
	if (!pages[fd / PAGE_EVENTS]) {
		struct entry *none = NULL, *page = calloc(PAGE_EVENTS, sizeof(*page));

		if (!atomic_compare_exchange_strong(&pages[fd / PAGE_EVENTS], &none, page))
			free(page);
	}
	for (int known = n_numbers;
	     known <= fd && !atomic_compare_exchange_weak(&n_numbers, &known, fd + 1);)
		continue;
	return find(fd);
}

/* A child has its parent's entries, and after vfork() even shares them. */
static struct entry *find_own(int fd)
{
	struct entry *entry = find(fd);

	return entry && entry->id && entry->process == getpid() ? entry : NULL;
}

void events_note_close(int fd)
{
	struct entry *entry = find_own(fd);
	uint64_t id = entry ? atomic_exchange(&entry->id, 0) : 0;
	int saved_errno = errno;

	if (!id)
		return;
	pinned_finish(&entry->pinned, (struct held_event){ fd, id });
	if (entry->leads)
		client.release(id);
	errno = saved_errno;
}

__attribute__((destructor)) static void check_pinned_at_exit(void)
{
	for (int fd = 0; fd < n_numbers; fd++) {
		struct entry *entry = find_own(fd);

		if (entry)
			pinned_finish(&entry->pinned, (struct held_event){ fd, entry->id });
	}
}

void events_switch_own(bool enables)
{
	pid_t thread = gettid();

	for (int fd = 0; fd < n_numbers; fd++) {
		const struct entry *entry = find(fd);

		if (entry && entry->thread == thread &&
		    held_event_is_intact((struct held_event){ fd, entry->id }))
			ioctl(fd, enables ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

static void remember(int fd, const struct pc_forward_call *call, int group_fd, uint64_t asked_ns)
{
	const struct perf_event_attr *attr = call->attr;
	struct entry *entry = find_or_add(fd), *leader = find_own(group_fd);
	struct held_event event = { fd, event_id_of(fd) };

	if (leader && (attr->read_format & PERF_FORMAT_GROUP))
		pinned_leave_group(&leader->pinned);
	if (!entry)
		return;
	events_note_close(fd);
	entry->process = getpid();
	entry->thread = gettid();
	entry->leads = !call->leader;
	pinned_begin(&entry->pinned, call, event, asked_ns);
	entry->id = event.id;
}

/* As the kernel does it. Returns the size, or -errno. */
static int check_size(struct perf_event_attr *attr)
{
	if (!attr)
		return -EFAULT;
	if (attr->size && (attr->size < PERF_ATTR_SIZE_VER0 || attr->size > ATTR_SIZE_MAX)) {
		attr->size = sizeof(*attr);
		return -E2BIG;
	}
	return attr->size ? (int)attr->size : PERF_ATTR_SIZE_VER0;
}

static int make_call(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
                     unsigned long flags, struct pc_forward_call *ret)
{
	int size = check_size(attr);

	if (size < 0)
		return size;
	if (flags & ~(PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP))
		return -EINVAL;
	if (flags & PERF_FLAG_PID_CGROUP)
		pid = -1;
	*ret = (struct pc_forward_call){
		.attr = attr, .attr_size = (size_t)size, .tid = pid ? pid : gettid(), .cpu = cpu
	};
	return group_fd == -1 || (ret->leader = event_id_of(group_fd)) ? 0 : -EBADF;
}

/* One that perf_event_open could give, for a request that failed. */
static int errno_for(int error)
{
	if (error == -EDQUOT || error == -EMFILE)
		return EMFILE;
	return error == -EINVAL || error == -ENOMEM ? -error : EACCES;
}

static void explain(const struct pc_forward_call *call, int error)
{
	const struct perf_event_attr *attr = call->attr;

	if (getenv(PC_FORWARD_VERBOSE_VARIABLE))
		dprintf(STDERR_FILENO, "libpcclient: event %u:%#llx on thread %d: %s: %s\n",
		        attr->type, attr->config, call->tid, strerror(error), client.last_error());
}

bool events_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
                 unsigned long flags, long *ret)
{
	struct pc_forward_call call = { 0 };
	struct pc_forwarded answer = { 0 };
	int saved_errno = errno;

	*ret = -1;
	int r = make_call(attr, pid, cpu, group_fd, flags, &call);
	if (r != 0) {
		errno = -r;
		return true;
	}
	if (!client_load())
		return false;

	uint64_t asked_ns = pc_now_ns();
	r = client.open(&call, &answer);
	if (r < 0)
		client.warn(PC_TOPIC_FAILURE, "perf_event_open is not forwarded: %s",
		            client.last_error());
	if (pc_daemon_is_away(r))
		return false;
	if (r < 0 || answer.fd < 0) {
		int error = r < 0 ? errno_for(r) : -answer.fd;

		explain(&call, error);
		errno = error;
		return true;
	}

	if (!(flags & PERF_FLAG_FD_CLOEXEC))
		fcntl(answer.fd, F_SETFD, 0);
	remember(answer.fd, &call, group_fd, asked_ns);
	*ret = answer.fd;
	errno = saved_errno;
	return true;
}
