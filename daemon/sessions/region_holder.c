#include "daemon/sessions/region_holder.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "daemon/counting/pmu_demand.h"
#include "daemon/counting/procfs.h"
#include "proto/bounds.h"
#include "proto/error.h"

static int adopt(int *table, struct region_holder **ret)
{
	struct region_holder *holder = calloc(1, sizeof(*holder));

	if (!holder)
		return pc_fail_no_memory();
	holder->table = pc_move_fd(table);
	*ret = holder;
	return 0;
}

int region_holder_new(struct region_holder **ret)
{
	PC_AUTO(close) int table = memfd_create("pcd-regions", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (table < 0 || ftruncate(table, PC_TABLE_SIZE) < 0 ||
	    fcntl(table, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
		return pc_fail(-EIO, "pcd cannot make a region table: %m");
	return adopt(&table, ret);
}

void region_holder_free(struct region_holder *holder)
{
	if (!holder)
		return;
	region_holder_release_counters(holder);
	close(holder->table);
	free(holder);
}

int region_holder_open_writable(const struct region_holder *holder)
{
	int fd = fcntl(holder->table, F_DUPFD_CLOEXEC, 0);

	return fd >= 0 ? fd : pc_fail_no_descriptors();
}

int region_holder_open_read_only(const struct region_holder *holder)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", holder->table);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 ? fd : pc_fail(-EIO, "pcd cannot open a region table: %m");
}

uint64_t region_holder_memory(const struct region_holder *holder)
{
	struct stat file = { 0 };

	fstat(holder->table, &file);
	return (uint64_t)file.st_blocks * S_BLKSIZE;
}

void region_holder_claim_counters(struct region_holder *holder, uid_t owner, pid_t process,
                                  const struct open_list *open_list)
{
	if (!encodings_on_core(open_list->events, open_list->n_events))
		return;

	PC_AUTO(free) char *cgroup = procfs_cgroup(process);
	holder->demand = pmu_demand_hold(
		owner, cgroup,
		pmu_load_new(open_list->events, open_list->n_events, open_list->members));
}

void region_holder_release_counters(struct region_holder *holder)
{
	pmu_demand_release(PC_MOVE(holder->demand));
}

void region_holder_save(const struct region_holder *holder, Saved__Session *saved)
{
	saved->collector = holder->collector_id;
}

int region_holder_restore(const Saved__Session *saved, uint64_t session_id,
                          const struct inherited_fds *fds, struct region_holder **ret)
{
	PC_AUTO(close) int table = fds->claim_region_table(session_id);

	if (table < 0)
		return pc_fail(-ENOSPC, "its region table was not stored");

	int r = adopt(&table, ret);
	if (r == 0)
		(*ret)->collector_id = saved->collector;
	return r;
}
