#include "daemon/counting/ring.h"

#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "daemon/counting/memlock.h"
#include "daemon/counting/opener_client.h"
#include "proto/error.h"

enum {
	MAPPING_SIZE_MAX = PATH_MAX + 128, /* of its record */
};

int ring_join(struct ring *ring, int fd, size_t size, event_callback_fn on_wakeup, void *data)
{
	if (ring->page)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0
		               ? 0
		               : pc_fail(-EIO, "pcd cannot share a ring between threads: %m");

	/* A writable ring loses new records when it is full, and never overwrites unread ones. */
	bool has_one_user = !opener_is_privileged();
	void *page = memlock_map(fd, size, PROT_READ | PROT_WRITE, has_one_user);
	if (!page)
		return -EDQUOT;
	ring->page = page;
	ring->fd = fd;
	if (!on_wakeup)
		return 0;

	/* By edge: once its own thread is gone the event is always ready, yet others write on. */
	ring->wakeup = event_new(loop, fd, EV_READ | EV_ET | EV_PERSIST, on_wakeup, data);
	return ring->wakeup && event_add(ring->wakeup, NULL) == 0 ? 0 : pc_fail_no_memory();
}

void ring_close(struct ring *ring)
{
	loop_forget(PC_MOVE(ring->wakeup));
	if (ring->page)
		memlock_unmap(ring->page, ring->page->data_offset + ring->page->data_size);
	ring->page = NULL;
}

static size_t room_before_wrap(const struct ring *ring, uint64_t position)
{
	return ring->page->data_size - (position & (ring->page->data_size - 1));
}

static const void *place_of(const struct ring *ring, uint64_t position)
{
	const struct perf_event_mmap_page *page = ring->page;

	return (const char *)page + page->data_offset + (position & (page->data_size - 1));
}

static void *copy_out(const struct ring *ring, uint64_t position, void *out, size_t size)
{
	size_t first = MIN(size, room_before_wrap(ring, position));

	memcpy(out, place_of(ring, position), first);
	memcpy((char *)out + first, place_of(ring, position + first), size - first);
	return out;
}

/* A copy of a stack that ends with user space can have any size, and leaves the ring unaligned. */
static bool is_plausible(struct perf_event_header header, uint64_t available)
{
	return header.size >= sizeof(header) + sizeof(struct record_trailer) &&
	       header.size <= available &&
	       (header.size % 8 == 0 || header.type == PERF_RECORD_SAMPLE);
}

static void peek(struct ring *ring)
{
	const struct perf_event_header *header = &ring->next_header;

	ring->next_ns = UINT64_MAX;
	if (ring->tail == ring->head)
		return;

	copy_out(ring, ring->tail, &ring->next_header, sizeof(*header));
	if (!is_plausible(*header, ring->head - ring->tail)) {
		/* What follows it cannot be found. */
		ring->was_damaged = true;
		ring->tail = ring->full_at = ring->head;
		__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
		return;
	}

	size_t offset = header->type == PERF_RECORD_SAMPLE
	                        ? offsetof(struct sample_record, time_ns)
	                        : header->size - sizeof(struct record_trailer) +
	                                  offsetof(struct record_trailer, time_ns);

	copy_out(ring, ring->tail + offset, &ring->next_ns, sizeof(ring->next_ns));
	/* Some kernels stamp a page fault once for all who sample it, maybe by another's clock. */
	if (ring->next_ns > ring->seen_ns + PC_NS_PER_S)
		ring->next_ns = 0;
}

static void note_if_full(struct ring *ring, uint64_t tail, uint64_t head)
{
	if (head - tail + MAX(MAPPING_SIZE_MAX, ring->sample_size) >= ring->page->data_size)
		ring->full_at = head;
}

bool ring_is_filling(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_RELAXED) - ring->tail >=
	       ring->page->data_size / 16;
}

void ring_refresh(struct ring *ring)
{
	ring->next_ns = UINT64_MAX;
	if (!ring->page)
		return;
	ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	ring->seen_ns = pc_now_ns();
	note_if_full(ring, ring->tail, ring->head);
	peek(ring);
}

/* Most of a sample with a stack is never written or read, so a sample stays in place if it can. */
struct ring_record ring_take(struct ring *ring)
{
	static uint64_t copy[(UINT16_MAX + 1) / 8];
	struct perf_event_header header = ring->next_header;
	uint64_t position = ring->tail;
	bool stays = header.type == PERF_RECORD_SAMPLE && position % 8 == 0 &&
	             header.size <= room_before_wrap(ring, position);

	ring->tail += header.size;
	return (struct ring_record){ header, stays ? place_of(ring, position)
		                                   : copy_out(ring, position, copy, header.size) };
}

void ring_release(struct ring *ring)
{
	/* It may have filled up since the refresh, and until the kernel has seen the new tail. */
	uint64_t before = __atomic_exchange_n(&ring->page->data_tail, ring->tail, __ATOMIC_SEQ_CST);

	note_if_full(ring, before, __atomic_load_n(&ring->page->data_head, __ATOMIC_SEQ_CST));
	peek(ring);
}

bool ring_may_hide_losses(const struct ring *ring)
{
	return ring->was_damaged || (ring->full_at && ring->tail <= ring->full_at);
}
