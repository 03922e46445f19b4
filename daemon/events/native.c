/*
 * libpfm4's parser can be crashed by a name, so the server never calls the library. A throw-away
 * child does, holding no descriptor but the pipe for its answer, and the answers are cached.
 */
#include "daemon/events/native.h"

#include <fcntl.h>
#include <perfmon/pfmlib_perf_event.h>
#include <signal.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/wait.h>

#include "daemon/events/pmu.h"
#include "daemon/hash.h"
#include "proto/bounds.h"
#include "proto/close_range.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	CHILD_SECONDS = 2,
	CACHE_MAX = 4096,
};

/* libpfm4's modifiers can also ask for sampling or pinning. Only these fields are taken. */
struct answer {
	int32_t status; /* PFM_SUCCESS or PFM_ERR_* */
	uint32_t type;
	uint64_t config[3];
	bool is_of_model; /* its number holds only for one model of core */
};

struct entry {
	char name[PC_EVENT_NAME_MAX + 1];
	char description[160];
	struct answer answer; /* with a PMU, so that trying each name takes no further child */
};

static struct cached {
	struct answer answer;
	UT_hash_handle hh;
	char name[];
} * cache;

struct child {
	pid_t pid;
	FILE *output;
};

/* Runs job with the pipe as its stdout. */
static int child_start(void (*job)(const char *), const char *argument, struct child *ret)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return pc_errno();
	PC_AUTO(close) int reader = ends[0], writer = ends[1];

	pid_t pid = fork();
	if (pid < 0)
		return pc_errno();
	if (pid == 0) {
		signal(SIGSEGV, SIG_DFL);
		__fpurge(stdout);
		dup2(writer, STDOUT_FILENO);
		close(STDIN_FILENO);
		pc_close_from(STDERR_FILENO);
		alarm(CHILD_SECONDS);
		if (pfm_initialize() == PFM_SUCCESS)
			job(argument);
		fflush(stdout);
		_exit(EXIT_SUCCESS);
	}

	*ret = (struct child){ pid, fdopen(reader, "r") };
	if (ret->output)
		pc_move_fd(&reader);
	return 0;
}

static bool child_read(const struct child *child, void *record, size_t size)
{
	return child->output && fread(record, size, 1, child->output) == 1;
}

static void child_finish(struct child *child)
{
	if (child->output)
		fclose(child->output);
	TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
}

/* Intel's architectural events count as a core PMU too, whatever the model. */
static bool is_model(const pfm_pmu_info_t *pmu)
{
	return pmu->type == PFM_PMU_TYPE_CORE && pmu->pmu != PFM_PMU_INTEL_X86_ARCH;
}

static bool is_of_model(int index)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

	return pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) == PFM_SUCCESS &&
	       pfm_get_pmu_info(event.pmu, &pmu) == PFM_SUCCESS && is_model(&pmu);
}

static struct answer ask_libpfm(const char *name)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t argument = { .attr = &attr, .size = sizeof(argument) };
	int status =
		pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &argument);

	return (struct answer){ status,
		                attr.type,
		                { attr.config, attr.config1, attr.config2 },
		                status == PFM_SUCCESS && is_of_model(argument.idx) };
}

static void encode_in_child(const char *name)
{
	struct answer answer = ask_libpfm(name);

	fwrite(&answer, sizeof(answer), 1, stdout);
}

static void remember(const char *name, const struct answer *answer)
{
	struct cached *cached;

	HASH_FIND_STR(cache, name, cached);
	if (cached || !(cached = malloc(sizeof(*cached) + strlen(name) + 1)))
		return;
	if (HASH_COUNT(cache) == CACHE_MAX)
		native_forget();
	cached->answer = *answer;
	memcpy(cached->name, name, strlen(name) + 1);
	HASH_ADD_STR(cache, name, cached);
}

static int encode(const char *name, struct answer *ret)
{
	struct cached *cached;
	struct child child = { 0 };

	HASH_FIND_STR(cache, name, cached);
	if (cached) {
		*ret = cached->answer;
		return 0;
	}

	int r = child_start(encode_in_child, name, &child);
	if (r < 0)
		return pc_fail(-EIO, "pcd cannot look up '%s': %s", pc_quote(name).text,
		               strerror(-r));
	bool answered = child_read(&child, ret, sizeof(*ret));
	child_finish(&child);
	if (!answered)
		return pc_fail(-EINVAL, "libpfm4 cannot parse '%s'; give fewer unit masks",
		               pc_quote(name).text);
	remember(name, ret);
	return 0;
}

/* libpfm4 would accept "u=0" and its like, and its choice of modes would then be dropped. */
static bool has_mode_attribute(const char *name)
{
	static const char *const modes[] = { "u", "k", "h", "mg", "mh" };

	for (const char *at = name; (at = strpbrk(at, ":."));) {
		size_t length = strcspn(++at, ":.=");

		for (size_t i = 0; i < PC_LENGTH(modes); i++)
			if (length == strlen(modes[i]) && strncasecmp(at, modes[i], length) == 0)
				return true;
	}
	return false;
}

int native_resolve(const char *name, struct event_code *ret)
{
	struct answer answer = { 0 };

	int r = encode(name, &answer);
	if (r < 0)
		return r;
	if (answer.status == PFM_ERR_NOTFOUND || answer.status == PFM_ERR_ATTR)
		return 0;
	if (answer.status != PFM_SUCCESS)
		return pc_fail(-EINVAL,
		               "event '%s': %s; 'pcctl events --all' lists the valid forms",
		               pc_quote(name).text, pfm_strerror(answer.status));
	if (has_mode_attribute(name))
		return pc_fail(-EINVAL,
		               "event '%s' chooses a mode in libpfm4's way; end it with :u, :k or "
		               ":uk instead",
		               pc_quote(name).text);

	/* On hybrid Intel, the P-cores' type is also that of a raw event, which is for every core.
	 */
	*ret = (struct event_code){ .type = answer.type,
		                    .names_pmu = answer.is_of_model && pmus_count_cores() > 1 &&
		                                 pmu_by_type(answer.type) };
	memcpy(ret->config, answer.config, sizeof(ret->config));
	return 1;
}

static void find_anywhere_in_child(const char *name)
{
	bool exists = false;

	/* It reads this as it starts, and then looks at an absent PMU if that is named. */
	pfm_terminate();
	setenv("LIBPFM_ENCODE_INACTIVE", "1", true);
	pfm_initialize();
	for (pfm_pmu_t id = 0; !exists && id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		exists = pfm_get_pmu_info(id, &pmu) == PFM_SUCCESS &&
		         pfm_find_event(phrase("%s::%s", pmu.name, name).text) >= 0;
	}
	fwrite(&exists, sizeof(exists), 1, stdout);
}

bool native_exists_anywhere(const char *name)
{
	struct child child = { 0 };
	char exists = 0;

	if (child_start(find_anywhere_in_child, name, &child) < 0)
		return false;
	child_read(&child, &exists, sizeof(exists));
	child_finish(&child);
	return exists;
}

static void write_entry(const char *event, const char *mask, const char *description)
{
	struct entry entry = { 0 };

	snprintf(entry.name, sizeof(entry.name), "%s%s%s", event, *mask ? ":" : "", mask);
	pc_text_escape(description, PC_ESCAPE_CONTROLS, entry.description,
	               sizeof(entry.description));
	alarm(CHILD_SECONDS); /* for each entry, so that a busy machine gets them all */
	if (pmus_count_cores())
		entry.answer = ask_libpfm(entry.name);
	fwrite(&entry, sizeof(entry), 1, stdout);
}

static void list_event(int index)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_masks = false;

	if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK) {
			write_entry(event.name, mask.name, mask.desc);
			has_masks = true;
		}
	}
	if (!has_masks)
		write_entry(event.name, "", event.desc);
}

/* The next core PMU of this machine after the given one. False when there is none. */
static bool next_core_pmu(pfm_pmu_info_t *pmu)
{
	for (pfm_pmu_t id = pmu->pmu + 1; id < PFM_PMU_MAX; id++) {
		*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
		if (pfm_get_pmu_info(id, pmu) == PFM_SUCCESS && pmu->is_present &&
		    pmu->type == PFM_PMU_TYPE_CORE)
			return true;
	}
	return false;
}

static void list_in_child(const char *unused)
{
	(void)unused;
	for (pfm_pmu_info_t pmu = { 0 }; next_core_pmu(&pmu);)
		for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index))
			list_event(index);
}

static void name_model_in_child(const char *unused)
{
	(void)unused;
	for (pfm_pmu_info_t pmu = { 0 }; next_core_pmu(&pmu);)
		if (is_model(&pmu))
			write_entry(pmu.name, "", "");
}

const char *native_model(void)
{
	static struct entry model;
	static bool has_asked;
	struct child child = { 0 };

	if (!has_asked && child_start(name_model_in_child, NULL, &child) == 0) {
		child_read(&child, &model, sizeof(model));
		model.name[sizeof(model.name) - 1] = '\0';
		child_finish(&child);
		has_asked = true;
	}
	return model.name;
}

void native_visit(event_visitor *visit)
{
	struct child child = { 0 };
	struct entry entry;

	if (child_start(list_in_child, NULL, &child) < 0)
		return;
	while (child_read(&child, &entry, sizeof(entry))) {
		entry.name[sizeof(entry.name) - 1] = '\0';
		entry.description[sizeof(entry.description) - 1] = '\0';
		if (pmus_count_cores())
			remember(entry.name, &entry.answer);
		visit(entry.name, "native", entry.description);
	}
	child_finish(&child);
}

void native_forget(void)
{
	HASH_FREE_ALL(cache);
}
