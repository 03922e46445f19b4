#include "libclient/interpose/call_site.h"

#include <pthread.h>
#include <string.h>

#include "libclient/interpose/site_name.h"
#include "libclient/support/stack_room.h"

struct pc_site *_Atomic pc_sites[1 << PC_SITE_BUCKET_BITS];

/* libdw is for one thread at a time. */
static pthread_mutex_t namer_lock = PTHREAD_MUTEX_INITIALIZER;

struct caller_state {
	int saved_errno, cancel_state;
};

static struct caller_state keep_caller_state(void)
{
	struct caller_state state = { .saved_errno = errno };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancel_state);
	return state;
}

static void restore_caller_state_at_exit(const struct caller_state *state)
{
	pthread_setcancelstate(state->cancel_state, NULL);
	errno = state->saved_errno;
}

static void lock_namer(void)
{
	pthread_mutex_lock(&namer_lock);
}

static void unlock_namer(void)
{
	pthread_mutex_unlock(&namer_lock);
}

static void lock_across_forks(void)
{
	pthread_atfork(lock_namer, unlock_namer, unlock_namer);
}

static void describe(struct pc_object *object, struct pc_place place, struct pc_source *source)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pc_namer *namer = pc_has_stack_for_libdw() ? pc_loaded_namer : NULL;

	snprintf(source->place, sizeof(source->place), "%s+0x%zx",
	         *object->path ? basename(object->path) : program_invocation_short_name,
	         (size_t)(place.address - object->bias));
	if (!namer)
		return;
	pthread_once(&once, lock_across_forks);
	lock_namer();
	namer(&object->file, object->bias, place, source);
	unlock_namer();
}

const struct pc_site *pc_site_add(uintptr_t address, unsigned slot, const char *what,
                                  struct pc_place place)
{
	PC_AUTO(restore_caller_state) const struct caller_state state = keep_caller_state();
	struct pc_object *object = pc_object_at(place.address);
	struct pc_source source = { 0 };
	char name[PC_SITE_NAME_SIZE] = "";

	if (!object)
		return NULL;
	pc_load_parts();
	describe(object, place, &source);
	if (*source.place)
		pc_site_name(name, what, source.function, source.place);
	return pc_site_add_named(address, slot, name);
}

/* Threads that race each add the site, which does no harm. */
const struct pc_site *pc_site_add_named(uintptr_t address, unsigned slot, const char *name)
{
	PC_AUTO(restore_caller_state) const struct caller_state state = keep_caller_state();
	struct pc_site *_Atomic *bucket = pc_site_bucket(address);
	struct pc_object *object = pc_object_at(address);
	struct pc_site *site = object ? malloc(sizeof(*site) + strlen(name) + 1) : NULL;

	if (!site)
		return NULL;
	pc_load_parts();
	*site = (struct pc_site){ *bucket, address, slot, object, NULL };
	site->name = pc_handle_for(memcpy(site->text, name, strlen(name) + 1));
	while (!atomic_compare_exchange_weak(bucket, &site->older, site))
		continue;
	return site;
}
