/*
 * A counter is made by whoever names it first, its publisher or a reader, and lasts for
 * ever. Its value never jumps when a source is published or withdrawn, since regions may be open
 * across either.
 */
#include "libclient/counters/app_counters.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "libclient/support/reentry.h"
#include "proto/bounds.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	COUNTER_BITS = 10,
	COUNTERS_MAX = 1 << COUNTER_BITS,
	THREAD_BITS = 31,
	NAME_MAX_LENGTH = PC_EVENT_NAME_MAX - (sizeof(PC_APP_PREFIX) - 1),
};

struct pc_counter {
	const char *_Atomic name;
	atomic_bool is_measured;
	atomic_bool is_taken;
	atomic_bool was_published;

	/* callback and data are good while has_source is set, and until it has no readers. */
	atomic_bool has_source;
	int64_t (*callback)(void *data);
	void *data;
	int64_t source_offset;
	_Atomic int64_t value_without_source;

	_Atomic int64_t added;
};

struct pc_increments {
	atomic_uint references;
	_Atomic int64_t added[COUNTERS_MAX];
};

static struct pc_counter counters[COUNTERS_MAX];

/*
 * Who is calling a source just now: a process, a thread and a counter in one word, or 0. Unlike a
 * count of readers, an entry says whose it is, and so can be put right if its call never returns.
 */
static _Atomic uint64_t readers[1024];

static PC_THREAD_LOCAL struct pc_increments *own_increments;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t increments_key;

static int counter_named(const char *name, struct pc_counter **ret)
{
	static const char allowed[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-:";

	if (!name || !*name || strnlen(name, NAME_MAX_LENGTH + 1) > NAME_MAX_LENGTH ||
	    name[strspn(name, allowed)])
		return pc_fail(-EINVAL,
		               "a counter's name must be 1 to %d letters, digits or any of "
		               "\"_.-:\", not '%s'",
		               NAME_MAX_LENGTH, pc_quote(name ? name : "").text);

	for (struct pc_counter *counter = counters; counter < counters + COUNTERS_MAX; counter++) {
		const char *known = counter->name;

		if ((!known &&
		     atomic_compare_exchange_strong(&counter->name, &known, pc_intern(name))) ||
		    strcasecmp(known, name) == 0) {
			*ret = counter;
			return 0;
		}
	}
	return pc_fail(-ENOSPC, "too many application counters: the limit is %d names",
	               COUNTERS_MAX);
}

int pc_app_find(const char *event, struct pc_counter **ret)
{
	*ret = NULL;
	if (strncasecmp(event, PC_APP_PREFIX, strlen(PC_APP_PREFIX)) != 0)
		return 0;

	int r = counter_named(event + strlen(PC_APP_PREFIX), ret);
	if (r == 0)
		(*ret)->is_measured = true;
	return r;
}

void pc_increments_release(struct pc_increments *increments)
{
	if (increments && --increments->references == 0)
		free(increments);
}

static void on_thread_exit(void *increments)
{
	PC_INSIDE;

	pc_app_forget_read();
	own_increments = NULL;
	pc_increments_release(increments);
}

static void create_key(void)
{
	pthread_key_create(&increments_key, on_thread_exit);
}

struct pc_increments *pc_increments_hold(void)
{
	pthread_once(&once, create_key);
	if (!own_increments) {
		if (!(own_increments = calloc(1, sizeof(*own_increments))))
			return NULL;
		own_increments->references = 1;
		pthread_setspecific(increments_key, own_increments);
	}
	own_increments->references++;
	return own_increments;
}

void pc_counter_add(struct pc_counter *counter, int64_t amount)
{
	if (!counter || !atomic_load_explicit(&counter->is_measured, memory_order_relaxed))
		return;
	atomic_fetch_add_explicit(&counter->added, amount, memory_order_relaxed);
	if (own_increments)
		atomic_fetch_add_explicit(&own_increments->added[counter - counters], amount,
		                          memory_order_relaxed);
}

/* The bits of a reader above those of its counter. */
static uint64_t own_reader_id(void)
{
	static _Atomic uint32_t last;
	static PC_THREAD_LOCAL uint32_t own;

	if (!own)
		own = ++last;
	return ((uint64_t)pc_process_id() << THREAD_BITS | own % (1U << THREAD_BITS))
	       << COUNTER_BITS;
}

/* A fork leaves the other threads' entries behind, and a jump or a cancellation this thread's own.
 */
static bool is_other_thread(uint64_t reader, uint64_t own_id)
{
	return reader >> (THREAD_BITS + COUNTER_BITS) == own_id >> (THREAD_BITS + COUNTER_BITS) &&
	       reader >> COUNTER_BITS != own_id >> COUNTER_BITS;
}

void pc_app_forget_read(void)
{
	uint64_t own_id = own_reader_id();

	for (size_t i = 0; i < PC_LENGTH(readers); i++) {
		uint64_t reader = readers[i];

		if (reader && !is_other_thread(reader, own_id))
			atomic_compare_exchange_strong(&readers[i], &reader, 0);
	}
}

static int64_t source_value(struct pc_counter *counter)
{
	uint64_t own_id = own_reader_id(), own = own_id | (uint64_t)(counter - counters);
	/* Each thread begins its search in a cache line of its own. */
	size_t i = (own_id >> COUNTER_BITS) * 8 % PC_LENGTH(readers);

	for (uint64_t found = readers[i]; is_other_thread(found, own_id) ||
	                                  !atomic_compare_exchange_strong(&readers[i], &found, own);
	     found = readers[i])
		i = (i + 1) % PC_LENGTH(readers);
	int64_t value = counter->has_source
	                        ? counter->callback(counter->data) + counter->source_offset
	                        : counter->value_without_source;
	atomic_compare_exchange_strong(&readers[i], &own, 0);
	return value;
}

static void await_readers(const struct pc_counter *counter)
{
	uint64_t own_id = own_reader_id(), index = (uint64_t)(counter - counters);

	for (size_t i = 0; i < PC_LENGTH(readers); i++) {
		for (uint64_t reader; is_other_thread(reader = readers[i], own_id) &&
		                      reader % COUNTERS_MAX == index;) {
			pc_prepare_to_block();
			sched_yield();
		}
	}
}

int64_t pc_app_read(struct pc_counter *counter, const struct pc_increments *increments)
{
	int64_t added = increments ? increments->added[counter - counters] : counter->added;

	return added +
	       (counter->has_source ? source_value(counter) : counter->value_without_source);
}

bool pc_app_was_published(const struct pc_counter *counter)
{
	return counter->was_published;
}

static int publish(const char *name, int64_t (*callback)(void *), void *data,
                   struct pc_counter **ret)
{
	PC_INSIDE;
	struct pc_counter *counter = NULL;

	int r = counter_named(name, &counter);
	if (r < 0)
		return r;
	if (atomic_exchange(&counter->is_taken, true))
		return pc_fail(-EEXIST,
		               "the counter '%s' is already published; withdraw it, or choose "
		               "another name",
		               name);

	if (callback) {
		counter->callback = callback;
		counter->data = data;
		counter->source_offset =
			counter->value_without_source - (counter->is_measured ? callback(data) : 0);
		counter->has_source = true;
	}
	counter->was_published = true;
	if (ret)
		*ret = counter;
	return 0;
}

int pc_counter_publish(const char *name, struct pc_counter **ret)
{
	return ret ? publish(name, NULL, NULL, ret)
	           : pc_fail(-EINVAL, "the place for the new counter is NULL");
}

static int64_t read_variable(void *variable)
{
	return __atomic_load_n((const int64_t *)variable, __ATOMIC_RELAXED);
}

int pc_counter_publish_variable(const char *name, const int64_t *variable, struct pc_counter **ret)
{
	return variable ? publish(name, read_variable, (void *)variable, ret)
	                : pc_fail(-EINVAL, "the counter's variable is NULL");
}

int pc_counter_publish_callback(const char *name, int64_t (*callback)(void *data), void *data,
                                struct pc_counter **ret)
{
	return callback ? publish(name, callback, data, ret)
	                : pc_fail(-EINVAL, "the counter's callback is NULL");
}

void pc_counter_withdraw(struct pc_counter *counter)
{
	PC_INSIDE;

	if (!counter)
		return;

	if (counter->has_source && counter->is_measured)
		counter->value_without_source = source_value(counter);
	counter->has_source = false;
	await_readers(counter);
	counter->is_taken = false;
}
