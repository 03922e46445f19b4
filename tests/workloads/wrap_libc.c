/* Preloaded, it puts a region around every malloc() and read(), the library's own included. */
#include <pcclient.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved

void *__libc_malloc(size_t size);

__attribute__((visibility("default"))) void *malloc(size_t size)
{
	pc_region_begin("malloc");
	void *memory = __libc_malloc(size);
	pc_region_end("malloc");
	return memory;
}

__attribute__((visibility("default"))) ssize_t read(int fd, void *buffer, size_t size)
{
	pc_region_begin("read");
	ssize_t result = syscall(SYS_read, fd, buffer, size);
	pc_region_end("read");
	return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
