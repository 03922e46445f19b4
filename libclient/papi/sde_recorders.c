/* Software-defined events that keep a series of values. sde_lib.h says how they are read. */
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "libclient/papi/lock.h"
#include "libclient/papi/sde.h"

static const struct {
	const char *suffix;
	size_t percent;
} quantiles[] = { { ":MIN", 0 }, { ":Q1", 25 }, { ":MED", 50 }, { ":Q3", 75 }, { ":MAX", 100 } };

/* It lasts for ever, as the library may still have its handle. */
static struct recorder {
	char *library, *name;
	bool has_ended;
	int (*compare)(const void *, const void *);

	char *values;
	size_t value_size, room;
	long long count;

	struct quantile {
		struct recorder *recorder;
		size_t percent;
	} quantiles[PC_LENGTH(quantiles)];
	struct recorder *next;
} * recorders;

static char *copy_of(const void *bytes, size_t size)
{
	char *copy = size ? malloc(size) : NULL;

	return copy ? memcpy(copy, bytes, size) : NULL;
}

static char *copy_values(const struct recorder *recorder)
{
	return copy_of(recorder->values, (size_t)recorder->count * recorder->value_size);
}

static long long read_values(void *recorder)
{
	PAPI_LOCKED;

	return (intptr_t)copy_values(recorder);
}

static long long read_quantile(void *data)
{
	PAPI_LOCKED;
	const struct quantile *quantile = data;
	const struct recorder *recorder = quantile->recorder;
	size_t count = (size_t)recorder->count, size = recorder->value_size;

	PC_AUTO(free) char *sorted = copy_values(recorder);
	if (!sorted)
		return 0;
	qsort(sorted, count, size, recorder->compare);
	return (intptr_t)copy_of(sorted + size * MIN(count * quantile->percent / 100, count - 1),
	                         size);
}

/* With like NULL, it unregisters that event instead. */
static int define_part(const struct recorder *recorder, const char *suffix, const struct sde *like)
{
	PC_AUTO(free) char *name = NULL;

	if (asprintf(&name, "%s%s", recorder->name, suffix) < 0)
		return SDE_ENOMEM;
	return like ? sde_register(recorder->library, name, like)
	            : papi_sde_unregister_counter(recorder->library, name);
}

static void release_recorder(void *data)
{
	struct recorder *recorder = data;

	papi_sde_reset_recorder(recorder);
	recorder->has_ended = true;
	define_part(recorder, ":CNT", NULL);
	for (size_t i = 0; recorder->compare && i < PC_LENGTH(quantiles); i++)
		define_part(recorder, quantiles[i].suffix, NULL);
}

/* All that it has is its recorder's. */
static void release_quantile(void *quantile)
{
	(void)quantile;
}

static int define_events(struct recorder *recorder)
{
	int r = define_part(recorder, "",
	                    &(struct sde){ .mode = PAPI_SDE_INSTANT,
	                                   .callback = read_values,
	                                   .data = recorder,
	                                   .release = release_recorder });

	if (r == SDE_OK)
		r = define_part(
			recorder, ":CNT",
			&(struct sde){ .mode = PAPI_SDE_INSTANT, .variable = &recorder->count });
	for (size_t i = 0; r == SDE_OK && recorder->compare && i < PC_LENGTH(quantiles); i++) {
		recorder->quantiles[i] = (struct quantile){ recorder, quantiles[i].percent };
		r = define_part(recorder, quantiles[i].suffix,
		                &(struct sde){ .mode = PAPI_SDE_INSTANT,
		                               .callback = read_quantile,
		                               .data = &recorder->quantiles[i],
		                               .release = release_quantile });
	}
	return r;
}

int papi_sde_create_recorder(papi_handle_t library, const char *name, size_t value_size,
                             int (*compare)(const void *, const void *), void **recorder)
{
	PAPI_LOCKED;

	if (!library || !name || !value_size)
		return SDE_EINVAL;
	struct recorder *made = malloc(sizeof(*made));
	if (!made)
		return SDE_ENOMEM;
	*made = (struct recorder){ .library = strdup(library),
		                   .name = strdup(name),
		                   .compare = compare,
		                   .value_size = value_size };
	LL_PREPEND(recorders, made);

	int r = made->library && made->name ? define_events(made) : SDE_ENOMEM;
	if (r == SDE_OK && recorder)
		*recorder = made;
	return r;
}

int papi_sde_record(void *recorder, size_t value_size, const void *value)
{
	PAPI_LOCKED;
	struct recorder *series = recorder;

	if (!series || series->has_ended || !value || value_size != series->value_size)
		return SDE_EINVAL;
	if ((size_t)series->count == series->room) {
		size_t room = MAX(64, 2 * series->room);
		char *grown = reallocarray(series->values, room, value_size);

		if (!grown)
			return SDE_ENOMEM;
		series->values = grown;
		series->room = room;
	}
	memcpy(series->values + (size_t)series->count++ * value_size, value, value_size);
	return SDE_OK;
}

int papi_sde_reset_recorder(void *recorder)
{
	PAPI_LOCKED;
	struct recorder *series = recorder;

	if (!series || series->has_ended)
		return SDE_EINVAL;
	free(PC_MOVE(series->values));
	series->count = 0;
	series->room = 0;
	return SDE_OK;
}

#define COMPARISON(name, type)                                            \
	int papi_sde_compare_##name(const void *a, const void *b)         \
	{                                                                 \
		type first = *(const type *)a, second = *(const type *)b; \
		return (first > second) - (first < second);               \
	}

COMPARISON(long_long, long long)
COMPARISON(int, int)
COMPARISON(double, double)
COMPARISON(float, float)
