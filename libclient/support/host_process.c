#include "libclient/support/host_process.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "proto/text.h"

/* pcctl has a definition of its own, which holds already while constructors run. */
__attribute__((weak)) bool pc_host_is_pcctl;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static _Atomic pid_t unknown_pid;
_Atomic pid_t *_Atomic pc_known_pid = &unknown_pid;

static struct interned {
	struct interned *next;
	char text[];
} * _Atomic buckets[512];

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
	_Atomic pid_t *pid = pc_alloc_unforked(sizeof(*pid));

	if (pid)
		pc_known_pid = pid;
}

pid_t pc_learn_process_id(void)
{
	pid_t pid = getpid();

	pthread_once(&once, alloc_known_pid);
	if (pc_known_pid != &unknown_pid)
		*pc_known_pid = pid;
	return pid;
}

const char pc_no_memory_text[] = "out of memory";

static struct interned *_Atomic *bucket_of(const char *text)
{
	return &buckets[pc_text_hash(text) % PC_LENGTH(buckets)];
}

/* No lock, which a forked child could find held. */
const char *pc_intern(const char *text)
{
	struct interned *_Atomic *bucket = bucket_of(text), *first = *bucket;
	PC_AUTO(free) struct interned *added = NULL;

	do {
		for (const struct interned *known = first; known; known = known->next)
			if (strcmp(known->text, text) == 0)
				return known->text;
		if (!added && !(added = malloc(sizeof(*added) + strlen(text) + 1)))
			return pc_no_memory_text;
		memcpy(added->text, text, strlen(text) + 1);
		added->next = first;
	} while (!atomic_compare_exchange_strong(bucket, &first, added));
	return PC_MOVE(added)->text;
}

bool pc_is_interned(const char *text)
{
	const struct interned *known = *bucket_of(text);

	while (known && known->text != text)
		known = known->next;
	return known;
}
