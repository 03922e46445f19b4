#include "daemon/counting/sentinel.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "daemon/counting/locked.h"

size_t sentinel_size(void)
{
	return 2 * (size_t)getpagesize();
}

struct sentinel sentinel_adopt(int fd, bool is_essential)
{
	/* A ring mapped read-only overwrites its oldest records. */
	return (struct sentinel){ fd, locked_map(fd, sentinel_size(), PROT_READ, is_essential) };
}

void sentinel_close(struct sentinel *sentinel)
{
	if (sentinel->ring)
		locked_unmap(sentinel->ring, sentinel_size());
	close_at_exit(&sentinel->fd);
	*sentinel = (struct sentinel){ .fd = -1 };
}

bool sentinel_has_hung_up(const struct sentinel *sentinel)
{
	struct pollfd hang_up = { .fd = sentinel->fd };

	return sentinel->ring && poll(&hang_up, 1, 0) > 0;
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

bool sentinel_saw_setuid_exec(const struct sentinel *sentinel)
{
	const struct perf_event_mmap_page *page = sentinel->ring;

	if (!page)
		return false;

	/* The ring is written backwards, so its head is the newest record. */
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	const struct perf_event_header *last = record_at(page, head);
	if (last->type != PERF_RECORD_EXIT)
		return false;

	return is_exec(record_at(page, head + last->size));
}

bool sentinel_saw_exec(const struct sentinel *sentinel, uint64_t *position)
{
	const struct perf_event_mmap_page *page = sentinel->ring;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	uint64_t length = *position - head;

	*position = head;
	for (uint64_t done = 0; done < length && done < page->data_size;) {
		const struct perf_event_header *record = record_at(page, head + done);

		if (is_exec(record))
			return true;
		done += MAX(record->size, sizeof(*record));
	}
	return false;
}
