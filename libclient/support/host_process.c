#include "libclient/support/host_process.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

bool pc_host_is_pcctl;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static _Atomic pid_t *known_pid;

static struct interned {
	struct interned *next;
	char text[];
} * _Atomic interned;

void *pc_alloc_unforked(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_WIPEONFORK);
	return memory;
}

static void alloc_known_pid(void)
{
	known_pid = pc_alloc_unforked(sizeof(*known_pid));
}

pid_t pc_process_id(void)
{
	pthread_once(&once, alloc_known_pid);
	if (!known_pid)
		return getpid();
	if (!*known_pid)
		*known_pid = getpid();
	return *known_pid;
}

const char pc_no_memory_text[] = "out of memory";

/* No lock, which a forked child could find held. */
const char *pc_intern(const char *text)
{
	for (const struct interned *known = interned; known; known = known->next)
		if (strcmp(known->text, text) == 0)
			return known->text;

	struct interned *added = malloc(sizeof(*added) + strlen(text) + 1);
	if (!added)
		return pc_no_memory_text;
	memcpy(added->text, text, strlen(text) + 1);
	added->next = interned;
	while (!atomic_compare_exchange_weak(&interned, &added->next, added))
		continue;
	return added->text;
}
