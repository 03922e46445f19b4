#include "libclient/profile/profile.h"

#include <string.h>
#include <sys/utsname.h>

#include "libclient/profile/load_writer.h"
#include "libclient/requests/profile.h"
#include "libclient/sessions/session.h"
#include "libclient/support/job_environment.h"
#include "libclient/support/reentry.h"
#include "proto/error.h"
#include "proto/text.h"

#define EXTENSION ".pb.gz"

int pc_profile_new(const char *path, struct pc_profile **ret)
{
	PC_AUTO(pc_profile_free) struct pc_profile *profile = calloc(1, sizeof(*profile));
	/* The program may change its folder before the end. */
	PC_AUTO(free) char *here = *path == '/' ? NULL : getcwd(NULL, 0);

	if (*path != '/' && !here && errno == ENOMEM)
		return pc_fail_no_memory();
	if (!*path)
		return pc_fail(-EINVAL, "the profile's path is empty; name a file");
	int r = pc_check_writable(path);
	if (r < 0)
		return r;
	if (!profile ||
	    asprintf(&profile->path, "%s%s%s", here ? here : "", here ? "/" : "", path) < 0)
		return pc_fail_no_memory();

	/* Now, for by the end the program may have lost the right to read the module. */
	r = pc_load_writer(&profile->write);
	if (r < 0)
		return r;

	profile->owner_pid = getpid();
	profile->job = phrase("%s", pc_own_job());
	profile->rank = pc_launched_rank();
	*ret = PC_MOVE(profile);
	return 0;
}

int pc_profile_begin(struct pc_profile *profile, struct pc_sampling sampling)
{
	int r = sampling.for_exec ? 0 : pc_initial_maps_read(&profile->initial_maps, sampling.pid);
	if (r == 0)
		r = pc_request_sampling(&profile->channel, &sampling, &profile->initial_maps,
		                        &profile->id);
	/* Again, for what was mapped while the request was on its way. */
	if (r == 0 && !sampling.for_exec)
		r = pc_initial_maps_read(&profile->initial_maps, sampling.pid);
	return r;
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
	struct phrase usual = phrase("pc-profile-%s-%d" EXTENSION, system.nodename, getpid());

	int r = ret ? pc_check_size(options, options->size, sizeof(*options), "pc_profile_options")
	            : pc_fail(-EINVAL, "the place for the new profile is NULL");
	if (r == 0)
		r = pc_profile_new(options->path ? options->path : usual.text, &profile);
	if (r == 0)
		r = pc_profile_begin(profile, (struct pc_sampling){ .pid = getpid(),
		                                                    .event = options->event,
		                                                    .rate = options->rate });
	if (r != 0)
		return r;
	profile->needs_own_name = !options->path;
	*ret = PC_MOVE(profile);
	return 0;
}

static int write_under_own_name(struct pc_profile *profile, const struct pc_profile_data *data)
{
	PC_AUTO(free)
	char *stem = strndup(profile->path, strlen(profile->path) - strlen(EXTENSION));
	char *path = NULL;

	int r = stem ? pc_write_new(stem, EXTENSION, profile->write, data, &path) : -ENOMEM;
	if (r != 0)
		return r;
	free(profile->path);
	profile->path = path;
	profile->needs_own_name = false;
	return 0;
}

int pc_profile_write(struct pc_profile *profile, struct pc_profile_data data)
{
	struct utsname system = { 0 };

	uname(&system);
	data.origin = (struct pc_profile_origin){ system.nodename, profile->job.text, profile->rank,
		                                  profile->note };

	pc_prepare_to_block();
	int r = profile->needs_own_name ? write_under_own_name(profile, &data)
	                                : pc_write_whole(profile->path, profile->write, &data);
	return r < 0 ? pc_fail(r, "cannot write %s: %s", pc_quote(profile->path).text, strerror(-r))
	             : 0;
}

static int save(struct pc_profile *profile, bool finish)
{
	PC_INSIDE;
	PC_AUTO(pc_profile_data_clear) struct pc_profile_data data = { 0 };

	if (!profile || profile->owner_pid != getpid())
		return pc_fail(-EINVAL, "the profile is NULL, or the parent process's");
	int r = pc_request_profile_data(&profile->channel, profile->id, finish,
	                                &profile->initial_maps, &data);
	return r < 0 ? r : pc_profile_write(profile, data);
}

int pc_profile_flush(struct pc_profile *profile)
{
	return save(profile, false);
}

int pc_profile_stop(struct pc_profile *profile)
{
	return save(profile, true);
}

void pc_profile_free(struct pc_profile *profile)
{
	PC_INSIDE;

	if (!profile)
		return;
	if (profile->id && profile->owner_pid == getpid())
		pc_request_profile_drop(&profile->channel, profile->id);
	pc_channel_close(&profile->channel);
	pc_initial_maps_clear(&profile->initial_maps);
	free(profile->path);
	free(profile);
}
