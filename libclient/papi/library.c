/* Starting and ending, and the program's threads and locks. */
#include "libclient/papi/library.h"

#include <pthread.h>
#include <utlist.h>

#include "libclient/papi/lock.h"

_Atomic int papi_level;
_Atomic unsigned papi_shutdowns;

static unsigned long (*_Atomic identify_thread)(void);
static pthread_mutex_t locks[PAPI_NUM_LOCK] = { PTHREAD_MUTEX_INITIALIZER,
	                                        PTHREAD_MUTEX_INITIALIZER };

/* A registered thread stays listed after its exit, as its slots may be wanted then. */
static struct thread {
	PAPI_thread_id_t id;
	void *slots[PAPI_NUM_TLS];
	struct thread *prev, *next;
} * threads;

static _Thread_local struct thread *self;

int PAPI_library_init(int version)
{
	if (version != PAPI_VER_CURRENT)
		return papi_fail_loudly(
			PAPI_EINVAL,
			"this program was built for PAPI %d.%d, and pcd has the interface of 7.0; "
			"rebuild it with 'pkg-config pcclient-papi'",
			PAPI_VERSION_MAJOR(version), PAPI_VERSION_MINOR(version));
	papi_level |= PAPI_LOW_LEVEL_INITED;
	return PAPI_VER_CURRENT;
}

int PAPI_is_initialized(void)
{
	return papi_level;
}

int PAPI_multiplex_init(void)
{
	return papi_check_init();
}

int PAPI_thread_init(unsigned long (*identify)(void))
{
	int r = papi_check_init();

	if (r != PAPI_OK)
		return r;
	identify_thread = identify;
	papi_level |= PAPI_THREAD_LEVEL_INITED;
	return PAPI_register_thread();
}

unsigned long PAPI_thread_id(void)
{
	return identify_thread ? identify_thread() : (unsigned long)papi_fail(PAPI_EMISC);
}

int PAPI_register_thread(void)
{
	PAPI_LOCKED;
	int r = papi_check_init();

	if (r != PAPI_OK || self)
		return r;
	if (!(self = calloc(1, sizeof(*self))))
		return papi_fail(PAPI_ENOMEM);
	self->id = identify_thread ? identify_thread() : (unsigned long)gettid();
	DL_APPEND(threads, self);
	return PAPI_OK;
}

int PAPI_unregister_thread(void)
{
	PAPI_LOCKED;

	if (self)
		DL_DELETE(threads, self);
	free(PC_MOVE(self));
	return PAPI_OK;
}

static int list_threads(int slot, PAPI_all_thr_spec_t *all)
{
	PAPI_LOCKED;
	int count = 0;

	for (const struct thread *thread = threads;
	     thread && (count < all->num || (!all->id && !all->data));
	     thread = thread->next, count++) {
		if (all->id)
			all->id[count] = thread->id;
		if (all->data)
			all->data[count] = thread->slots[slot];
	}
	all->num = count;
	return PAPI_OK;
}

int PAPI_list_threads(PAPI_thread_id_t *ids, int *count)
{
	if (!count)
		return papi_fail(PAPI_EINVAL);

	PAPI_all_thr_spec_t all = { *count, ids, NULL };
	int r = list_threads(0, &all);
	*count = all.num;
	return r;
}

static int check_slot(int slot)
{
	return slot >= 0 && slot < PAPI_NUM_TLS ? PAPI_register_thread() : papi_fail(PAPI_EINVAL);
}

int PAPI_set_thr_specific(int slot, void *pointer)
{
	int r = check_slot(slot);

	if (r == PAPI_OK && self)
		self->slots[slot] = pointer;
	return r;
}

int PAPI_get_thr_specific(int slot, void **pointer)
{
	int r = pointer ? check_slot(slot & ~PAPI_TLS_ALL_THREADS) : papi_fail(PAPI_EINVAL);

	if (r != PAPI_OK || !pointer || !self)
		return r;
	if (slot & PAPI_TLS_ALL_THREADS)
		return list_threads(slot & ~PAPI_TLS_ALL_THREADS, (PAPI_all_thr_spec_t *)pointer);
	*pointer = self->slots[slot];
	return PAPI_OK;
}

static int use_lock(int lock, int (*use)(pthread_mutex_t *))
{
	return lock >= 0 && lock < PAPI_NUM_LOCK && use(&locks[lock]) == 0 ? PAPI_OK
	                                                                   : papi_fail(PAPI_EINVAL);
}

int PAPI_lock(int lock)
{
	return use_lock(lock, pthread_mutex_lock);
}

int PAPI_unlock(int lock)
{
	return use_lock(lock, pthread_mutex_unlock);
}
