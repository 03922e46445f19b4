/* Prometheus's text format, in which the samples of one family must stand together. */
#pragma once

#include "proto/base.h"

/* docs/prometheus.md lists them. Released names never change. */
enum family {
	FAMILY_EVENTS,
	FAMILY_EVENT_SECONDS,
	FAMILY_EVENT_JOULES,
	FAMILY_EVENT_BYTES,
	FAMILY_METRIC,
	FAMILY_ENABLED,
	FAMILY_RUNNING,
	FAMILY_PARTIAL,
	FAMILY_ACTIVE,
	FAMILY_MISSED,
	FAMILY_REFUSED,
	FAMILY_OVERLAPPING,
	FAMILY_ALLOCATED,
	FAMILY_JOB_ALLOCATED,
	FAMILY_SUBJECT_CPU,
	FAMILY_PEAK_MEMORY,
	FAMILY_ENERGY_SHARE,
	FAMILY_USAGE_PARTIAL,
	FAMILY_PAUSED,
	FAMILY_CGROUP_METHOD,
	FAMILY_WATCH_SUBJECTS,
	FAMILY_WATCH_REFUSALS,
	FAMILY_WATCH_COMPLETE,
	FAMILY_COUNTERS_FREE,
	FAMILY_COUNTERS_BUDGET,
	FAMILY_COUNTERS_WANTED,
	FAMILY_UP,
	FAMILY_BUILD,
	FAMILY_STARTED,
	FAMILY_CPU,
	FAMILY_MEMORY,
	FAMILY_DESCRIPTORS,
	FAMILY_DESCRIPTORS_LIMIT,
	FAMILY_CONNECTIONS,
	FAMILY_SESSIONS,
	FAMILY_REQUESTS,
	FAMILY_REFUSALS,
	FAMILY_RELOAD,
	FAMILY_COUNT,
};

/* Start from zero. */
struct families {
	struct evbuffer *texts[FAMILY_COUNT]; /* these grow without being copied */
	bool has_failed;
};

/* Start with a length of 0. Shortening the length drops the later labels. */
struct labels {
	size_t length;
	char text[32768];
};

/* An empty value adds nothing, as it means to Prometheus. */
void labels_add(struct labels *labels, const char *name, const char *value);

/* labels may be NULL. */
void families_add(struct families *families, enum family family, const struct labels *labels,
                  uint64_t value);
void families_add_seconds(struct families *families, enum family family,
                          const struct labels *labels, uint64_t ns);
void families_add_real(struct families *families, enum family family, const struct labels *labels,
                       double value);

/* Hands over the text, piece by piece, until the sink fails. Each piece is freed at once. */
typedef int text_sink(const char *text, size_t size, void *data);
int families_write(struct families *families, text_sink *sink, void *data);

void families_clear(struct families *families);

static inline void families_clear_at_exit(struct families *families)
{
	families_clear(families);
}
