#include "daemon/restart/store.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>
#include <uthash.h>
#include <utlist.h>

#include "daemon/loop.h"
#include "daemon/restart/notify.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	CAPACITY_MAX = 8192, /* all names come back in one variable, which may take 128 KiB */
};

struct name {
	uint64_t kind, number;
};

static struct bundle {
	struct name name;
	size_t n_fds;
	unsigned holders;
	struct bundle *prev, *next; /* while it has none, and waits to be taken out */
	UT_hash_handle hh;
} * bundles, *leaving;

static struct inherited {
	struct name name;
	int fd;
	UT_hash_handle hh;
} * inherited;

static size_t capacity, used;
static bool has_swept;
static struct event *writable;
static void (*after_room)(void);

uint64_t event_id_of(int fd)
{
	uint64_t id = 0;

	return ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

static struct bundle *bundle_named(struct name name)
{
	struct bundle *bundle;

	HASH_FIND(hh, bundles, &name, sizeof(name), bundle);
	if (!bundle && (bundle = calloc(1, sizeof(*bundle)))) {
		bundle->name = name;
		HASH_ADD(hh, bundles, name, sizeof(name), bundle);
		DL_APPEND(leaving, bundle);
	}
	return bundle;
}

static void bundle_free(struct bundle *bundle)
{
	if (!bundle->holders)
		DL_DELETE(leaving, bundle);
	used -= bundle->n_fds;
	HASH_DEL(bundles, bundle);
	free(bundle);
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
	struct bundle *bundle = bundle_named(name);
	struct inherited *entry = malloc(sizeof(*entry));

	if (name.kind == BUNDLE_EVENTS)
		name.number = event_id_of(fd);
	if (!bundle || !entry || find_inherited(name)) {
		close(fd);
		free(entry);
		return;
	}
	bundle->n_fds++;
	used++;
	*entry = (struct inherited){ .name = name, .fd = fd };
	HASH_ADD(hh, inherited, name, sizeof(name), entry);
}

int store_inherit(void)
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

int store_claim(enum bundle_kind kind, uint64_t number)
{
	return claim(find_inherited((struct name){ kind, number }));
}

bool store_offers_event(uint64_t id)
{
	return find_inherited((struct name){ BUNDLE_EVENTS, id });
}

/* There are two if the daemon died between storing a new one and removing the old. */
int store_claim_journal(uint64_t *ret_generation)
{
	*ret_generation = 0;
	for (const struct inherited *entry = inherited; entry; entry = entry->hh.next)
		if (entry->name.kind == BUNDLE_JOURNAL && entry->name.number > *ret_generation)
			*ret_generation = entry->name.number;
	return store_claim(BUNDLE_JOURNAL, *ret_generation);
}

static int tell(const char *what, const struct bundle *bundle, const struct pc_fds *fds)
{
	char text[96];

	snprintf(text, sizeof(text), "%s\nFDNAME=%c%" PRIx64, what, (char)bundle->name.kind,
	         bundle->name.number);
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
	for (struct bundle *bundle = has_swept && writable ? leaving : NULL, *next; bundle;
	     bundle = next) {
		next = bundle->next;
		if (tell("FDSTOREREMOVE=1", bundle, NULL) == -EAGAIN)
			return;
		bundle_free(bundle);
	}
}

void store_sweep(void)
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

int store_open(void (*on_room)(void))
{
	after_room = on_room;
	if (notify_socket() < 0)
		capacity = 0;
	if (capacity && !(writable = event_new(loop, notify_socket(), EV_WRITE, on_writable, NULL)))
		return pc_fail_no_memory();
	return 0;
}

void store_close(void)
{
	close_inherited();
	while (bundles)
		bundle_free(bundles);
	loop_forget(PC_MOVE(writable));
	capacity = 0;
}

size_t store_capacity(void)
{
	return capacity;
}

size_t store_used(void)
{
	return used;
}

int store_hold(enum bundle_kind kind, uint64_t number, const struct pc_fds *fds,
               struct bundle **ret)
{
	struct bundle *bundle = bundle_named((struct name){ kind, number });

	if (!bundle)
		return -ENOMEM;
	if (!bundle->n_fds) {
		/* systemd would drop a perf descriptor that has no ring, as those poll as hung up.
		 */
		int r = used + fds->count + (kind == BUNDLE_JOURNAL ? 0 : STORE_FOR_JOURNALS) >
		                        capacity
		                ? -ENOSPC
		                : tell("FDSTORE=1\nFDPOLL=0", bundle, fds);

		if (r < 0) {
			bundle_free(bundle);
			return r;
		}
		used += bundle->n_fds = fds->count;
	}
	if (!bundle->holders++)
		DL_DELETE(leaving, bundle);
	*ret = bundle;
	return 0;
}

void store_release(struct bundle *bundle)
{
	if (!bundle || --bundle->holders)
		return;
	DL_APPEND(leaving, bundle);
	take_out_leaving();
}
