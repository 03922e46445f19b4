#include "daemon/sampling/sampler_coverage.h"

#include "daemon/counting/group.h"
#include "daemon/counting/opener_client.h"

enum {
	/* Less may only be the moment between the two at each switch, as before Linux 6.2. */
	LEAST_MISSED_PERCENT = 2,
	LEAST_MISSED_NS = 1000000,
	REST_PER_WORK = 50,
};

int sampler_coverage_open_clock(const struct client *client, const struct target *target, pid_t tid,
                                uint32_t flags)
{
	struct opener_request request = { .operation = OPEN_TASK,
		                          .flags = flags,
		                          .client = *client,
		                          .pid = target->tasks->process,
		                          .tid = tid,
		                          .n_events = 1,
		                          .events = { *clock_encoding(false) } };
	struct pc_fds fds;

	int r = opener_call(&request, -1, target_name(target).text, NULL, &fds);
	return r < 0 ? r : fds.fd[0];
}

/* A clock is read before its samplers, so a thread that runs on meanwhile shows no false loss. */
bool sampler_coverage_measure(struct sampler_coverage *coverage, const int *fds, size_t n_fds,
                              uint64_t deadline_ns)
{
	uint64_t start_ns = pc_now_ns(), now_ns = 0;

	for (; coverage->n_read < n_fds && now_ns <= deadline_ns; now_ns = pc_now_ns()) {
		/* A sampler gives two words, and a clock more. Either's time is the second. */
		uint64_t words[4];
		ssize_t size = read(fds[n_fds - ++coverage->n_read], words, sizeof(words));

		if (size == 2 * sizeof(*words))
			coverage->sampled_ns += words[1];
		else if (size > 0)
			coverage->run_ns += words[1];
	}
	coverage->rest_until_ns = now_ns + REST_PER_WORK * growth(start_ns, now_ns);
	if (coverage->n_read < n_fds)
		return false;

	uint64_t missed_ns = growth(coverage->sampled_ns, coverage->run_ns);
	unsigned percent =
		missed_ns > LEAST_MISSED_NS ? (unsigned)(100 * missed_ns / coverage->run_ns) : 0;
	coverage->missed_percent = percent < LEAST_MISSED_PERCENT ? 0 : percent;
	return true;
}

void sampler_coverage_abandon(struct sampler_coverage *coverage)
{
	coverage->n_read = coverage->run_ns = coverage->sampled_ns = 0;
}

bool sampler_coverage_has_rested(const struct sampler_coverage *coverage)
{
	return pc_now_ns() >= coverage->rest_until_ns;
}
