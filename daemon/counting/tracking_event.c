#include "daemon/counting/tracking_event.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "daemon/counting/memlock.h"

size_t tracking_event_size(void)
{
	return 2 * (size_t)getpagesize();
}

struct tracking_event tracking_event_adopt(int fd, bool is_essential)
{
	/* A ring mapped read-only overwrites its oldest records. */
	return (struct tracking_event){
		.fd = fd, .ring = memlock_map(fd, tracking_event_size(), PROT_READ, is_essential)
	};
}

void tracking_event_close(struct tracking_event *tracking)
{
	if (tracking->ring)
		memlock_unmap(tracking->ring, tracking_event_size());
	close_at_exit(&tracking->fd);
	*tracking = (struct tracking_event){ .fd = -1 };
}

bool tracking_event_has_hung_up(const struct tracking_event *tracking)
{
	struct pollfd hang_up = { .fd = tracking->fd };

	return tracking->ring && poll(&hang_up, 1, 0) > 0;
}

static const struct perf_event_header *record_at(const struct perf_event_mmap_page *page,
                                                 uint64_t position)
{
	return (const void *)((const char *)page + page->data_offset + position % page->data_size);
}

static bool is_exec(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
}

bool tracking_event_saw_setuid_exec(const struct tracking_event *tracking)
{
	const struct perf_event_mmap_page *page = tracking->ring;

	if (!page)
		return false;

	/* The ring is written backwards, so its head is the newest record. */
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	const struct perf_event_header *last = record_at(page, head);
	if (last->type != PERF_RECORD_EXIT)
		return false;

	return is_exec(record_at(page, head + last->size));
}

static bool is_fork(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_FORK;
}

/* Looks through the latest length bytes, as far as the ring still has them. */
static bool has_record(const struct perf_event_mmap_page *page, uint64_t head, uint64_t length,
                       bool (*is_wanted)(const struct perf_event_header *record))
{
	for (uint64_t done = 0; done < length && done < page->data_size;) {
		const struct perf_event_header *record = record_at(page, head + done);

		if (is_wanted(record))
			return true;
		done += MAX(record->size, sizeof(*record));
	}
	return false;
}

bool tracking_event_saw_exec(const struct tracking_event *tracking, uint64_t *position)
{
	const struct perf_event_mmap_page *page = tracking->ring;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	uint64_t length = *position - head;

	*position = head;
	return has_record(page, head, length, is_exec);
}

bool tracking_event_may_have_seen_fork(const struct tracking_event *tracking)
{
	const struct perf_event_mmap_page *page = tracking->ring;

	if (!page)
		return true;

	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	return -head > page->data_size || has_record(page, head, -head, is_fork);
}
