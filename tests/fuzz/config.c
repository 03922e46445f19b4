/* pcd.conf. No watch that is accepted may follow the root cgroup. */
#include <grp.h>

#include "daemon/counting/cgroup_pattern.h"
#include "daemon/log.h"
#include "daemon/sessions/config.h"
#include "proto/job_folder.h"
#include "tests/fuzz/fuzz.h"

__typeof__(getgrnam) __wrap_getgrnam;

/* The real one could put each made-up name to the site's directory. */
struct group *__wrap_getgrnam(const char *name)
{
	(void)name;
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct config loaded;
	char id[PC_JOB_ID_MAX + 1];

	log_set_threshold(LOG_EMERG);
	int r = config_load(as_file(data, size), false, &loaded);
	require_message(r);
	if (r < 0)
		return 0;

	cgroup_patterns_find_job(loaded.job_cgroups, "/system.slice/slurmstepd.scope/job_1/x", id,
	                         sizeof(id));
	for (size_t i = 0; i < loaded.n_watches; i++)
		REQUIRE(!(cgroup_patterns_fit(loaded.watches[i].cgroups, "") & PATTERN_MATCHES));
	return 0;
}
