#include "libclient/gperftools/environment.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>

#include "libclient/support/job_environment.h"
#include "proto/text.h"

/* A process leaves these for the programs that it starts or becomes. Each is "PID:VALUE". */
#define CLAIMED_FILE "PC_CPUPROFILE_FILE"
#define RUNNING_PROFILE "PC_CPUPROFILE_ID"

void complain(const char *format, ...)
{
	char line[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	fprintf(stderr, "libpcclient: %s\n", line);
}

/* Empty if it is not set. */
static struct phrase setting(const char *name)
{
	const char *value = secure_getenv(name);
	struct phrase copy = phrase("%s", value ? value : "");

	return phrase("%s", pc_text_trim(copy.text));
}

bool environment_read_rate(uint64_t *ret)
{
	struct phrase rate = setting("CPUPROFILE_FREQUENCY");

	*ret = 0;
	if (*rate.text && !pc_text_to_number(rate.text, UINT32_MAX, ret)) {
		complain("CPUPROFILE_FREQUENCY takes a whole number of samples a second, not '%s'",
		         pc_quote(rate.text).text);
		return false;
	}
	/* As in gperftools, any value turns it on. */
	if (secure_getenv("CPUPROFILE_REALTIME"))
		complain("CPUPROFILE_REALTIME has no effect: a thread is sampled only while it "
		         "runs, "
		         "so the profile will not show waiting");
	return true;
}

/* Whoever set it is going to send that signal, which would end the program. */
static void refuse_switch_signal(const char *text)
{
	struct sigaction action;
	uint64_t number;

	/* Ignoring SIGCHLD would break wait(), and that signal is harmless. */
	if (pc_text_to_number(text, NSIG - 1, &number) && number != SIGCHLD &&
	    sigaction((int)number, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
		signal((int)number, SIG_IGN);
	complain("CPUPROFILESIGNAL is not supported, so signal %s will start no profile; run "
	         "'pcctl record -p %d' when you want one",
	         pc_quote(text).text, getpid());
}

struct note {
	const char *value; /* empty if there is none */
	bool is_own;
};

static struct note read_note(const char *name)
{
	const char *text = secure_getenv(name);
	const char *colon = text ? strchr(text, ':') : NULL;

	return colon ? (struct note){ colon + 1, strtol(text, NULL, 10) == getpid() }
	             : (struct note){ "", false };
}

/* bash has a setenv() of its own, whose value it overwrites with the inherited one as it starts. */
static bool leave_note(const char *name, const char *value)
{
	__typeof__(setenv) *of_libc = dlsym(RTLD_NEXT, "setenv");
	PC_AUTO(free) char *text = NULL;

	return asprintf(&text, "%d:%s", getpid(), value) >= 0 &&
	       (of_libc ? of_libc : setenv)(name, text, 1) == 0;
}

void environment_note_profile(uint64_t id)
{
	leave_note(RUNNING_PROFILE, phrase("%" PRIu64, id).text);
}

uint64_t environment_profile_before_exec(void)
{
	struct note note = read_note(RUNNING_PROFILE);

	return note.is_own ? strtoull(note.value, NULL, 10) : 0;
}

/* A process keeps its file through an exec, as when taskset or a script starts the program. */
static bool claim(const char *path)
{
	struct note note = read_note(CLAIMED_FILE);

	return strcmp(note.value, path) == 0 ? note.is_own : leave_note(CLAIMED_FILE, path);
}

static bool wants_pid(void)
{
	struct phrase value = setting("CPUPROFILE_USE_PID");

	return strspn(value.text, "1tTyY") > 0;
}

/* With the suffixes that gperftools' users know. NULL without memory. */
static char *claim_own_name(const char *asked)
{
	PC_AUTO(free) char *path = NULL;
	int32_t rank = pc_launched_rank();
	char *with_pid;

	if (asprintf(&path, "%s%s", asked, rank < 0 ? "" : phrase(".rank-%d", rank).text) < 0)
		return NULL;
	if (!wants_pid() && claim(path))
		return PC_MOVE(path);
	return asprintf(&with_pid, "%s_%d", path, getpid()) < 0 ? NULL : with_pid;
}

char *environment_claim_path(void)
{
	const char *asked = secure_getenv("CPUPROFILE");
	struct phrase switch_signal = setting("CPUPROFILESIGNAL");

	/* It would let the caller overwrite the files of the program's owner. */
	if (!asked && getenv("CPUPROFILE"))
		complain("CPUPROFILE is ignored in a setuid or otherwise privileged program");
	if (!asked || !*setting("CPUPROFILE").text)
		return NULL;
	if (*switch_signal.text) {
		refuse_switch_signal(switch_signal.text);
		return NULL;
	}

	PC_AUTO(free) char *copy = strdup(asked);
	char *path = copy ? claim_own_name(pc_text_trim(copy)) : NULL;
	if (!path)
		complain("CPUPROFILE gives no profile: out of memory");
	return path;
}
