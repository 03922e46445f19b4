#include "daemon/bpf/rows.h"

#include <bpf/bpf.h>
#include <poll.h>
#include <string.h>
#include <uthash.h>

#include "proto/cpuset.h"
#include "proto/error.h"

enum {
	REFILL_MS = 50,
};

static struct cgroup_row {
	uint64_t cgroup;
	unsigned level, holders;
	UT_hash_handle hh;
} * rows;

static size_t n_at_level[LEVELS];
static uint32_t birth_levels;
static bool has_swept;

/* Only as much of it is ever touched as the machine has CPUs. */
static struct row buffer[PC_CPUS_MAX];

unsigned cgroup_level(const char *path)
{
	unsigned level = 0;

	for (; *path; path++)
		level += path[0] == '/' && path[1];
	return level;
}

bool cgroup_can_have_row(const char *path)
{
	return cgroup_level(path) > 0 && cgroup_level(path) < LEVELS;
}

static struct cgroup_row *find(uint64_t cgroup)
{
	struct cgroup_row *row;

	HASH_FIND(hh, rows, &cgroup, sizeof(cgroup), row);
	return row;
}

/* Until the sweep, the last daemon's levels may yet be wanted. */
static void publish_levels(void)
{
	uint32_t before = program.cpus->levels, levels = birth_levels | (has_swept ? 0 : before);

	for (unsigned level = 1; level < LEVELS; level++)
		levels |= (uint32_t)(n_at_level[level] > 0) << level;
	if (levels == before && birth_levels == program.cpus->birth_levels)
		return;

	for (int cpu = 0; cpu < program.n_cpus; cpu++) {
		program.cpus[cpu].first_level = levels ? __builtin_ctz(levels) : LEVELS;
		program.cpus[cpu].levels = levels;
		program.cpus[cpu].birth_levels = birth_levels;
		/* The task that is running there may have an ancestor at a new level. */
		if (levels & ~before)
			program_flush(cpu);
	}
}

void rows_set_birth_levels(uint32_t levels)
{
	birth_levels = levels;
	publish_levels();
}

/* The kernel takes rows from a small stock, which it refills in the background. */
static int create(uint64_t cgroup)
{
	memset(buffer, 0, (size_t)program.n_cpus * sizeof(*buffer));
	for (int waited_ms = 0; waited_ms < REFILL_MS; waited_ms++) {
		if (bpf_map_update_elem(program.fds[PART_ROWS], &cgroup, buffer, BPF_NOEXIST) ==
		            0 ||
		    errno == EEXIST)
			return 0;
		if (errno == E2BIG)
			return pc_fail(-EDQUOT, "pcd counts at most %d cgroups at once", ROWS_MAX);
		poll(NULL, 0, 1);
	}
	return pc_fail(-ENOMEM, "the kernel has no memory for its totals");
}

int cgroup_row_hold(uint64_t cgroup, unsigned level, struct cgroup_row **ret)
{
	struct cgroup_row *row = find(cgroup);

	if (row) {
		row->holders++;
		*ret = row;
		return 0;
	}

	PC_AUTO(free) struct cgroup_row *added = malloc(sizeof(*added));
	if (!added)
		return pc_fail_no_memory();
	int r = create(cgroup);
	if (r < 0)
		return r;

	*added = (struct cgroup_row){ .cgroup = cgroup, .level = level, .holders = 1 };
	HASH_ADD(hh, rows, cgroup, sizeof(cgroup), added);
	if (!n_at_level[level]++)
		publish_levels();
	*ret = PC_MOVE(added);
	return 0;
}

void rows_decline(uint64_t cgroup)
{
	if (!find(cgroup))
		bpf_map_delete_elem(program.fds[PART_ROWS], &cgroup);
}

void cgroup_row_release(struct cgroup_row *row)
{
	if (!row || --row->holders)
		return;
	HASH_DEL(rows, row);
	if (!program.is_handed_on) {
		/* Until the sweep, a session that has yet to be restored may need its totals. */
		if (has_swept)
			rows_decline(row->cgroup);
		if (!--n_at_level[row->level])
			publish_levels();
	}
	free(row);
}

bool cgroup_row_exists(uint64_t cgroup)
{
	return bpf_map_lookup_elem(program.fds[PART_ROWS], &cgroup, buffer) == 0;
}

/* While the program is at work, the list is changing. */
static bool may_be_running(const volatile struct cpu_state *cpu, uint64_t cgroup)
{
	for (unsigned i = 0; i < cpu->n_charged && i < LEVELS; i++)
		if (cpu->charged[i] == cgroup)
			return true;
	return cpu->is_busy;
}

const struct row *cgroup_row_read(const struct cgroup_row *row)
{
	for (int cpu = 0; cpu < program.n_cpus; cpu++)
		if (may_be_running(&program.cpus[cpu], row->cgroup))
			program_flush(cpu);
	return cgroup_row_exists(row->cgroup) ? buffer : NULL;
}

void rows_sweep(void)
{
	uint64_t cgroup, next;

	if (!program.id)
		return;
	for (bool has_more = bpf_map_get_next_key(program.fds[PART_ROWS], NULL, &next) == 0;
	     has_more;) {
		cgroup = next;
		has_more = bpf_map_get_next_key(program.fds[PART_ROWS], &cgroup, &next) == 0;
		rows_decline(cgroup);
	}
	has_swept = true;
	publish_levels();
}
