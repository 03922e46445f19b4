#include "daemon/events/pmu.h"

#include <dirent.h>
#include <string.h>
#include <utlist.h>

#include "proto/error.h"
#include "proto/text.h"

static struct pmu *pmus;

static bool read_cpus(struct pmu *pmu, const char *file)
{
	char list[PC_CPU_LIST_SIZE];

	if (pc_read_line(list, sizeof(list), "%s/%s", pmu->path, file) < 0)
		return false;
	/* The list is empty while all of the PMU's CPUs are offline. */
	if (*list)
		pc_cpuset_parse(list, &pmu->cpus);
	return true;
}

static int by_name(const struct pmu *a, const struct pmu *b)
{
	return strverscmp(a->name, b->name);
}

static int add_pmu(const char *folder, const char *name)
{
	char line[16];
	uint64_t type;

	if (pc_read_line(line, sizeof(line), "%s/%s/type", folder, name) < 0 ||
	    !pc_text_to_number(line, UINT32_MAX, &type))
		return 0;

	PC_AUTO(free) struct pmu *pmu = calloc(1, sizeof(*pmu));
	if (!pmu || asprintf(&pmu->path, "%s/%s", folder, name) < 0)
		return pc_fail_no_memory();

	pmu->name = strrchr(pmu->path, '/') + 1;
	pmu->type = (uint32_t)type;
	pmu->core = read_cpus(pmu, "cpus") || strcmp(name, "cpu") == 0;
	pmu->cpu_only = !pmu->core && read_cpus(pmu, "cpumask");
	pmu->next = pmus;
	pmus = PC_MOVE(pmu);
	return 0;
}

int pmus_load(const char *folder)
{
	DIR *entries = opendir(folder);
	int r = 0;

	if (!entries)
		return pc_fail(-EOPNOTSUPP,
		               "cannot read %s: %m; pcd needs /sys and a kernel with perf events",
		               folder);
	for (struct dirent *entry; r == 0 && (entry = readdir(entries));)
		r = add_pmu(folder, entry->d_name);
	closedir(entries);
	LL_SORT(pmus, by_name);
	return r;
}

void pmus_unload(void)
{
	while (pmus) {
		struct pmu *pmu = pmus;

		pmus = pmu->next;
		free(pmu->path);
		free(pmu);
	}
}

const struct pmu *pmus_first(void)
{
	return pmus;
}

const struct pmu *pmu_by_name(const char *name)
{
	const struct pmu *pmu = pmus;

	while (pmu && strcasecmp(pmu->name, name) != 0)
		pmu = pmu->next;
	return pmu;
}

const struct pmu *pmu_by_type(uint32_t type)
{
	const struct pmu *pmu = pmus;

	while (pmu && pmu->type != type)
		pmu = pmu->next;
	return pmu;
}

size_t pmus_count_cores(void)
{
	size_t count = 0;

	for (const struct pmu *pmu = pmus; pmu; pmu = pmu->next)
		count += pmu->core;
	return count;
}
