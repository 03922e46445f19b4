#include "daemon/sessions/software_page.h"

#include "daemon/sessions/resolve_event.h"

static bool changes_with_switches(const struct encoding *event)
{
	return encoding_is_clock(event) || encoding_is_software(event, PERF_COUNT_SW_DUMMY) ||
	       encoding_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       encoding_is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       encoding_is_software(event, PERF_COUNT_SW_CGROUP_SWITCHES);
}

/* Every minor or major fault is first counted as a page fault. */
static bool counts_all_of(const struct encoding *event, const struct encoding *other)
{
	return encoding_is_page_fault(event) && encoding_is_page_fault(other) &&
	       !(other->modes & ~event->modes) &&
	       (event->config[0] == PERF_COUNT_SW_PAGE_FAULTS ||
	        event->config[0] == other->config[0]);
}

static bool covers(const struct encoding *event, const struct encoding *group, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!changes_with_switches(&group[i]) && !counts_all_of(event, &group[i]))
			return false;
	return true;
}

struct software_page software_page_of(const struct encoding *group, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (covers(&group[i], group, count))
			return (struct software_page){ i, encoding_is_page_fault(&group[i])
				                                  ? PAGE_SHOWS_FAULTS
				                                  : PAGE_SHOWS_SWITCHES };
	return (struct software_page){ 0 };
}
