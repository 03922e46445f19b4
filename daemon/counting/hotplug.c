/*
 * The kernel's uevents are read directly. libsystemd's sd_device_monitor can listen only to what
 * udevd passes on, and that never arrives on a machine without udevd, or in the network namespace
 * that the unit's PrivateNetwork gives the daemon. The kernel's own reach every such namespace.
 */
#include "daemon/counting/hotplug.h"

#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>

#include "daemon/counting/attach_cpus.h"
#include "daemon/counting/mux.h"
#include "daemon/log.h"
#include "daemon/loop.h"

#include "proto/error.h"

enum {
	/* A driver adds its PMUs one by one, and may add their events after it has announced them.
	 */
	PMUS_SETTLE_MS = 250,
};

static int uevents = -1;
static struct event *readable, *pmus_settled;
static void (*after_cpu_change)(void), (*after_pmu_change)(void);

/* Groups are shared, so all let go of the old descriptors before any opens new ones. */
static void on_cpu_change(int cpu, bool is_online)
{
	for (struct counters *counters = counters_on_cpus(); counters; counters = counters->next)
		counters_retire_cpu(counters, cpu);

	for (struct counters *counters = counters_on_cpus(); is_online && counters;
	     counters = counters->next)
		if (counters_revive_cpu(counters, cpu) < 0)
			log_limited(LOG_WARNING, "CPU %d is lost: %s", cpu, pc_error_message());
	/* A kind of core that is wholly offline may have given other answers. */
	constraints_forget();
	mux_replan();
	after_cpu_change();
}

/* Some events were lost, so any CPU may have been away. */
static void on_overflow(void)
{
	struct pc_cpuset present = { 0 }, online = { 0 };

	pc_cpuset_present(&present);
	pc_cpuset_online(&online);
	for (int cpu = -1; (cpu = pc_cpuset_next(&present, cpu)) >= 0;)
		on_cpu_change(cpu, pc_cpuset_has(&online, cpu));
	loop_arm(pmus_settled, PMUS_SETTLE_MS * PC_NS_PER_MS);
}

static void on_pmus_settled(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	after_pmu_change();
}

void hotplug_catch_up(void)
{
	struct pc_cpuset online;

	if (pc_cpuset_online(&online) < 0)
		return;
	for (struct counters *counters = counters_on_cpus(); counters; counters = counters->next) {
		for (size_t i = 0; i < counters->n_contexts; i++) {
			int cpu = counters->contexts[i].id;

			if (pc_cpuset_has(&online, cpu))
				counters_revive_cpu(counters, cpu);
			else
				counters_retire_cpu(counters, cpu);
		}
	}
	mux_replan();
}

/* A uevent is "ACTION@DEVPATH" and then its variables, each of which ends with a null byte. */
static void on_readable(int fd, short what, void *data)
{
	static const char of_pmu[] = "\0SUBSYSTEM=event_source";
	char message[1024] = "", action[8];
	int cpu;

	(void)what, (void)data;
	if (read(fd, message, sizeof(message) - 1) < 0 && errno == ENOBUFS)
		on_overflow();
	if (memmem(message, sizeof(message), of_pmu, sizeof(of_pmu)))
		loop_arm(pmus_settled, PMUS_SETTLE_MS * PC_NS_PER_MS);
	if (sscanf(message, "%7[a-z]@/devices/system/cpu/cpu%d", action, &cpu) != 2 ||
	    (strcmp(action, "online") != 0 && strcmp(action, "offline") != 0))
		return;
	log_limited(LOG_INFO, "CPU %d is %s", cpu, action);
	on_cpu_change(cpu, strcmp(action, "online") == 0);
}

void hotplug_start(void (*after_cpus)(void), void (*after_pmus)(void))
{
	/* Only the kernel and root can send to this group. */
	const struct sockaddr_nl from_kernel = { .nl_family = AF_NETLINK, .nl_groups = 1 };

	after_cpu_change = after_cpus;
	after_pmu_change = after_pmus;
	uevents = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
	                 NETLINK_KOBJECT_UEVENT);
	if (uevents < 0 ||
	    bind(uevents, (const struct sockaddr *)&from_kernel, sizeof(from_kernel)) < 0 ||
	    !(pmus_settled = evtimer_new(loop, on_pmus_settled, NULL)) ||
	    !(readable = loop_watch(uevents, on_readable, NULL)))
		log_line(LOG_WARNING, "cannot follow CPU hotplug (%m); a CPU that comes back will "
		                      "not be counted");
}

void hotplug_stop(void)
{
	loop_forget(PC_MOVE(readable));
	loop_forget(PC_MOVE(pmus_settled));
	if (uevents >= 0)
		close(pc_move_fd(&uevents));
}
