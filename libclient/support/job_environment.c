#include "libclient/support/job_environment.h"

#include "proto/text.h"

static const char *first_variable(const char *const *names)
{
	const char *value = NULL;

	while (*names && !(value = getenv(*names)))
		names++;
	return value ? value : "";
}

const char *pc_own_job(void)
{
	static const char *const names[] = { "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID",
		                             "FLUX_JOB_ID", NULL };

	return first_variable(names);
}

int32_t pc_own_rank(void)
{
	static const char *const names[] = {
		"OMPI_COMM_WORLD_RANK", "ALPS_APP_PE", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID", NULL
	};
	uint64_t rank;

	return pc_text_to_number(first_variable(names), INT32_MAX, &rank) ? (int32_t)rank : -1;
}
