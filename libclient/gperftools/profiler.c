#include <gperftools/profiler.h>
#include <pcclient.h>
#include <pthread.h>

#include "proto/text.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pc_profile *profile;

/* These calls have no other way to say why. */
static int complain(const char *why)
{
	fprintf(stderr, "libpcclient: %s\n", why);
	return 0;
}

static int start(const char *path)
{
	struct pc_profile_options options = { .size = sizeof(options), .path = path };
	const char *setting = secure_getenv("CPUPROFILE_FREQUENCY");
	struct phrase copy = phrase("%s", setting ? setting : "");
	const char *rate = pc_text_trim(copy.text);

	if (profile)
		return complain("a profile is running already; call ProfilerStop() first");
	if (*rate && !pc_text_to_number(rate, UINT32_MAX, &options.rate))
		return complain("CPUPROFILE_FREQUENCY takes a whole number of samples a second");
	return pc_profile_start(&options, &profile) == 0 || complain(pc_last_error());
}

int ProfilerStart(const char *path)
{
	pthread_mutex_lock(&lock);
	int has_started = start(path);
	pthread_mutex_unlock(&lock);
	return has_started;
}

void ProfilerFlush(void)
{
	pthread_mutex_lock(&lock);
	if (profile && pc_profile_flush(profile) < 0)
		complain(pc_last_error());
	pthread_mutex_unlock(&lock);
}

__attribute__((destructor)) void ProfilerStop(void)
{
	pthread_mutex_lock(&lock);
	if (profile && pc_profile_stop(profile) < 0)
		complain(pc_last_error());
	pc_profile_free(PC_MOVE(profile));
	pthread_mutex_unlock(&lock);
}

/* The profile is the parent's, and whoever held the lock is not here. */
static void forget_in_child(void)
{
	pthread_mutex_init(&lock, NULL);
	profile = NULL;
}

__attribute__((constructor)) static void prepare(void)
{
	pthread_atfork(NULL, NULL, forget_in_child);
}
