/* Work of known size, for C and C++. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static inline void take_faults(long count)
{
	long page = sysconf(_SC_PAGESIZE);
	char *memory = (char *)mmap(NULL, count * page, PROT_READ | PROT_WRITE,
	                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	madvise(memory, count * page, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		((volatile char *)memory)[i * page] = 1;
	munmap(memory, count * page);
}
