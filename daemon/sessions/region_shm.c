#include "daemon/sessions/region_shm.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "proto/bounds.h"
#include "proto/error.h"

int region_shm_create(void)
{
	PC_AUTO(close) int table = memfd_create("pcd-regions", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (table < 0 || ftruncate(table, PC_TABLE_SIZE) < 0 ||
	    fcntl(table, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
		return pc_fail(-EIO, "pcd cannot make a region table: %m");
	return pc_move_fd(&table);
}

int region_shm_open_read_only(int table)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", table);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 ? fd : pc_fail(-EIO, "pcd cannot open a region table: %m");
}

uint64_t region_shm_memory(int table)
{
	struct stat file = { 0 };

	fstat(table, &file);
	return (uint64_t)file.st_blocks * S_BLKSIZE;
}
