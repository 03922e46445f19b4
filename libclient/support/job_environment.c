#include "libclient/support/job_environment.h"

#include <fcntl.h>
#include <string.h>

enum {
	READ_SIZE = 16384,
};

/* The innermost launcher comes first: mpirun's ranks inherit the variables of a Slurm job. */
static const struct launcher {
	const char *rank, *size, *local_size;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE" },
	{ "ALPS_APP_PE", NULL, NULL },
	{ "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS" },
	{ "PMIX_RANK", NULL, NULL },
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL },
};

/* Entries that each end with a NUL, as /proc has them. NULL stands for this process's own. */
struct environment {
	char *entries;
	size_t size;
};

static const char *variable(const struct environment *environment, const char *name)
{
	size_t length = strlen(name);

	if (!environment)
		return getenv(name);
	for (size_t at = 0; at < environment->size; at += strlen(environment->entries + at) + 1) {
		const char *entry = environment->entries + at;

		if (strncmp(entry, name, length) == 0 && entry[length] == '=')
			return entry + length + 1;
	}
	return NULL;
}

static int32_t number_in(const struct environment *environment, const char *name, int32_t otherwise)
{
	const char *text = name ? variable(environment, name) : NULL;
	uint64_t number;

	return text && pc_text_to_number(text, INT32_MAX, &number) ? (int32_t)number : otherwise;
}

static struct launcher find_launcher(const struct environment *environment)
{
	for (size_t i = 0; i < PC_LENGTH(launchers); i++)
		if (variable(environment, launchers[i].rank))
			return launchers[i];
	return (struct launcher){ 0 };
}

static int32_t launched_rank(const struct environment *environment)
{
	const char *name = find_launcher(environment).rank;
	int32_t rank = number_in(environment, name, -1);
	bool is_batch_script = name && rank == 0 && strcmp(name, "SLURM_PROCID") == 0 &&
	                       variable(environment, "SLURM_JOB_NODELIST") &&
	                       !variable(environment, "SLURM_STEP_ID");

	return is_batch_script ? -1 : rank;
}

static const char *job_in(const struct environment *environment)
{
	static const char *const names[] = { "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID",
		                             "FLUX_JOB_ID" };
	const char *job = NULL;

	for (size_t i = 0; !job && i < PC_LENGTH(names); i++)
		job = variable(environment, names[i]);
	return job ? job : "";
}

const char *pc_own_job(void)
{
	return job_in(NULL);
}

int32_t pc_own_rank(void)
{
	return number_in(NULL, find_launcher(NULL).rank, -1);
}

int32_t pc_launched_rank(void)
{
	return launched_rank(NULL);
}

int32_t pc_launch_size(void)
{
	return number_in(NULL, find_launcher(NULL).size, 0);
}

int32_t pc_local_ranks(void)
{
	int64_t n_nodes = number_in(NULL, "SLURM_STEP_NUM_NODES", 1);
	int64_t size = number_in(NULL, find_launcher(NULL).size,
	                         number_in(NULL, "SLURM_STEP_NUM_TASKS", 0));

	return number_in(NULL, find_launcher(NULL).local_size,
	                 n_nodes ? (int32_t)((size + n_nodes - 1) / n_nodes) : 0);
}

static void environment_clear_at_exit(struct environment *environment)
{
	free(environment->entries);
}

/* It is empty unless all of it could be read. */
static struct environment environment_of(pid_t pid)
{
	PC_AUTO(close) int fd = open(phrase("/proc/%d/environ", pid).text, O_RDONLY | O_CLOEXEC);
	PC_AUTO(free) char *entries = NULL;
	size_t size = 0;

	for (ssize_t length = 1; fd >= 0 && length > 0; size += (size_t)length) {
		char *grown = realloc(entries, size + READ_SIZE + 1);

		if (!grown)
			break;
		entries = grown;
		length = read(fd, entries + size, READ_SIZE);
		if (length == 0) {
			entries[size] = '\0';
			return (struct environment){ PC_MOVE(entries), size };
		}
	}
	return (struct environment){ 0 };
}

int32_t pc_rank_of_process(pid_t pid)
{
	PC_AUTO(environment_clear) struct environment environment = environment_of(pid);

	return launched_rank(&environment);
}

struct phrase pc_job_of_process(pid_t pid)
{
	PC_AUTO(environment_clear) struct environment environment = environment_of(pid);

	return phrase("%s", job_in(&environment));
}
