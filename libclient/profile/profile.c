#include "libclient/profile/profile.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "libclient/meter/process.h"
#include "libclient/profile/pprof_writer.h"
#include "libclient/profile/profile_data.h"
#include "libclient/session.h"
#include "libclient/whole_file.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	RANGES_MAX = 3500, /* fit one request */
};

static int check_writable(const char *path)
{
	PC_AUTO(free) char *copy = strdup(path);
	struct stat file = { 0 };
	bool is_replaced = lstat(path, &file) < 0 ? errno == ENOENT : S_ISREG(file.st_mode);

	if (!copy)
		return pc_fail_no_memory();
	if (path[strlen(path) - 1] == '/' || (stat(path, &file) == 0 && S_ISDIR(file.st_mode)))
		return pc_fail(-EISDIR, "%s is a folder; name a file for the profile",
		               pc_quote(path).text);
	if (faccessat(AT_FDCWD, is_replaced ? dirname(copy) : path, W_OK, AT_EACCESS) < 0)
		return pc_fail(pc_errno(), "cannot write %s: %m; choose another file",
		               pc_quote(path).text);
	return 0;
}

int pc_profile_new(const char *path, struct pc_profile **ret)
{
	PC_AUTO(pc_profile_free) struct pc_profile *profile = calloc(1, sizeof(*profile));
	/* The program may change its folder before the end. */
	PC_AUTO(free) char *here = *path == '/' ? NULL : getcwd(NULL, 0);

	if (!*path)
		return pc_fail(-EINVAL, "the profile's path is empty; name a file");
	int r = check_writable(path);
	if (r < 0)
		return r;
	if (!profile ||
	    asprintf(&profile->path, "%s%s%s", here ? here : "", here ? "/" : "", path) < 0)
		return pc_fail_no_memory();

	profile->owner_pid = getpid();
	profile->channel.is_hidden = true;
	*ret = PC_MOVE(profile);
	return 0;
}

/* If there are too many, the last stretches over the rest. */
static size_t list_ranges(const struct pc_initial_maps *maps, uint64_t *bounds)
{
	for (size_t i = 0; i < maps->count; i++) {
		if (i < RANGES_MAX)
			bounds[2 * i] = maps->mappings[i].start;
		bounds[2 * MIN(i, RANGES_MAX - 1) + 1] = maps->mappings[i].end;
	}
	return 2 * MIN(maps->count, RANGES_MAX);
}

int pc_profile_begin(struct pc_profile *profile, pid_t pid, const char *event, uint64_t rate,
                     bool for_exec)
{
	PC_AUTO(free) uint64_t *bounds = calloc(2 * RANGES_MAX, sizeof(*bounds));
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__SampleRequest sample = PCD__SAMPLE_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	if (!bounds)
		return pc_fail_no_memory();
	if (!for_exec)
		pc_initial_maps_read(&profile->initial_maps, pid);

	sample.pid = pid;
	sample.event = (char *)(event ? event : "");
	sample.rate = rate;
	sample.on_exec = sample.for_parent = for_exec;
	sample.code = bounds;
	sample.n_code = list_ranges(&profile->initial_maps, bounds);
	request.kind_case = PCD__REQUEST__KIND_SAMPLE;
	request.sample = &sample;
	int r = pc_channel_call(&profile->channel, &request, PCD__REPLY__KIND_PROFILE, &reply,
	                        NULL);
	if (r != 0)
		return r;

	/* Again, for what was mapped while the request was on its way. */
	if (!for_exec)
		pc_initial_maps_read(&profile->initial_maps, pid);
	profile->id = reply->profile->id;
	return 0;
}

int pc_profile_start(const struct pc_profile_options *options, struct pc_profile **ret)
{
	static const struct pc_profile_options defaults = { .size = sizeof(defaults) };
	PC_INSIDE;
	PC_AUTO(pc_profile_free) struct pc_profile *profile = NULL;
	struct utsname system;

	if (!options)
		options = &defaults;
	uname(&system);
	struct phrase usual = phrase("pc-profile-%s-%d.pb.gz", system.nodename, getpid());

	int r = ret ? pc_check_size(options, options->size, sizeof(*options), "pc_profile_options")
	            : pc_fail(-EINVAL, "the place for the new profile is NULL");
	if (r == 0)
		r = pc_profile_new(options->path ? options->path : usual.text, &profile);
	if (r == 0)
		r = pc_profile_begin(profile, getpid(), options->event, options->rate, false);
	if (r == 0)
		*ret = PC_MOVE(profile);
	return r;
}

static int save(struct pc_profile *profile, Pcd__ProfileRequest__Action action)
{
	PC_INSIDE;
	PC_AUTO(pc_profile_data_clear) struct pc_profile_data data = { 0 };

	if (!profile || profile->owner_pid != getpid())
		return pc_fail(-EINVAL, "the profile is NULL, or the parent process's");
	int r = pc_profile_data_fetch(&data, &profile->channel, profile->id, action);
	if (r < 0)
		return r;

	profile->samples = 0;
	for (size_t i = 0; i < data.all.n_stacks; i++)
		profile->samples += data.all.stacks[i]->samples;
	profile->lost = data.all.lost + data.all.dropped;
	profile->throttled = data.all.throttled;

	r = pc_write_whole(profile->path, pc_pprof_write,
	                   &(struct pc_profile_source){ &data.all, &profile->initial_maps });
	return r < 0 ? pc_fail(r, "cannot write %s: %s", pc_quote(profile->path).text, strerror(-r))
	             : 0;
}

int pc_profile_flush(struct pc_profile *profile)
{
	return save(profile, PCD__PROFILE_REQUEST__ACTION__READ);
}

int pc_profile_stop(struct pc_profile *profile)
{
	return save(profile, PCD__PROFILE_REQUEST__ACTION__FINISH);
}

void pc_profile_free(struct pc_profile *profile)
{
	PC_INSIDE;
	PC_AUTO(pc_profile_data_clear) struct pc_profile_data none = { 0 };

	if (!profile)
		return;
	if (profile->id && profile->owner_pid == getpid())
		pc_profile_data_fetch(&none, &profile->channel, profile->id,
		                      PCD__PROFILE_REQUEST__ACTION__DROP);
	pc_channel_close(&profile->channel);
	pc_initial_maps_clear(&profile->initial_maps);
	free(profile->path);
	free(profile);
}
