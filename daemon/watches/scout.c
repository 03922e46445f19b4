#include "daemon/watches/scout.h"

#include <dirent.h>
#include <stdalign.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <uthash.h>
#include <utlist.h>

#include "daemon/counting/cgroup.h"
#include "daemon/counting/cgroup_pattern.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "proto/error.h"
#include "proto/text.h"

struct folder {
	ino_t id; /* new when a path is made again */
	int watch;
	unsigned fit;
	struct folder *parent, *children, *prev, *next;
	UT_hash_handle by_watch, by_path;
	char path[];
};

struct scout {
	const char *patterns, *root;
	const struct scout_calls *calls;
	void *data;

	int inotify;
	struct event *readable;
	struct folder *by_watch, *by_path;
	char problem[PC_MESSAGE_SIZE];
};

static void forget(struct scout *scout, struct folder *folder, bool tell)
{
	for (struct folder *child = folder->children, *next; child; child = next) {
		next = child->next;
		forget(scout, child, tell);
	}
	if (tell && (folder->fit & PATTERN_MATCHES))
		scout->calls->gone(scout->data, folder->path);

	if (folder->parent)
		DL_DELETE(folder->parent->children, folder);
	inotify_rm_watch(scout->inotify, folder->watch);
	// NOLINTBEGIN(clang-analyzer-core.NullDereference): a table is not empty while it has this
	HASH_DELETE(by_watch, scout->by_watch, folder);
	HASH_DELETE(by_path, scout->by_path, folder);
	// NOLINTEND(clang-analyzer-core.NullDereference)
	free(folder);
}

static void note_problem(struct scout *scout, const char *path)
{
	if (errno == ENOENT)
		return;
	snprintf(scout->problem, sizeof(scout->problem), "cannot follow cgroup '%s': %s",
	         pc_quote(path).text,
	         errno == ENOSPC ? "raise the sysctl fs.inotify.max_user_watches"
	                         : strerror(errno));
	log_limited(LOG_WARNING, "%s", scout->problem);
}

static struct folder *remember(struct scout *scout, struct folder *parent, const char *path,
                               const char *full_path, ino_t id)
{
	unsigned fit = cgroup_patterns_fit(scout->patterns, path);
	struct folder *folder = calloc(1, sizeof(*folder) + strlen(path) + 1), *twin = NULL;
	int watch = inotify_add_watch(scout->inotify, full_path,
	                              IN_ONLYDIR | IN_MODIFY |
	                                      (fit & PATTERN_GOES_ON ? IN_CREATE | IN_DELETE : 0));

	/* A bind mount can show one folder in two places. */
	HASH_FIND(by_watch, scout->by_watch, &watch, sizeof(watch), twin);
	if (!folder || watch < 0 || twin) {
		if (!twin)
			note_problem(scout, path);
		free(folder);
		return NULL;
	}

	*folder = (struct folder){ .id = id, .watch = watch, .fit = fit, .parent = parent };
	memcpy(folder->path, path, strlen(path));
	if (parent)
		DL_APPEND(parent->children, folder);
	HASH_ADD(by_watch, scout->by_watch, watch, sizeof(watch), folder);
	HASH_ADD_KEYPTR(by_path, scout->by_path, folder->path, strlen(path), folder);
	if (fit & PATTERN_MATCHES)
		scout->calls->found(scout->data, path);
	return folder;
}

static void look_at(struct scout *scout, struct folder *parent, const char *name, bool again);

/* The folder is watched before it is listed, so a child that is made meanwhile is seen. */
static void look_inside(struct scout *scout, struct folder *folder, const char *full_path)
{
	for (struct folder *child = folder->children, *next; child; child = next) {
		next = child->next;
		look_at(scout, folder, strrchr(child->path, '/') + 1, true);
	}

	DIR *entries = opendir(full_path);
	if (!entries) {
		note_problem(scout, folder->path);
		return;
	}
	for (const struct dirent *entry; (entry = readdir(entries));)
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			look_at(scout, folder, entry->d_name, false);
	closedir(entries);
}

/* With no parent, it is the root. again looks inside even a folder that is known. */
static void look_at(struct scout *scout, struct folder *parent, const char *name, bool again)
{
	char path[PATH_MAX] = "", full_path[2 * PATH_MAX];
	struct folder *folder;
	struct stat now;

	if (parent)
		snprintf(path, sizeof(path), "%s/%s", parent->path, name);
	if (!cgroup_patterns_fit(scout->patterns, path))
		return;
	snprintf(full_path, sizeof(full_path), "%s%s", scout->root, path);
	bool exists = stat(full_path, &now) == 0;
	if (!exists)
		note_problem(scout, path);

	HASH_FIND(by_path, scout->by_path, path, strlen(path), folder);
	if (folder && (!exists || folder->id != now.st_ino))
		forget(scout, PC_MOVE(folder), true);
	if (!exists || (folder && !again))
		return;
	if (!folder)
		folder = remember(scout, parent, path, full_path, now.st_ino);
	if (folder && (folder->fit & PATTERN_GOES_ON))
		look_inside(scout, folder, full_path);
}

static ino_t known_id(const struct scout *scout, const char *path)
{
	const struct folder *folder;

	HASH_FIND(by_path, scout->by_path, path, strlen(path), folder);
	return folder ? folder->id : 0;
}

/* A creation that leaves nothing, or a removal that changes nothing, is of a folder never seen. */
static void on_folder_event(struct scout *scout, struct folder *parent,
                            const struct inotify_event *event)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", parent->path, event->name);
	ino_t before = known_id(scout, path);
	look_at(scout, parent, event->name, false);
	ino_t after = known_id(scout, path);

	if ((event->mask & IN_CREATE ? !after : after && after == before) &&
	    (cgroup_patterns_fit(scout->patterns, path) & PATTERN_MATCHES))
		scout->calls->missed(scout->data, path);
}

void scout_look_again(struct scout *scout)
{
	scout->problem[0] = '\0';
	look_at(scout, NULL, "", true);
}

static void on_event(struct scout *scout, const struct inotify_event *event)
{
	struct folder *folder;

	if (event->mask & IN_Q_OVERFLOW) {
		scout_look_again(scout);
		scout->calls->missed(scout->data, NULL);
		scout->calls->cpuset_changed(scout->data, "");
		return;
	}
	HASH_FIND(by_watch, scout->by_watch, &event->wd, sizeof(event->wd), folder);
	if (!folder || !event->len)
		return;
	if (event->mask & IN_ISDIR)
		on_folder_event(scout, folder, event);
	else if (strncmp(event->name, "cpuset.cpus", strlen("cpuset.cpus")) == 0 ||
	         strcmp(event->name, "cgroup.subtree_control") == 0)
		scout->calls->cpuset_changed(scout->data, folder->path);
}

/* One small batch at a time, so that clients get their turn. */
static void on_readable(int fd, short what, void *data)
{
	alignas(struct inotify_event) char events[1024];
	ssize_t size = read(fd, events, sizeof(events));

	(void)what;
	for (const char *next = events; next < events + (size > 0 ? size : 0);) {
		const struct inotify_event *event = (const struct inotify_event *)next;

		next += sizeof(*event) + event->len;
		on_event(data, event);
	}
}

PC_DEFINE_AUTO(struct scout *, scout_free)

int scout_start(const char *patterns, const struct scout_calls *calls, void *data,
                struct scout **ret)
{
	PC_AUTO(scout_free) struct scout *scout = malloc(sizeof(*scout));

	if (!scout)
		return pc_fail_no_memory();
	*scout =
		(struct scout){ .patterns = patterns, .calls = calls, .data = data, .inotify = -1 };

	int r = cgroup_root(&scout->root);
	if (r < 0)
		return r;
	scout->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (scout->inotify < 0 ||
	    !(scout->readable = loop_watch(scout->inotify, on_readable, scout)))
		return pc_fail(-EIO, "cannot follow cgroups with inotify: %m");

	look_at(scout, NULL, "", true);
	*ret = PC_MOVE(scout);
	return 0;
}

void scout_free(struct scout *scout)
{
	if (!scout)
		return;
	/* The root came first. */
	if (scout->by_path)
		forget(scout, scout->by_path, false);
	loop_forget(scout->readable);
	close_at_exit(&scout->inotify);
	free(scout);
}

const char *scout_problem(const struct scout *scout)
{
	return *scout->problem ? scout->problem : NULL;
}
