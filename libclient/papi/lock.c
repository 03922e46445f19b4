#include "libclient/papi/lock.h"

#include <pthread.h>

unsigned papi_forks;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth;
static _Thread_local int cancel_state;

bool papi_lock(void)
{
	if (!depth++) {
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		pthread_mutex_lock(&mutex);
	}
	return true;
}

void papi_unlock_at_exit(const bool *held)
{
	(void)held;
	if (!--depth) {
		pthread_mutex_unlock(&mutex);
		pthread_setcancelstate(cancel_state, NULL);
	}
}

static void before_fork(void)
{
	papi_lock();
}

static void in_parent(void)
{
	papi_unlock_at_exit(NULL);
}

static void in_child(void)
{
	papi_forks++;
	papi_unlock_at_exit(NULL);
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
	pthread_atfork(before_fork, in_parent, in_child);
}
