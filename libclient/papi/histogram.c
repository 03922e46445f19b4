#include "libclient/papi/histogram.h"

#include <string.h>

#include "libclient/papi/errors.h"

enum {
	SCALE_OF_BYTES = 1 << 17, /* gives each byte of code a bucket */
	SCALE_OF_REST = 2,        /* at address 0, one bucket for all that is in no other range */
	KNOWN_FLAGS = PAPI_PROFIL_RANDOM | PAPI_PROFIL_WEIGHTED | PAPI_PROFIL_COMPRESS |
	              PAPI_PROFIL_BUCKETS | PAPI_PROFIL_FORCE_SW,
};

struct histogram {
	int flags;
	size_t bucket_size;
	unsigned seed;
	size_t n_ranges;
	PAPI_sprofil_t ranges[];
};

/* 0 if the flags name several. */
static size_t bucket_size_of(int flags)
{
	switch (flags & PAPI_PROFIL_BUCKETS) {
	case 0:
	case PAPI_PROFIL_BUCKET_16:
		return sizeof(uint16_t);
	case PAPI_PROFIL_BUCKET_32:
		return sizeof(uint32_t);
	case PAPI_PROFIL_BUCKET_64:
		return sizeof(uint64_t);
	default:
		return 0;
	}
}

int histogram_new(const PAPI_sprofil_t *ranges, int count, int flags, struct histogram **ret)
{
	if (!ranges || count < 1 || (flags & ~KNOWN_FLAGS) || !bucket_size_of(flags))
		return papi_fail(PAPI_EINVAL);
	for (const PAPI_sprofil_t *range = ranges; range < ranges + count; range++)
		if (!range->pr_base || range->pr_scale < SCALE_OF_REST ||
		    (range->pr_scale > SCALE_OF_BYTES / 2 && range->pr_scale != SCALE_OF_BYTES))
			return papi_fail(PAPI_EINVAL);

	struct histogram *histogram = malloc(sizeof(*histogram) + (size_t)count * sizeof(*ranges));
	if (!histogram)
		return papi_fail(PAPI_ENOMEM);
	*histogram = (struct histogram){ flags, bucket_size_of(flags), 1, (size_t)count };
	memcpy(histogram->ranges, ranges, (size_t)count * sizeof(*ranges));
	*ret = histogram;
	return PAPI_OK;
}

/* Where ranges overlap, the one that begins last has it. NULL if none has. */
static char *find_bucket(const struct histogram *histogram, uintptr_t address)
{
	uintptr_t latest_start = 0;
	char *found = NULL, *rest = NULL;

	for (size_t i = 0; i < histogram->n_ranges; i++) {
		const PAPI_sprofil_t *range = &histogram->ranges[i];
		uintptr_t start = (uintptr_t)range->pr_off;
		size_t n_buckets = range->pr_size / histogram->bucket_size;
		__uint128_t index =
			(__uint128_t)(address - start) * range->pr_scale / SCALE_OF_BYTES;

		if (!start && range->pr_scale == SCALE_OF_REST && n_buckets) {
			rest = range->pr_base;
		} else if (start <= address && start >= latest_start && index < n_buckets) {
			found = (char *)range->pr_base + (size_t)index * histogram->bucket_size;
			latest_start = start;
		}
	}
	return found ? found : rest;
}

/* PAPI_PROFIL_WEIGHTED changes nothing, since each overflow comes right at its threshold. */
static bool is_dropped(struct histogram *histogram, uint64_t count)
{
	return ((histogram->flags & PAPI_PROFIL_RANDOM) && rand_r(&histogram->seed) % 4 == 0) ||
	       ((histogram->flags & PAPI_PROFIL_COMPRESS) &&
	        (uint16_t)rand_r(&histogram->seed) < count);
}

/* A full bucket stays full. Both architectures have a number's lowest bytes first. */
void histogram_add(struct histogram *histogram, const void *address)
{
	char *bucket = find_bucket(histogram, (uintptr_t)address);
	uint64_t count = 0, most = UINT64_MAX >> (64 - 8 * histogram->bucket_size);

	if (!bucket)
		return;
	memcpy(&count, bucket, histogram->bucket_size);
	count += count < most && !is_dropped(histogram, count);
	memcpy(bucket, &count, histogram->bucket_size);
}
