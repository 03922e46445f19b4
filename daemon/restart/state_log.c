#include "daemon/restart/state_log.h"

#include <endian.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <uthash.h>

#include "daemon/log.h"
#include "daemon/restart/fdstore.h"
#include "proto/error.h"

enum {
	VERSION = 1,
	KIND_SHIFT = 56,
	STALE_BYTES_ALLOWED = 1 << 20, /* beyond as many as are live */
};

static const struct __attribute__((packed)) file_header {
	char magic[8];
	uint32_t version;
} file_header = { "PCDSTATE", VERSION };

struct __attribute__((packed)) entry_header {
	uint64_t key;
	uint32_t length;
};

_Static_assert(BYTE_ORDER == LITTLE_ENDIAN && sizeof(file_header) == 12 &&
                       sizeof(struct entry_header) == 12,
               "stored journals depend on this layout");

static struct entry {
	uint64_t key;
	UT_hash_handle hh;
	struct entry_header header; /* as in the file, with the message directly after it */
} * entries;

static int file = -1;
static struct fd_batch *stored;
static uint64_t generation;
static size_t file_bytes, live_bytes;
static bool is_torn;
static uint64_t next_try_ns;

static uint64_t key_of(enum entry_kind kind, uint64_t id)
{
	return (uint64_t)kind << KIND_SHIFT | id;
}

static uint8_t *message_of(struct entry *entry)
{
	return (uint8_t *)entry + offsetof(struct entry, header) + sizeof(entry->header);
}

static size_t size_of(const struct entry *entry)
{
	return sizeof(entry->header) + entry->header.length;
}

static bool forget(uint64_t key)
{
	struct entry *entry;

	HASH_FIND(hh, entries, &key, sizeof(key), entry);
	if (!entry)
		return false;
	live_bytes -= size_of(entry);
	HASH_DEL(entries, entry);
	free(entry);
	return true;
}

/* The caller fills in the message. */
static struct entry *remember(uint64_t key, size_t length)
{
	struct entry *entry = malloc(sizeof(*entry) + length);

	forget(key);
	if (!entry)
		return NULL;
	*entry = (struct entry){ .key = key, .header = { key, (uint32_t)length } };
	HASH_ADD(hh, entries, key, sizeof(key), entry);
	live_bytes += size_of(entry);
	return entry;
}

int state_log_parse(const uint8_t *bytes, size_t size)
{
	struct file_header found;
	struct entry_header header;

	if (size < sizeof(found) || memcmp(bytes, file_header.magic, sizeof(found.magic)) != 0)
		return pc_fail(-EINVAL, "the saved state is damaged");
	memcpy(&found, bytes, sizeof(found));
	if (found.version != VERSION)
		return pc_fail(-EOPNOTSUPP, "the saved state has version %u, from a later pcd",
		               found.version);

	for (size_t at = sizeof(found); size - at >= sizeof(header); at += header.length) {
		memcpy(&header, bytes + at, sizeof(header));
		at += sizeof(header);
		if (header.length > size - at)
			break;

		struct entry *entry = header.length ? remember(header.key, header.length) : NULL;
		if (entry)
			memcpy(message_of(entry), bytes + at, header.length);
		else
			forget(header.key);
	}
	return 0;
}

int state_log_inherit(void)
{
	PC_AUTO(close) int old = fdstore_claim_state_log(&generation);
	struct stat about;

	if (old < 0)
		return 0;
	/* It stays in the fd store until its successor is there. */
	fdstore_hold(BATCH_STATE_LOG, generation, &(struct pc_fds){ 1, { old } }, &stored);
	void *bytes = fstat(old, &about) < 0
	                      ? MAP_FAILED
	                      : mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, old, 0);
	if (bytes == MAP_FAILED)
		return pc_fail(pc_errno(), "cannot read the saved state: %m");

	int r = state_log_parse(bytes, (size_t)about.st_size);
	munmap(bytes, (size_t)about.st_size);
	return r;
}

static int by_key(const struct entry *a, const struct entry *b)
{
	return (a->key > b->key) - (a->key < b->key);
}

/* The visited entries are taken out first, so what is not put back is gone. */
void state_log_visit(enum entry_kind kind, entry_visitor *visit)
{
	struct entry *visited = NULL, **end = &visited;

	HASH_SORT(entries, by_key);
	for (struct entry *entry = entries, *next; entry; entry = next) {
		next = entry->hh.next;
		if (entry->key >> KIND_SHIFT != kind)
			continue;
		live_bytes -= size_of(entry);
		HASH_DEL(entries, entry);
		entry->hh.next = NULL;
		*end = entry;
		end = (struct entry **)&entry->hh.next;
	}
	while (visited) {
		PC_AUTO(free) struct entry *entry = visited;

		visited = entry->hh.next;
		visit(entry->key - key_of(kind, 0), message_of(entry), entry->header.length);
	}
}

static int write_all(int fd)
{
	PC_AUTO(free) uint8_t *bytes = malloc(sizeof(file_header) + live_bytes);

	if (!bytes)
		return -ENOMEM;
	uint8_t *end = mempcpy(bytes, &file_header, sizeof(file_header));
	for (const struct entry *entry = entries; entry; entry = entry->hh.next)
		end = mempcpy(end, (const uint8_t *)entry + offsetof(struct entry, header),
		              size_of(entry));
	return write(fd, bytes, (size_t)(end - bytes)) == end - bytes ? 0 : -ENOSPC;
}

void state_log_rewrite(void)
{
	PC_AUTO(close) int fresh = memfd_create("pcd-state", MFD_CLOEXEC);
	struct fd_batch *batch = NULL;

	int r = fresh < 0 ? pc_errno() : write_all(fresh);
	if (r == 0)
		r = fdstore_hold(BATCH_STATE_LOG, generation + 1, &(struct pc_fds){ 1, { fresh } },
		                 &batch);
	if (r < 0) {
		is_torn |= file < 0;
		next_try_ns = pc_now_ns() + 100 * PC_NS_PER_MS;
		if (r != -EAGAIN)
			log_limited(LOG_WARNING, "cannot save the state for a restart: %s",
			            strerror(-r));
		return;
	}

	fdstore_release(stored);
	stored = batch;
	generation++;
	close_at_exit(&file);
	file = pc_move_fd(&fresh);
	file_bytes = live_bytes;
	is_torn = false;
}

void state_log_tidy(void)
{
	if (is_torn || file_bytes > 2 * live_bytes + STALE_BYTES_ALLOWED)
		state_log_rewrite();
}

static void append(const void *bytes, size_t size)
{
	if (file >= 0 && !is_torn) {
		is_torn = write(file, bytes, size) != (ssize_t)size;
		file_bytes += size;
	}
	if (pc_now_ns() >= next_try_ns)
		state_log_tidy();
}

void state_log_put(enum entry_kind kind, uint64_t id, const ProtobufCMessage *message)
{
	struct entry *entry =
		remember(key_of(kind, id), protobuf_c_message_get_packed_size(message));

	if (!entry) {
		log_limited(LOG_WARNING, "cannot save the state for a restart: out of memory");
		return;
	}
	protobuf_c_message_pack(message, message_of(entry));
	append((const uint8_t *)entry + offsetof(struct entry, header), size_of(entry));
}

void state_log_remove(enum entry_kind kind, uint64_t id)
{
	if (forget(key_of(kind, id)))
		append(&(struct entry_header){ key_of(kind, id), 0 }, sizeof(struct entry_header));
}

void state_log_close(void)
{
	while (entries)
		forget(entries->key);
	close_at_exit(&file);
	file = -1;
	stored = NULL;
}
