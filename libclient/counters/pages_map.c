/* Mapping the pages of a thread's own events. */
#include "libclient/counters/pages.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "libclient/support/raw_syscall.h"
#include "proto/perf_abi.h"
#include "proto/text.h"

#ifdef __x86_64__
static bool can_read_counters(bool is_hybrid)
{
	(void)is_hybrid;
	return true;
}
#else
/*
 * arm64 claims user access even while its sysctl forbids it, but then never gives an index. With
 * several kinds of core, the kernel supports it only for threads that are pinned.
 */
static bool can_read_counters(bool is_hybrid)
{
	char setting[4];

	return !is_hybrid &&
	       (pc_read_line(setting, sizeof(setting), "/proc/sys/kernel/perf_user_access") < 0 ||
	        *setting == '1');
}
#endif

/* The smallest ring is one more page. */
static size_t mapping_size(bool has_ring)
{
	return (size_t)getpagesize() << has_ring;
}

static pc_mmap_page *map_page(struct pc_self_counters *counters, size_t fd, bool has_ring)
{
	const struct perf_event_mmap_page *page = mmap(NULL, mapping_size(has_ring), PROT_READ,
	                                               MAP_SHARED, counters->fds[fd].number, 0);

	if (page == MAP_FAILED)
		return NULL;
	if (page->cap_user_time && page->time_shift <= 32)
		counters->fast.ns_per_stamp = (uint64_t)page->time_mult << (32 - page->time_shift);
	return page;
}

static void unmap_page(pc_mmap_page **page, bool has_ring)
{
	pc_mmap_page *mapped = PC_MOVE(*page);

	if (mapped)
		munmap((void *)mapped, mapping_size(has_ring));
}

/* A stand-in for another core's event may take no counter, and has a weight of 0. */
static void map_hardware_group(struct pc_self_counters *counters,
                               const struct pc_exported_group *group)
{
	struct pc_source *sources = counters->sources;
	size_t fd = group->first, end = fd + group->count;

	while (fd < end && (sources[fd].page = map_page(counters, fd, false)) &&
	       (sources[fd].page->cap_user_rdpmc || !counters->weights[fd]))
		fd++;
	if (fd == end)
		counters->mapped |= pc_group_fds(group);
	for (size_t i = group->first; fd < end && i <= fd; i++)
		unmap_page(&sources[i].page, false);
}

/*
 * To set the period of a software event makes its very next occurrence overflow, and the period
 * holds only from then on. So one record is written however many faults follow, and those cost no
 * more than to count them.
 */
bool pc_pages_await_fault(const struct pc_self_counters *counters)
{
	static const uint64_t period = PC_ENDLESS_PERIOD;

	return pc_raw_syscall(SYS_ioctl, counters->fds[counters->software.fd].number,
	                      (long)PERF_EVENT_IOC_PERIOD, (long)&period) == 0;
}

/* Linux has long done that, but does not promise it. So each process makes sure, with a fault. */
static bool fault_shows(const struct pc_self_counters *counters)
{
	static atomic_bool is_proven;

	if (is_proven)
		return true;

	pc_mmap_page *page = counters->software.page;
	volatile char *fresh =
		mmap(NULL, 2 * mapping_size(false), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (fresh == MAP_FAILED)
		return false;

	/* A switch in between would undo the first try. */
	for (size_t try = 0; try < 2 && !is_proven; try++) {
		uint64_t head = page->data_head;

		if (pc_pages_await_fault(counters) && !fresh[try * mapping_size(false)] &&
		    page->data_head != head)
			is_proven = true;
	}
	munmap((void *)fresh, 2 * mapping_size(false));
	return is_proven;
}

void pc_pages_map(struct pc_self_counters *counters, bool has_software_page)
{
	struct pc_software_page *software = &counters->software;
	const struct pc_exported_group *groups = counters->groups;
	bool is_allowed = counters->on_core && can_read_counters(counters->is_hybrid);

	for (size_t i = 0; is_allowed && i < counters->n_groups; i++)
		if (!(pc_group_fds(&groups[i]) & ~counters->on_core))
			map_hardware_group(counters, &groups[i]);

	if (has_software_page)
		software->page = map_page(counters, software->fd, software->shows_faults);
	if (software->page && software->shows_faults && !fault_shows(counters))
		unmap_page(&software->page, true);

	counters->is_all_mapped = !counters->has_app_counters;
	for (size_t i = software->page ? 1 : 0; i < counters->n_groups; i++)
		counters->is_all_mapped &= counters->mapped >> groups[i].first & 1;

	/* A page that is filled in by mmap() can be 2^32 out on arm64, until its event restarts. */
	if (counters->mapped) {
		pc_self_counters_enable(counters, false);
		pc_self_counters_enable(counters, true);
	}
}

void pc_pages_unmap(struct pc_self_counters *counters)
{
	pc_fast_read_stop(&counters->fast);
	for (size_t fd = 0; fd < counters->n_fds; fd++)
		unmap_page(&counters->sources[fd].page, false);
	unmap_page(&counters->software.page, counters->software.shows_faults);
	counters->software = (struct pc_software_page){ 0 };
	counters->mapped = counters->fast.ns_per_stamp = 0;
	counters->is_all_mapped = false;
}
