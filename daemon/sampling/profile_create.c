#include "daemon/sampling/profile_create.h"

#include <inttypes.h>
#include <sys/param.h>

#include "daemon/counting/core_pmu.h"
#include "daemon/events/modifiers.h"
#include "daemon/sessions/admission.h"
#include "daemon/sessions/evlist_parse.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	DEFAULT_RATE = 1000,
};

static int choose_rate(uint64_t asked, uint64_t usual, unsigned *ret)
{
	uint64_t allowed = MIN(config.samples_per_second, SAMPLE_RATE_MAX), by_kernel = UINT64_MAX;
	char line[24] = "";

	/* The kernel lowers its own limit when sampling turns out to be slow. */
	pc_read_line(line, sizeof(line), "/proc/sys/kernel/perf_event_max_sample_rate");
	pc_text_to_number(line, UINT64_MAX, &by_kernel);

	if (asked > MIN(allowed, by_kernel))
		return pc_fail(-EDQUOT,
		               "%" PRIu64 " samples a second is over the limit of %" PRIu64
		               "; lower the rate, or ask about %s",
		               asked, MIN(allowed, by_kernel),
		               allowed <= by_kernel
		                       ? "'samples_per_second' under [limits] in pcd.conf"
		                       : "kernel.perf_event_max_sample_rate");
	*ret = (unsigned)(asked ? asked : MIN(usual, MIN(allowed, by_kernel)));
	return 0;
}

static int fail_not_one_event(const char *name)
{
	return pc_fail(-EINVAL, "cannot sample '%s': give one event, which is not a sum of others",
	               pc_quote(name).text);
}

/* On a hybrid CPU, a preset may be a different event on each kind of core. */
static int choose_for_each_pmu(const struct evsel *event, struct sampling *sampling)
{
	const struct resolved_event *resolved = &event->resolved;

	for (size_t pmu_index = 0; pmu_index == 0 || pmu_index < n_core_pmus; pmu_index++) {
		int32_t weight = 0;

		for (size_t i = 0; i < resolved->n_terms; i++) {
			if (encoding_is_on_core(&resolved->terms[i]) &&
			    !core_pmu_counts(&core_pmus[pmu_index], &resolved->terms[i]))
				continue;
			weight += abs(resolved->weights[i]);
			sampling->events[pmu_index] = resolved->terms[i];
			sampling->events[pmu_index].modes = PC_MODE_USER;
		}
		if (!weight)
			return pc_fail(-EOPNOTSUPP, "only some of this CPU's cores have the event; "
			                            "sample a generic one, such as cycles");
		if (weight != 1)
			return fail_not_one_event(event->spelling);
	}
	return 0;
}

static int choose_event(struct profile *profile, const char *name, struct sampling *sampling)
{
	PC_AUTO(evlist_free) struct evlist *evlist = NULL;
	struct listed_events listing;

	int r = listed_events_parse(name, &listing);
	if (r == 0)
		r = evlist_parse(&sampling->client, sampling->target,
		                 (struct evlist_request){ .events = name }, &evlist);
	if (r != 0)
		return r;
	r = listing.count == 1 && evlist->open_list.n_events
	            ? choose_for_each_pmu(evlist->events, sampling)
	            : fail_not_one_event(name);
	if (r < 0)
		return r;
	if ((listing.events->modes & PC_MODE_KERNEL) ||
	    !encoding_can_be_sampled(evlist->open_list.events))
		return pc_fail(-EINVAL,
		               "cannot sample '%s': only user mode is sampled; choose a clock, "
		               "page faults or an event of the core",
		               pc_quote(name).text);
	if ((listing.events->wishes & WISH_PRECISE) && encoding_is_on_core(sampling->events))
		return pc_fail(-EINVAL,
		               "cannot sample '%s': pcd takes no precise samples; drop the :p",
		               pc_quote(name).text);
	if (listing.events->wishes & WISH_PERIOD)
		return pc_fail(
			-EINVAL,
			"cannot sample '%s': give the period with -c, or the frequency with -F",
			pc_quote(name).text);

	profile->is_clock = sampling->events->type == PERF_TYPE_SOFTWARE &&
	                    sampling->events->config[0] <= PERF_COUNT_SW_TASK_CLOCK;
	snprintf(profile->event, sizeof(profile->event), "%.*s", (int)sizeof(profile->event) - 1,
	         modifiers_label(evlist->events->spelling).text);
	return 0;
}

/* The rate is the highest that is allowed. A clock's period says what it really is. */
static int check_period(const struct profile *profile, struct sampling *sampling)
{
	uint64_t least = encoding_least_period(sampling->events);

	if (profile->is_clock)
		least = MAX(least, howmany(PC_NS_PER_S, sampling->rate));
	if (sampling->period > INT64_MAX)
		return pc_fail(-EINVAL, "the period is too large; the limit is %" PRId64,
		               INT64_MAX);
	if (sampling->period < least)
		return pc_fail(-EDQUOT,
		               "a period of %" PRIu64
		               "%s is too short for %s, as the limit is %u samples "
		               "a second; give %" PRIu64 " or more",
		               sampling->period, profile->is_clock ? " ns" : "",
		               pc_quote(profile->event).text, sampling->rate, least);
	if (profile->is_clock)
		sampling->rate = (unsigned)howmany(PC_NS_PER_S, sampling->period);
	return 0;
}

static int take_period(struct profile *profile, struct sampling *sampling)
{
	profile->period = sampling->period;
	int r = check_period(profile, sampling);
	if (r < 0 || profile->is_clock)
		return r;
	/* Page faults come in bursts, for which the rings then have room. */
	if (encoding_is_page_fault(sampling->events) && !sampling->stack_size)
		sampling->stack_size = LEAST_USUAL_STACK_SIZE;
	return sample_budget_begin(&profile->budget, sampling->rate,
	                           account_samples_paid_until(profile->charge.account),
	                           pc_now_ns());
}

static int add_initial_maps(struct thread_maps *maps, const struct profile_request *request)
{
	struct sampled_thread *anchor =
		thread_maps_find_or_add(maps, request->target->tasks->process, ANCHOR_TID);

	if (!anchor)
		return pc_fail(-EDQUOT, "over your quota of memory; stop some sessions, or ask to "
		                        "raise 'memory' under [limits] in pcd.conf");
	anchor->process->has_initial_maps = true;
	for (const uint64_t *code = request->code;
	     code && code + 1 < request->code + request->n_code; code += 2)
		if (code[0] < code[1])
			thread_maps_add_range(
				maps, anchor->process,
				(struct code_range){ code[0], code[1], PC_FILE_INITIAL, code[0] });
	return 0;
}

static int start_with(const struct profile_request *request, const char *event,
                      struct profile **ret)
{
	struct sampling sampling = { .client = *request->client,
		                     .target = request->target,
		                     .period = request->period,
		                     .on_exec = request->on_exec,
		                     .copies_stacks = request->copies_stacks,
		                     .stack_size = MIN(request->stack_size, PC_STACK_SIZE_MAX),
		                     .cpus = request->cpus };
	PC_AUTO(profile_free) struct profile *profile = profile_new(request->client->uid);

	if (!profile)
		return pc_fail_no_memory();
	profile->is_of_thread = request->target->kind == TARGET_THREAD;
	/* Samples show addresses and words of the stack, which is more than monitors may see. */
	if (sampling.client.uid != 0)
		sampling.client.grants &= ~(uint32_t)GRANT_MONITOR;

	int r = charge_set(&profile->charge, RESOURCE_SESSIONS, 1);
	if (r == 0)
		r = charge_set(&profile->charge, RESOURCE_PROFILES, 1);
	if (r == 0)
		r = charge_set(&profile->charge, RESOURCE_DESCRIPTORS, 1);
	if (r == 0)
		r = choose_rate(request->rate, request->period ? SAMPLE_RATE_MAX : DEFAULT_RATE,
		                &sampling.rate);
	if (r == 0)
		r = choose_event(profile, event, &sampling);
	if (r == 0 && request->period)
		r = take_period(profile, &sampling);
	if (r == 0)
		r = add_initial_maps(&profile->maps, request);
	uint32_t n_ranks = MAX(request->n_ranks, 1);
	sampling.spare_bytes = profiles_spare_bytes(profile->uid, n_ranks);
	sampling.share_bytes = config.limits[RESOURCE_MEMORY] / 3 * 2 / n_ranks;
	if (r == 0)
		r = samplers_open(&profile->samplers, &sampling, &profile->maps);
	if (r == 0)
		r = admission_begin(request->config_generation);
	if (r == 0)
		r = profile_admit(profile, request->owner);
	if (r != 0)
		return r;

	profile->rate = sampling.rate;
	log_within(account_log_limit(profile->charge.account), LOG_INFO,
	           "uid %u, pid %d: samples %s at %s%u Hz on %s", profile->uid,
	           request->client->pid, pc_quote(profile->event).text,
	           profile->period ? "up to " : "", profile->rate,
	           target_name(request->target).text);
	*ret = PC_MOVE(profile);
	return 0;
}

int profile_start(const struct profile_request *request, struct profile **ret)
{
	if (!(request->client->grants & GRANT_SAMPLING))
		return pc_fail(-EACCES, "sampling is turned off here; ask about 'sampling' under "
		                        "[access] in pcd.conf");
	if (request->copies_stacks && !config.stack_copies)
		return pc_fail(-EACCES, "'stack_copies' under [access] in pcd.conf is turned off");
	if (request->rate && request->period)
		return pc_fail(-EINVAL, "give only one of a frequency (-F) and a period (-c)");
	if (request->event[strspn(request->event, " \t\r\n")])
		return start_with(request, request->event, ret);

	/* Some virtual PMUs count cycles but cannot sample them, which only the attach shows. */
	int r = start_with(request, "cycles", ret);
	return r == -EOPNOTSUPP ? start_with(request, "cpu-clock", ret) : r;
}
