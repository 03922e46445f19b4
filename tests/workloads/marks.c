/* Steps that call libpcclient. With VERBOSE set, each failure is printed on stdout. */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pcclient.h>
#include <pthread.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "proto/base.h"
#include "tests/workloads/steps.h"

static struct pc_task *tasks[8];
static _Thread_local struct pc_set *set;

/* Those that tests look for. glibc has strerrorname_np() only from 2.32 on. */
static const char *error_name(int error)
{
	return error == EINVAL         ? "EINVAL"
	       : error == ENAMETOOLONG ? "ENAMETOOLONG"
	                               : strerror(error);
}

static void report(int result)
{
	if (result < 0 && getenv("VERBOSE"))
		dprintf(STDOUT_FILENO, "%s: %s\n", error_name(-result), pc_last_error());
}

/* Every name passes through the same buffer, so only its content can tell them apart. */
static char **mark(int (*call)(const char *), char **rest)
{
	static _Thread_local char name[1024];
	size_t length = strnlen(*rest, sizeof(name) - 1);

	memcpy(name, *rest, length);
	name[length] = '\0';
	report(call(strcmp(name, "NULL") == 0 ? NULL : name));
	return rest + 1;
}

static char **begin(char **rest)
{
	return mark(pc_region_begin, rest);
}

static char **end(char **rest)
{
	return mark(pc_region_end, rest);
}

static char **begin_phase(char **rest)
{
	return mark(pc_phase_begin, rest);
}

static char **end_phase(char **rest)
{
	return mark(pc_phase_end, rest);
}

static char **start_set(char **rest)
{
	bool of_process = strcmp(*rest, "process") == 0;

	if (pc_set_open(NULL, of_process ? PC_SCOPE_PROCESS : PC_SCOPE_THREAD, &set) < 0 ||
	    pc_set_start(set) < 0)
		errx(1, "%s", pc_last_error());
	return rest + 1;
}

/* In the shape of pcctl's JSON, so that the same checks serve. */
static void print_reading(const struct pc_reading *reading)
{
	static const char *const statuses[] = { "exact", "estimated", "partial", "not-counted" };

	flockfile(stdout);
	printf("{\"counts\": [");
	for (size_t i = 0; i < pc_reading_size(reading); i++) {
		const struct pc_value *value = pc_reading_value(reading, i);

		printf("%s{\"event\": \"%s\", \"value\": %jd, \"status\": \"%s\"}", i ? ", " : "",
		       value->event, (intmax_t)value->count, statuses[value->status]);
	}
	printf("]}\n");
	fflush(stdout);
	funlockfile(stdout);
}

static char **stop_set(char **rest)
{
	const struct pc_reading *reading;

	if (pc_set_stop(set, &reading) < 0)
		errx(1, "%s", pc_last_error());
	print_reading(reading);
	pc_set_close(PC_MOVE(set));
	return rest;
}

static char **many_names(char **rest)
{
	char name[24];

	for (uint64_t i = 0; i < number(*rest); i++) {
		snprintf(name, sizeof(name), "n%ju", (uintmax_t)i);
		report(pc_region_begin(name));
		report(pc_region_end(name));
	}
	return rest + 1;
}

static char **switch_task(char **rest)
{
	struct pc_task **task = &tasks[number(*rest) % PC_LENGTH(tasks)];

	if (task != tasks && !*task)
		report(pc_task_new(task));
	report(pc_task_switch(*task));
	return rest + 1;
}

static char **free_task(char **rest)
{
	pc_task_free(PC_MOVE(tasks[number(*rest) % PC_LENGTH(tasks)]));
	return rest + 1;
}

/* No handler of pthread_atfork() runs. */
static char **raw_fork(char **rest)
{
	if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
		pc_region_end(*rest);
		_exit(0);
	}

	int status;
	if (wait(&status) < 0 || status)
		abort();
	return rest + 1;
}

static char **forbid_calls(char **rest)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);

	seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(exit_group), 0);
	if (strcmp(*rest, "but-read") == 0) {
		seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(read), 0);
		seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1,
		                 SCMP_A1(SCMP_CMP_EQ, F_GETSIG, 0));
		seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(ioctl), 1,
		                 SCMP_A1(SCMP_CMP_EQ, PERF_EVENT_IOC_PERIOD, 0));
	}
	if (seccomp_load(filter) < 0)
		abort();
	return rest + 1;
}

static char **refuse_ioctl(char **rest)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ioctl), 0);
	if (seccomp_load(filter) < 0)
		abort();
	seccomp_release(filter);
	return rest;
}

/* The first is a handle, and the others are the same text at other addresses. */
static char **every_spelling(char **rest)
{
	const char *names[] = { pc_region_handle((char[]){ "spelt" }), "spelt",
		                (char[]){ "spelt" } };

	if (pc_region_handle("spelt") != names[0])
		abort();
	for (size_t i = 0; i < PC_LENGTH(names) * PC_LENGTH(names); i++) {
		report(pc_region_begin(names[i / PC_LENGTH(names)]));
		report(pc_region_end(names[i % PC_LENGTH(names)]));
	}
	return rest;
}

static char **print_reads(char **rest)
{
	PC_AUTO(fclose) FILE *file = fopen("/proc/thread-self/io", "r");
	long reads;

	if (!file || fscanf(file, "rchar: %*d wchar: %*d syscr: %ld", &reads) != 1)
		abort();
	dprintf(STDOUT_FILENO, "%ld\n", reads);
	return rest;
}

static char **print_records(char **rest)
{
	PC_AUTO(fclose) FILE *maps = fopen("/proc/self/maps", "r");
	size_t page_size = (size_t)getpagesize();
	char line[512], *start, *end;

	while (maps && fgets(line, sizeof(line), maps)) {
		if (!strstr(line, "[perf_event]") ||
		    sscanf(line, "%p-%p", (void **)&start, (void **)&end) != 2 ||
		    end != start + 2 * page_size)
			continue;

		size_t head = ((const struct perf_event_mmap_page *)start)->data_head;
		for (size_t at = 0; at < head && at < page_size;) {
			const struct perf_event_header *record = (void *)(start + page_size + at);

			dprintf(STDOUT_FILENO, "type %u, %u bytes\n", record->type, record->size);
			at += record->size;
		}
	}
	return rest;
}

static char **allocate(char **rest)
{
	void *volatile memory = malloc(1);

	free(memory);
	return rest;
}

static char **cancel_self(char **rest)
{
	pthread_cancel(pthread_self());
	return rest;
}

static struct pc_session *session;

static char **start_session(char **rest)
{
	if (pc_session_start(NULL, &session) < 0)
		errx(1, "%s", pc_last_error());
	return rest;
}

static char **read_session(char **rest)
{
	report(pc_session_read(session, NULL));
	return rest;
}

static char **stop_session(char **rest)
{
	struct pc_reading *reading;

	if (pc_session_stop(session, &reading) < 0)
		errx(1, "%s", pc_last_error());
	print_reading(reading);
	pc_reading_free(reading);
	pc_session_free(PC_MOVE(session));
	return rest;
}

static char **change_folder(char **rest)
{
	if (chdir(*rest) < 0)
		abort();
	return rest + 1;
}

const struct step *more_steps(void)
{
	static const struct step steps[] = {
		{ "begin", begin },                 /* NAME, or NULL */
		{ "end", end },                     /* NAME */
		{ "begin-phase", begin_phase },     /* NAME */
		{ "end-phase", end_phase },         /* NAME */
		{ "start-set", start_set },         /* thread or process: of PC_EVENTS */
		{ "stop-set", stop_set },           /* prints its values as JSON */
		{ "many-names", many_names },       /* N: one call of each */
		{ "task", switch_task },            /* 1 to 7, or 0 for the thread's own code */
		{ "free-task", free_task },         /* 1 to 7 */
		{ "raw-fork", raw_fork },           /* NAME: the child ends that region */
		{ "forbid-calls", forbid_calls },   /* all or but-read: any system call kills */
		{ "start-session", start_session }, /* of PC_EVENTS, on this process */
		{ "read-session", read_session },
		{ "stop-session", stop_session }, /* prints its values as JSON */
		{ "allocate", allocate },
		{ "cancel-self", cancel_self }, /* at the next cancellation point */
		{ "cd", change_folder },        /* FOLDER */
		{ "refuse-ioctl", refuse_ioctl },
		{ "every-spelling", every_spelling }, /* nine calls of the region "spelt" */
		{ "print-reads", print_reads },       /* how many this thread has made */
		{ "print-records", print_records },   /* in the rings of its counters */
		{ 0 },
	};

	return steps;
}

__attribute__((constructor)) static void before_main(void)
{
	if (getenv("MARK_CONSTRUCTOR"))
		pc_region_begin("whole");
}

__attribute__((destructor)) static void after_main(void)
{
	if (getenv("MARK_CONSTRUCTOR"))
		pc_region_end("whole");
}
