#include "daemon/watches/cgroup_tracker.h"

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
	unsigned limits; /* a hash of what it last passed on to those beneath it, or 0 */
	struct folder *parent, *children, *prev, *next;
	UT_hash_handle by_watch, by_path;
	char path[];
};

struct cgroup_tracker {
	const char *patterns, *root;
	const struct cgroup_tracker_calls *calls;
	void *data;

	int inotify;
	struct event *readable;
	struct folder *by_watch, *by_path;
	char problem[PC_MESSAGE_SIZE];
};

static void forget(struct cgroup_tracker *tracker, struct folder *folder, bool tell)
{
	for (struct folder *child = folder->children, *next; child; child = next) {
		next = child->next;
		forget(tracker, child, tell);
	}
	if (tell && (folder->fit & PATTERN_MATCHES))
		tracker->calls->gone(tracker->data, folder->path);

	if (folder->parent)
		DL_DELETE(folder->parent->children, folder);
	inotify_rm_watch(tracker->inotify, folder->watch);
	// NOLINTBEGIN(clang-analyzer-core.NullDereference): a table is not empty while it has this
	HASH_DELETE(by_watch, tracker->by_watch, folder);
	HASH_DELETE(by_path, tracker->by_path, folder);
	// NOLINTEND(clang-analyzer-core.NullDereference)
	free(folder);
}

static void note_problem(struct cgroup_tracker *tracker, const char *path)
{
	if (errno == ENOENT)
		return;
	snprintf(tracker->problem, sizeof(tracker->problem), "cannot follow cgroup '%s': %s",
	         pc_quote(path).text,
	         errno == ENOSPC ? "raise the sysctl fs.inotify.max_user_watches"
	                         : strerror(errno));
	log_limited(LOG_WARNING, "%s", tracker->problem);
}

static int add_inotify_watch(const struct cgroup_tracker *tracker, const char *full_path,
                             unsigned fit)
{
	return inotify_add_watch(tracker->inotify, full_path,
	                         IN_ONLYDIR | IN_MODIFY |
	                                 (fit & PATTERN_GOES_ON ? IN_CREATE | IN_DELETE : 0));
}

static struct folder *remember(struct cgroup_tracker *tracker, struct folder *parent,
                               const char *path, const char *full_path, ino_t id)
{
	unsigned fit = cgroup_patterns_fit(tracker->patterns, path);
	struct folder *folder = calloc(1, sizeof(*folder) + strlen(path) + 1), *twin = NULL;
	int watch = add_inotify_watch(tracker, full_path, fit);

	/* A bind mount can show one folder in two places. */
	HASH_FIND(by_watch, tracker->by_watch, &watch, sizeof(watch), twin);
	if (!folder || watch < 0 || twin) {
		if (!twin)
			note_problem(tracker, path);
		free(folder);
		return NULL;
	}

	*folder = (struct folder){ .id = id, .watch = watch, .fit = fit, .parent = parent };
	memcpy(folder->path, path, strlen(path));
	if (parent)
		DL_APPEND(parent->children, folder);
	HASH_ADD(by_watch, tracker->by_watch, watch, sizeof(watch), folder);
	HASH_ADD_KEYPTR(by_path, tracker->by_path, folder->path, strlen(path), folder);
	if (fit & PATTERN_MATCHES)
		tracker->calls->found(tracker->data, path);
	return folder;
}

/* For when the patterns have changed. */
static void refit(struct cgroup_tracker *tracker, struct folder *folder, const char *full_path,
                  unsigned fit)
{
	bool is_new_match = fit & ~folder->fit & PATTERN_MATCHES;

	folder->fit = fit;
	if (add_inotify_watch(tracker, full_path, fit) < 0)
		note_problem(tracker, folder->path);
	while (folder->children && !(fit & PATTERN_GOES_ON))
		forget(tracker, folder->children, false);
	if (is_new_match)
		tracker->calls->found(tracker->data, folder->path);
}

static void look_at(struct cgroup_tracker *tracker, struct folder *parent, const char *name,
                    bool again);

/* The folder is watched before it is listed, so a child that is made meanwhile is seen. */
static void look_inside(struct cgroup_tracker *tracker, struct folder *folder,
                        const char *full_path)
{
	for (struct folder *child = folder->children, *next; child; child = next) {
		next = child->next;
		look_at(tracker, folder, strrchr(child->path, '/') + 1, true);
	}

	DIR *entries = opendir(full_path);
	if (!entries) {
		note_problem(tracker, folder->path);
		return;
	}
	for (const struct dirent *entry; (entry = readdir(entries));)
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			look_at(tracker, folder, entry->d_name, false);
	closedir(entries);
}

/* With no parent, it is the root. again looks inside even a folder that is known. */
static void look_at(struct cgroup_tracker *tracker, struct folder *parent, const char *name,
                    bool again)
{
	PC_AUTO(free) char *full_path = NULL;
	struct folder *folder;
	struct stat now;

	/* Not on the stack, since ** lets this go as deep as the cgroups do. */
	if (asprintf(&full_path, "%s%s%s%s", tracker->root, parent ? parent->path : "",
	             parent ? "/" : "", name) < 0) {
		full_path = NULL;
		note_problem(tracker, name);
		return;
	}

	const char *path = full_path + strlen(tracker->root);
	unsigned fit = cgroup_patterns_fit(tracker->patterns, path);
	bool exists = fit && stat(full_path, &now) == 0;
	if (fit && !exists)
		note_problem(tracker, path);

	HASH_FIND(by_path, tracker->by_path, path, strlen(path), folder);
	if (folder && (!exists || folder->id != now.st_ino))
		forget(tracker, PC_MOVE(folder), true);
	if (!exists || (folder && !again))
		return;
	if (!folder)
		folder = remember(tracker, parent, path, full_path, now.st_ino);
	else if (fit != folder->fit)
		refit(tracker, folder, full_path, fit);
	if (folder && (folder->fit & PATTERN_GOES_ON))
		look_inside(tracker, folder, full_path);
}

static ino_t known_id(const struct cgroup_tracker *tracker, const char *path)
{
	const struct folder *folder;

	HASH_FIND(by_path, tracker->by_path, path, strlen(path), folder);
	return folder ? folder->id : 0;
}

/* A creation that leaves nothing, or a removal that changes nothing, is of a folder never seen. */
static void on_folder_event(struct cgroup_tracker *tracker, struct folder *parent,
                            const struct inotify_event *event)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", parent->path, event->name);
	ino_t before = known_id(tracker, path);
	look_at(tracker, parent, event->name, false);
	ino_t after = known_id(tracker, path);

	if ((event->mask & IN_CREATE ? !after : after && after == before) &&
	    (cgroup_patterns_fit(tracker->patterns, path) & PATTERN_MATCHES))
		tracker->calls->missed(tracker->data, path);
}

void cgroup_tracker_look_again(struct cgroup_tracker *tracker)
{
	tracker->problem[0] = '\0';
	look_at(tracker, NULL, "", true);
}

void cgroup_tracker_redirect(struct cgroup_tracker *tracker, const char *patterns, void *data)
{
	tracker->patterns = patterns;
	tracker->data = data;
	cgroup_tracker_look_again(tracker);
}

static void tell_of_limits(struct cgroup_tracker *tracker, struct folder *folder)
{
	folder->limits = 0;
	if (folder->fit & PATTERN_MATCHES)
		tracker->calls->cpuset_changed(tracker->data, folder->path);
	for (struct folder *child = folder->children; child; child = child->next)
		tell_of_limits(tracker, child);
}

static const char *const limit_files[] = { "cgroup.subtree_control",
	                                   "cpu.max",
	                                   "cpuset.cpus",
	                                   "cpuset.cpus.effective",
	                                   "cpuset.cpus.exclusive",
	                                   "cpuset.cpus.partition" };

static unsigned hash_of_limits(const struct cgroup_tracker *tracker, const struct folder *folder)
{
	char line[PC_CPU_LIST_SIZE];
	unsigned all = 0, one;

	for (size_t i = 0; i < PC_LENGTH(limit_files); i++) {
		if (pc_read_line(line, sizeof(line), "%s%s/%s", tracker->root, folder->path,
		                 limit_files[i]) < 0)
			*line = '\0';
		HASH_VALUE(line, strlen(line), one);
		all = all * 31 + one;
	}
	return all;
}

/*
 * Container runtimes write the same values to every ancestor for each new container. That must not
 * cost a look at all the other containers.
 */
static void on_limit_written(struct cgroup_tracker *tracker, struct folder *folder)
{
	unsigned limits = folder->children ? hash_of_limits(tracker, folder) : 0;

	if (!limits || limits != folder->limits)
		tell_of_limits(tracker, folder);
	folder->limits = limits;
}

static void on_file_event(struct cgroup_tracker *tracker, struct folder *folder, const char *name)
{
	for (size_t i = 0; i < PC_LENGTH(limit_files); i++)
		if (strcmp(name, limit_files[i]) == 0)
			on_limit_written(tracker, folder);
	if (strcmp(name, "cgroup.events") == 0 && (folder->fit & PATTERN_MATCHES) &&
	    tracker->calls->emptied_or_filled)
		tracker->calls->emptied_or_filled(tracker->data, folder->path);
}

static void on_event(struct cgroup_tracker *tracker, const struct inotify_event *event)
{
	struct folder *folder;

	if (event->mask & IN_Q_OVERFLOW) {
		cgroup_tracker_look_again(tracker);
		tracker->calls->missed(tracker->data, NULL);
		if (tracker->by_path)
			tell_of_limits(tracker, tracker->by_path);
		return;
	}
	HASH_FIND(by_watch, tracker->by_watch, &event->wd, sizeof(event->wd), folder);
	if (!folder || !event->len)
		return;
	if (event->mask & IN_ISDIR)
		on_folder_event(tracker, folder, event);
	else
		on_file_event(tracker, folder, event->name);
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

PC_DEFINE_AUTO(struct cgroup_tracker *, cgroup_tracker_free)

int cgroup_tracker_start(const char *patterns, const struct cgroup_tracker_calls *calls, void *data,
                         struct cgroup_tracker **ret)
{
	PC_AUTO(cgroup_tracker_free) struct cgroup_tracker *tracker = malloc(sizeof(*tracker));

	if (!tracker)
		return pc_fail_no_memory();
	*tracker = (struct cgroup_tracker){
		.patterns = patterns, .calls = calls, .data = data, .inotify = -1
	};

	int r = cgroup_root(&tracker->root);
	if (r < 0)
		return r;
	tracker->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (tracker->inotify < 0 ||
	    !(tracker->readable = loop_watch(tracker->inotify, on_readable, tracker)))
		return pc_fail(-EIO, "cannot follow cgroups with inotify: %m");

	look_at(tracker, NULL, "", true);
	*ret = PC_MOVE(tracker);
	return 0;
}

void cgroup_tracker_free(struct cgroup_tracker *tracker)
{
	if (!tracker)
		return;
	/* The root came first. */
	if (tracker->by_path)
		forget(tracker, tracker->by_path, false);
	loop_forget(tracker->readable);
	close_at_exit(&tracker->inotify);
	free(tracker);
}

const char *cgroup_tracker_problem(const struct cgroup_tracker *tracker)
{
	return *tracker->problem ? tracker->problem : NULL;
}
