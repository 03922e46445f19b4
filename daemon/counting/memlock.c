#include "daemon/counting/memlock.h"

#include <sys/mman.h>
#include <sys/resource.h>

static size_t locked_bytes;

uint64_t memlock_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	return limit.rlim_cur;
}

uint64_t memlock_used(void)
{
	return locked_bytes;
}

void *memlock_map(int fd, size_t size, int protection, bool is_essential)
{
	if (!is_essential && locked_bytes + size > memlock_limit()) {
		errno = ENOMEM;
		return NULL;
	}

	void *ring = mmap(NULL, size, protection, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return NULL;
	locked_bytes += size;
	return ring;
}

void memlock_unmap(void *ring, size_t size)
{
	munmap(ring, size);
	locked_bytes -= size;
}
