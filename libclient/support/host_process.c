#include "libclient/support/host_process.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "libclient/support/reentry.h"

bool pc_host_is_pcctl;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static _Atomic pid_t *known_pid;

/* One bit for each descriptor, up to the kernel's default ceiling. */
static _Atomic uint64_t adopted[(1 << 20) / 64];
static _Atomic size_t adopted_words;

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

static int move_up(int fd)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	int moved = fcntl(fd, F_DUPFD_CLOEXEC, (int)MIN(limit.rlim_cur / 4, 1024));
	if (moved < 0)
		return fd;
	close(fd);
	return moved;
}

int pc_fd_adopt(int fd)
{
	fd = move_up(fd);

	size_t word = (size_t)fd / 64, words = adopted_words;
	if (word >= PC_LENGTH(adopted))
		return fd;
	while (words <= word && !atomic_compare_exchange_weak(&adopted_words, &words, word + 1))
		continue;
	adopted[word] |= UINT64_C(1) << fd % 64;
	return fd;
}

void pc_fd_disown(int fd)
{
	if ((size_t)fd / 64 < PC_LENGTH(adopted))
		adopted[fd / 64] &= ~(UINT64_C(1) << fd % 64);
}

static void close_adopted(void)
{
	PC_INSIDE;

	for (size_t word = 0; word < adopted_words; word++)
		for (uint64_t bits = atomic_exchange(&adopted[word], 0); bits; bits &= bits - 1)
			close((int)word * 64 + __builtin_ctzll(bits));
}

/* Not on first use, which may be inside a malloc() that libc calls with its own locks held. */
__attribute__((constructor(101))) static void prepare_for_forks(void)
{
	PC_INSIDE;

	pthread_atfork(NULL, NULL, close_adopted);
}

/* No lock, which a forked child could find held. */
const char pc_no_memory_text[] = "out of memory";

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
