#include "libclient/papi/sde.h"

#include <math.h>
#include <pcclient.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <utlist.h>

#include "libclient/papi/lock.h"

struct sde_member {
	struct sde *sde;
	struct sde_member *next;
};

/* What a long long carries for each type. */
union bits {
	long long whole;
	double of_double;
	float of_float;
};

int _sde_be_verbose, _sde_debug;

static struct sde *counters;

/* The threads that were reading at a fork are not in the child. */
static void forget_readers(void)
{
	for (struct sde *sde = counters; sde; sde = sde->next)
		sde->readers = 0;
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
	pthread_atfork(NULL, NULL, forget_readers);
}

struct sde *sde_first(void)
{
	return counters;
}

struct sde *sde_find(const char *full_name)
{
	struct sde *sde = counters;

	while (sde && strcmp(sde->name, full_name) != 0)
		sde = sde->next;
	return sde;
}

/* It holds every long long and every double exactly. */
static long double number_of(int type, long long carried)
{
	union bits bits = { carried };

	if (type == PAPI_SDE_double)
		return bits.of_double;
	return type == PAPI_SDE_float ? (long double)bits.of_float : (long double)carried;
}

static long long carrier_of(int type, long double number)
{
	union bits bits = { 0 };

	if (type == PAPI_SDE_double)
		bits.of_double = (double)number;
	else if (type == PAPI_SDE_float)
		bits.of_float = (float)number;
	else
		bits.whole = llroundl(number);
	return bits.whole;
}

static long double value_of(struct sde *sde);

static long double value_of_group(const struct sde *group)
{
	long double result = value_of(group->members->sde);

	for (const struct sde_member *member = group->members->next; member;
	     member = member->next) {
		long double value = value_of(member->sde);

		if (group->operation == PAPI_SDE_SUM)
			result += value;
		else if (group->operation == PAPI_SDE_MAX ? value > result : value < result)
			result = value;
	}
	return result;
}

static long double value_at_source(const struct sde *sde)
{
	if (sde->members)
		return value_of_group(sde);
	if (sde->callback)
		return number_of(sde->type, sde->callback(sde->data));
	if (!sde->variable)
		return sde->created;

	switch (sde->type) {
	case PAPI_SDE_int:
		return *(volatile int *)sde->variable;
	case PAPI_SDE_double:
		return *(volatile double *)sde->variable;
	case PAPI_SDE_float:
		return *(volatile float *)sde->variable;
	default:
		return *(volatile long long *)sde->variable;
	}
}

static long double value_of(struct sde *sde)
{
	sde->was_read = true;
	sde->readers++;
	long double value =
		sde->is_registered ? value_at_source(sde) : number_of(sde->type, sde->created);
	sde->readers--;
	return value;
}

long long sde_read(struct sde *sde, const long long *since)
{
	bool is_change = since && !(sde->mode & PAPI_SDE_INSTANT);

	return carrier_of(sde->type,
	                  value_of(sde) - (is_change ? number_of(sde->type, *since) : 0));
}

bool sde_write(struct sde *sde, long long value)
{
	PAPI_LOCKED;
	int narrow = (int)value;

	if (!sde->is_registered || !(sde->mode & PAPI_SDE_RW) || !sde->variable)
		return false;
	memcpy(sde->variable, sde->type == PAPI_SDE_int ? (void *)&narrow : &value,
	       sde->type == PAPI_SDE_int || sde->type == PAPI_SDE_float ? 4 : 8);
	return true;
}

/* Being 0 as it is published keeps libpcclient from offsetting it, so "=instant" has its own value.
 */
static int64_t read_for_regions(void *data)
{
	struct sde *sde = data;

	sde->was_read = true;
	return sde->is_published && !sde->release ? llroundl(value_of(sde)) : 0;
}

/* A library's handle is the start of its events' names. */
papi_handle_t papi_sde_init(const char *library)
{
	PAPI_LOCKED;
	char *prefix;

	_sde_be_verbose = getenv("PAPI_VERBOSE") != NULL;
	_sde_debug = getenv("PAPI_DEBUG") != NULL;
	return library && asprintf(&prefix, SDE_PREFIX "%s::", library) >= 0 ? prefix : NULL;
}

/* With create, one that is unknown is made, unregistered. */
static struct sde *named(const char *library, const char *name, bool create)
{
	PC_AUTO(free) char *full = NULL;

	if (!library || !name || asprintf(&full, "%s%s", library, name) < 0)
		return NULL;
	struct sde *sde = sde_find(full);
	if (!sde && create && (sde = calloc(1, sizeof(*sde)))) {
		sde->name = PC_MOVE(full);
		LL_APPEND(counters, sde);
	}
	return sde;
}

/* One that is measured keeps its final value. Any other's data may have been freed already. */
static void unregister(struct sde *sde)
{
	if (!sde->is_registered)
		return;
	/* Its data is ours and lasts, and its readers may be waiting for the lock. */
	if (sde->release) {
		sde->is_registered = false;
		sde->release(sde->data);
		return;
	}
	if (sde->was_read)
		sde->created = sde_read(sde, NULL);
	sde->is_registered = false;
	while (sde->readers)
		sched_yield();
}

static int define(struct sde *sde, const struct sde *like)
{
	if (!sde || like->type < PAPI_SDE_long_long || like->type > PAPI_SDE_float)
		return SDE_EINVAL;
	unregister(sde);
	sde->mode = like->mode;
	sde->type = like->type;
	sde->variable = like->variable;
	sde->callback = like->callback;
	sde->data = like->data;
	sde->release = like->release;
	sde->members = like->members;
	sde->operation = like->operation;
	sde->created = 0;
	sde->is_registered = true;

	/* A name that libpcclient refuses still works in event sets. */
	if (!sde->published && !sde->release)
		pc_counter_publish_callback(sde->name, read_for_regions, sde, &sde->published);
	sde->is_published = true;
	return SDE_OK;
}

int sde_register(papi_handle_t library, const char *name, const struct sde *like)
{
	return define(named(library, name, true), like);
}

int papi_sde_register_counter(papi_handle_t library, const char *name, int mode, int type,
                              void *variable)
{
	PAPI_LOCKED;

	return define(variable ? named(library, name, true) : NULL,
	              &(struct sde){ .mode = mode, .type = type, .variable = variable });
}

int papi_sde_register_counter_cb(papi_handle_t library, const char *name, int mode, int type,
                                 papi_sde_fptr_t callback, void *data)
{
	PAPI_LOCKED;

	return define(
		callback ? named(library, name, true) : NULL,
		&(struct sde){ .mode = mode, .type = type, .callback = callback, .data = data });
}

int papi_sde_create_counter(papi_handle_t library, const char *name, int mode, void **counter)
{
	PAPI_LOCKED;
	struct sde *sde = named(library, name, true);

	if (counter)
		*counter = sde;
	return define(sde, &(struct sde){ .mode = mode });
}

static bool holds(const struct sde *group, const struct sde *sde)
{
	for (const struct sde_member *member = group->members; member; member = member->next)
		if (holds(member->sde, sde))
			return true;
	return group == sde;
}

int papi_sde_add_counter_to_group(papi_handle_t library, const char *name, const char *group,
                                  uint32_t operation)
{
	PAPI_LOCKED;
	struct sde *sde = named(library, name, false),
		   *whole = sde ? named(library, group, true) : NULL;

	if (!whole || sde->release || holds(sde, whole) || operation > PAPI_SDE_MIN ||
	    (whole->is_registered && (!whole->members || whole->operation != operation)))
		return SDE_EINVAL;

	struct sde_member *member = malloc(sizeof(*member));
	if (!member)
		return SDE_ENOMEM;
	*member = (struct sde_member){ sde, whole->members };
	if (whole->is_registered) {
		__atomic_store_n(&whole->members, member, __ATOMIC_RELEASE);
		return SDE_OK;
	}
	return define(whole, &(struct sde){ .mode = sde->mode & PAPI_SDE_INSTANT,
	                                    .type = sde->type,
	                                    .members = member,
	                                    .operation = operation });
}

int papi_sde_unregister_counter(papi_handle_t library, const char *name)
{
	PAPI_LOCKED;
	struct sde *sde = named(library, name, false);

	if (!sde)
		return SDE_EINVAL;
	unregister(sde);
	return SDE_OK;
}

int papi_sde_shutdown(papi_handle_t library)
{
	PAPI_LOCKED;

	for (struct sde *sde = counters; library && sde; sde = sde->next)
		if (strncmp(sde->name, library, strlen(library)) == 0)
			unregister(sde);
	free(library);
	return library ? SDE_OK : SDE_EINVAL;
}

int papi_sde_describe_counter(papi_handle_t library, const char *name, const char *description)
{
	PAPI_LOCKED;
	struct sde *sde = named(library, name, false);

	if (!sde || !description)
		return SDE_EINVAL;
	free(sde->description);
	return (sde->description = strdup(description)) ? SDE_OK : SDE_ENOMEM;
}

void *papi_sde_get_counter_handle(papi_handle_t library, const char *name)
{
	PAPI_LOCKED;

	return named(library, name, false);
}

static bool was_created(const struct sde *sde)
{
	return sde && sde->is_registered && !sde->variable && !sde->callback && !sde->members;
}

int papi_sde_inc_counter(void *counter, long long amount)
{
	if (!was_created(counter))
		return SDE_EINVAL;
	((struct sde *)counter)->created += amount;
	return SDE_OK;
}

int papi_sde_reset_counter(void *counter)
{
	if (!was_created(counter))
		return SDE_EINVAL;
	((struct sde *)counter)->created = 0;
	return SDE_OK;
}
