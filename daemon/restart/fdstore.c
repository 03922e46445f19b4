#include "daemon/restart/fdstore.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>
#include <uthash.h>
#include <utlist.h>

#include "daemon/loop.h"
#include "daemon/restart/systemd_notify.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	CAPACITY_MAX = 8192, /* all names come back in one variable, which may take 128 KiB */
};

struct name {
	uint64_t kind, number;
};

static struct fd_batch {
	struct name name;
	size_t n_fds;
	unsigned holders;
	struct fd_batch *prev, *next; /* while it has none, and waits to be taken out */
	UT_hash_handle hh;
} * batches, *leaving;

static struct inherited {
	struct name name;
	int fd;
	UT_hash_handle hh;
} * inherited;

static size_t capacity, used;
static bool has_swept;
static struct event *writable;
static void (*after_room)(void);

static struct fd_batch *batch_named(struct name name)
{
	struct fd_batch *batch;

	HASH_FIND(hh, batches, &name, sizeof(name), batch);
	if (!batch && (batch = calloc(1, sizeof(*batch)))) {
		batch->name = name;
		HASH_ADD(hh, batches, name, sizeof(name), batch);
		DL_APPEND(leaving, batch);
	}
	return batch;
}

static void batch_free(struct fd_batch *batch)
{
	if (!batch->holders)
		DL_DELETE(leaving, batch);
	used -= batch->n_fds;
	HASH_DEL(batches, batch);
	free(batch);
}

static struct inherited *find_inherited(struct name name)
{
	struct inherited *found;

	HASH_FIND(hh, inherited, &name, sizeof(name), found);
	return found;
}

static void inherit(int fd, const char *text)
{
	struct name name = { (uint64_t)text[0], *text ? strtoull(text + 1, NULL, 16) : 0 };
	struct fd_batch *batch = batch_named(name);
	struct inherited *entry = malloc(sizeof(*entry));

	if (name.kind == BATCH_EVENTS)
		name.number = event_id_of(fd);
	if (!batch || !entry || find_inherited(name)) {
		close(fd);
		free(entry);
		return;
	}
	batch->n_fds++;
	used++;
	*entry = (struct inherited){ .name = name, .fd = fd };
	HASH_ADD(hh, inherited, name, sizeof(name), entry);
}

int fdstore_inherit(void)
{
	const char *setting = getenv("FDSTORE");
	uint64_t number = 0;
	char **names = NULL;
	int listener = -1;

	if (setting && getenv("NOTIFY_SOCKET") && pc_text_to_number(setting, 1 << 20, &number))
		capacity = MIN(number, CAPACITY_MAX);

	int count = sd_listen_fds_with_names(true, &names);
	for (int i = 0, fd = SD_LISTEN_FDS_START; i < count; i++, fd++) {
		if (listener < 0 && sd_is_socket(fd, AF_UNSPEC, 0, -1) > 0)
			listener = fd;
		else
			inherit(fd, names[i]);
		free(names[i]);
	}
	free(names);
	return listener;
}

static int claim(struct inherited *entry)
{
	int fd = entry ? entry->fd : -1;

	if (entry)
		HASH_DEL(inherited, entry);
	free(entry);
	return fd;
}

static bool has_event(uint64_t event_id)
{
	return find_inherited((struct name){ BATCH_EVENTS, event_id });
}

static int claim_event(uint64_t event_id)
{
	return claim(find_inherited((struct name){ BATCH_EVENTS, event_id }));
}

static int claim_region_table(uint64_t session_id)
{
	return claim(find_inherited((struct name){ BATCH_REGION_TABLE, session_id }));
}

static uint64_t highest_inherited(enum fd_batch_kind kind)
{
	uint64_t highest = 0;

	for (const struct inherited *entry = inherited; entry; entry = entry->hh.next)
		if (entry->name.kind == kind)
			highest = MAX(highest, entry->name.number);
	return highest;
}

static uint64_t last_program_part(void)
{
	return highest_inherited(BATCH_PROGRAM_PART);
}

static int claim_program_part(uint64_t name)
{
	return claim(find_inherited((struct name){ BATCH_PROGRAM_PART, name }));
}

const struct inherited_fds fdstore_inherited = { has_event, claim_event, claim_region_table,
	                                         last_program_part, claim_program_part };

/* There are two if the daemon died between storing a new one and removing the old. */
int fdstore_claim_state_log(uint64_t *ret_generation)
{
	*ret_generation = highest_inherited(BATCH_STATE_LOG);
	return claim(find_inherited((struct name){ BATCH_STATE_LOG, *ret_generation }));
}

static int tell(const char *what, const struct fd_batch *batch, const struct pc_fds *fds)
{
	char text[96];

	snprintf(text, sizeof(text), "%s\nFDNAME=%c%" PRIx64, what, (char)batch->name.kind,
	         batch->name.number);
	int r = notify_send(text, fds);
	if (r == -EAGAIN)
		event_add(writable, NULL);
	return r;
}

static void close_inherited(void)
{
	while (inherited)
		close(claim(inherited));
}

static void take_out_leaving(void)
{
	/* Until the sweep, the rest of the last daemon's sessions may yet want theirs. */
	for (struct fd_batch *batch = has_swept && writable ? leaving : NULL, *next; batch;
	     batch = next) {
		next = batch->next;
		if (tell("FDSTOREREMOVE=1", batch, NULL) == -EAGAIN)
			return;
		batch_free(batch);
	}
}

void fdstore_sweep(void)
{
	close_inherited();
	has_swept = true;
	take_out_leaving();
}

static void on_writable(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	take_out_leaving();
	after_room();
}

int fdstore_open(void (*on_room)(void))
{
	after_room = on_room;
	if (notify_socket() < 0)
		capacity = 0;
	if (capacity && !(writable = event_new(loop, notify_socket(), EV_WRITE, on_writable, NULL)))
		return pc_fail_no_memory();
	return 0;
}

void fdstore_close(void)
{
	close_inherited();
	while (batches)
		batch_free(batches);
	loop_forget(PC_MOVE(writable));
	capacity = 0;
}

size_t fdstore_capacity(void)
{
	return capacity;
}

size_t fdstore_used(void)
{
	return used;
}

int fdstore_hold(enum fd_batch_kind kind, uint64_t number, const struct pc_fds *fds,
                 struct fd_batch **ret)
{
	struct fd_batch *batch = batch_named((struct name){ kind, number });

	if (!batch)
		return -ENOMEM;
	if (!batch->n_fds) {
		/* systemd would drop a perf descriptor that has no ring, as those poll as hung up.
		 */
		int r = used + fds->count + (kind == BATCH_STATE_LOG ? 0 : FDSTORE_FOR_STATE_LOGS) >
		                        capacity
		                ? -ENOSPC
		                : tell("FDSTORE=1\nFDPOLL=0", batch, fds);

		if (r < 0) {
			batch_free(batch);
			return r;
		}
		used += batch->n_fds = fds->count;
	}
	if (!batch->holders++)
		DL_DELETE(leaving, batch);
	*ret = batch;
	return 0;
}

void fdstore_release(struct fd_batch *batch)
{
	if (!batch || --batch->holders)
		return;
	DL_APPEND(leaving, batch);
	take_out_leaving();
}
