#include "daemon/sessions/resolve_event.h"

#include <string.h>

#include "daemon/counting/attach.h"
#include "daemon/counting/opener_client.h"
#include "daemon/events/catalog.h"
#include "daemon/events/modifiers.h"
#include "daemon/events/pmu.h"
#include "daemon/opener/allow.h"
#include "proto/error.h"
#include "proto/perf_abi.h"
#include "proto/text.h"

bool encoding_can_be_sampled(const struct encoding *event)
{
	if (event->type != PERF_TYPE_SOFTWARE)
		return encoding_is_on_core(event);
	return event->config[0] < PERF_COUNT_SW_DUMMY &&
	       event->config[0] != PERF_COUNT_SW_CONTEXT_SWITCHES &&
	       event->config[0] != PERF_COUNT_SW_CPU_MIGRATIONS;
}

bool encoding_is_clock(const struct encoding *event)
{
	return encoding_is_software(event, PERF_COUNT_SW_TASK_CLOCK) ||
	       encoding_is_software(event, PERF_COUNT_SW_CPU_CLOCK);
}

bool resolved_is_clock(const struct resolved_event *event)
{
	return event->n_terms == 1 && *event->weights == 1 && encoding_is_clock(event->terms);
}

/* These would read 0 in user mode. */
static bool happens_in_kernel(const struct encoding *event)
{
	return event->type == PERF_TYPE_TRACEPOINT ||
	       encoding_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       encoding_is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       encoding_is_software(event, PERF_COUNT_SW_CGROUP_SWITCHES);
}

const char *no_pmu_reason(void)
{
	return pmus_count_cores() ? NULL : "this machine has no hardware PMU";
}

/* An event that belongs to no task is tried on the first CPU that has it. client may be NULL. */
static int try_events(const struct client *client, const struct encoding *events, size_t count,
                      const char *what, struct opener_reply *reply)
{
	if (!client)
		return encodings_on_core(events, count) && no_pmu_reason() ? -EOPNOTSUPP : 0;

	struct encoding group[1 + PC_EVENTS_MAX];
	const struct encoding *slots = encodings_slots_leader(events, count);
	bool lacks_slots = slots && !encoding_is_slots(events) && count < PC_EVENTS_MAX;
	struct opener_request request = {
		.operation = OPEN_TRIAL,
		.client = *client,
		.cpu = -1,
		.n_events = (uint32_t)count + lacks_slots,
		.members = UINT64_MAX,
	};
	struct pc_fds none;
	int r = 0;

	if (lacks_slots)
		group[0] = *slots;
	for (size_t i = 0; i < count; i++) {
		const struct pmu *pmu = pmu_by_type(events[i].type);

		group[lacks_slots + i] = events[i];
		if (pmu && pmu->cpu_only)
			request.cpu = pc_cpuset_next(&pmu->cpus, -1);
	}
	for (size_t pmu_index = 0; r == 0 && (pmu_index == 0 || pmu_index < n_core_pmus);
	     pmu_index++) {
		core_pmu_encode(&core_pmus[pmu_index], group, request.n_events, UINT64_MAX,
		                request.events);
		r = opener_call(&request, -1, what, reply, &none);
	}
	return r;
}

static int explain_missing(const char *what, const struct encoding *term)
{
	if (encoding_is_on_core(term) && no_pmu_reason())
		return pc_fail(-EOPNOTSUPP, "cannot count %s: %s; 'pcctl info' says what to do",
		               what, no_pmu_reason());
	if (encoding_is_on_core(term))
		return pc_fail(-EOPNOTSUPP,
		               "cannot count %s: this CPU does not have it; 'pcctl events' lists "
		               "what it has",
		               what);
	if (term->modes != PC_MODE_BOTH)
		return pc_fail(
			-EOPNOTSUPP,
			"cannot count %s: its PMU cannot tell modes apart; drop the modifier",
			what);
	return -EOPNOTSUPP;
}

/* At paranoid 2 the kernel gives an unprivileged daemon user mode only. */
static int settle_for_user_mode(const struct client *client, const char *what,
                                struct encoding *term, struct resolved_event *resolved)
{
	if (happens_in_kernel(term))
		return -EACCES;

	term->modes = PC_MODE_USER;
	if (!encoding_is_clock(term)) {
		resolved->modes = PC_MODE_USER;
		resolved->partial_reason = REASON_NO_KERNEL_FAULTS;
	}
	return try_events(client, term, 1, what, NULL);
}

static int try_term(const struct client *client, const struct listed_event *event,
                    struct encoding *term, struct resolved_event *resolved)
{
	struct pc_quoted what = pc_quote(event->spelling);
	struct opener_reply reply = { 0 };

	if (happens_in_kernel(term) && term->modes == PC_MODE_USER)
		return pc_fail(
			-EINVAL,
			"%s would always read 0, because it happens in kernel mode; drop the :u",
			what.text);

	int r = try_events(client, term, 1, what.text, &reply);
	if (r == -EACCES && !reply.refusal && term->type == PERF_TYPE_SOFTWARE &&
	    (!event->modes || encoding_is_clock(term)))
		return settle_for_user_mode(client, what.text, term, resolved);
	return r == -EOPNOTSUPP && reply.error != -EBUSY ? explain_missing(what.text, term) : r;
}

static int add_term(const struct client *client, enum target_kind kind,
                    const struct listed_event *event, const struct preset_term *named,
                    const struct event_code *code, struct resolved_event *resolved)
{
	struct encoding *term = &resolved->terms[resolved->n_terms];

	if (resolved->n_terms == RESOLVED_TERMS_MAX)
		return pc_fail(-EOPNOTSUPP,
		               "cannot count %s: it is a sum of more than %d events; name each PMU",
		               pc_quote(event->spelling).text, RESOLVED_TERMS_MAX);
	*term = (struct encoding){ code->type == PERF_TYPE_RAW && !code->names_pmu
		                           ? ENCODING_ANY_CORE_PMU
		                           : code->type,
		                   event->modes,
		                   { code->config[0], code->config[1], code->config[2] } };
	if (!term->modes || encoding_is_clock(term))
		term->modes = encoding_is_on_core(term) && !target_kind_is_whole_cpus(kind)
		                      ? PC_MODE_USER
		                      : PC_MODE_BOTH;

	int r = modifiers_check_count(event->spelling, event->wishes,
	                              term->type != PERF_TYPE_SOFTWARE &&
	                                      term->type != PERF_TYPE_TRACEPOINT,
	                              !target_kind_is_whole_cpus(kind));
	if (r < 0)
		return r;

	const struct pmu *pmu = pmu_by_type(term->type);
	resolved->weights[resolved->n_terms++] = named->weight;
	resolved->modes = term->modes;
	resolved->scale = code->scale;
	memcpy(resolved->unit, code->unit, sizeof(resolved->unit));

	/* Someone who names a kind of core means only that. A preset stands for all of them. */
	bool is_preset = strcasecmp(named->name, event->name) != 0;
	if (pmu && pc_cpuset_count(&pmu->cpus) && (!pmu->core || (n_core_pmus > 1 && !is_preset)))
		resolved->only_on = &pmu->cpus;

	enum socket_kind socket_kind =
		pmu && pmu->cpu_only ? allow_socket_kind(pmu->name) : SOCKET_KINDS;
	resolved->is_of_socket = socket_kind < SOCKET_KINDS &&
	                         (resolved->n_terms == 1 ||
	                          (resolved->is_of_socket && resolved->socket_kind == socket_kind));
	resolved->socket_kind = resolved->is_of_socket ? socket_kind : 0;

	bool is_misplaced = pmu && pmu->cpu_only && !target_kind_is_whole_cpus(kind);
	r = is_misplaced && socket_kind < SOCKET_KINDS ? 0
	                                               : try_term(client, event, term, resolved);
	if (r == 0 && is_misplaced)
		return pc_fail(socket_kind < SOCKET_KINDS ? -EXDEV : -EINVAL,
		               "%s belongs to no task or cgroup; count it on CPUs (-a or -C)",
		               pc_quote(event->spelling).text);
	return r;
}

static int add_boxes(const struct client *client, enum target_kind kind,
                     const struct listed_event *event, const struct preset_term *named,
                     struct event_code code, struct resolved_event *resolved)
{
	struct phrase stem = phrase("%.*s", (int)strcspn(named->name, "/"), named->name);
	int r = 0;

	for (const struct pmu *box = NULL; r == 0 && (box = pmu_next_named(stem.text, box));) {
		code.type = box->type;
		r = add_term(client, kind, event, named, &code, resolved);
	}
	return r;
}

const struct pc_cpuset *resolved_term_cpus(const struct resolved_event *event, size_t term)
{
	const struct pmu *pmu = event->only_on ? pmu_by_type(event->terms[term].type) : NULL;

	return pmu && pmu->cpu_only ? &pmu->cpus : event->only_on;
}

/* The kernel takes no group with events of two such PMUs. */
static bool spans_uncore_pmus(const struct resolved_event *resolved)
{
	const struct pmu *first = NULL;

	for (size_t i = 0; i < resolved->n_terms; i++) {
		const struct pmu *pmu = pmu_by_type(resolved->terms[i].type);

		if (pmu && pmu->cpu_only && first && pmu != first)
			return true;
		first = pmu && pmu->cpu_only ? pmu : first;
	}
	return false;
}

static bool is_incomplete(const struct resolved_event *resolved)
{
	if (resolved->only_on || !encodings_on_core(resolved->terms, resolved->n_terms))
		return false;
	for (const struct core_pmu *core_pmu = core_pmus; core_pmu < core_pmus + n_core_pmus;
	     core_pmu++) {
		bool has_term = false;

		for (size_t i = 0; i < resolved->n_terms; i++)
			has_term |= core_pmu_counts(core_pmu, &resolved->terms[i]);
		if (!has_term)
			return true;
	}
	return false;
}

/* On a hybrid CPU, a preset may have it after the term for the other kind of core. */
static void put_slots_first(struct resolved_event *resolved)
{
	for (size_t i = 1; i < resolved->n_terms; i++) {
		struct encoding term = resolved->terms[i];
		int32_t weight = resolved->weights[i];

		if (encoding_is_slots(&term)) {
			resolved->terms[i] = resolved->terms[0];
			resolved->weights[i] = resolved->weights[0];
			resolved->terms[0] = term;
			resolved->weights[0] = weight;
		}
	}
}

static int resolve_terms(const struct client *client, enum target_kind kind,
                         const struct listed_event *event, struct resolved_event *resolved)
{
	struct event_code codes[PRESET_TERMS_MAX];
	struct preset_sum sum;

	int r = preset_expand(event->name, &sum);
	if (r == 0)
		r = catalog_resolve_sum(event->name, &sum, codes);
	for (size_t i = 0; r == 0 && i < sum.n_terms; i++)
		r = codes[i].sums_boxes
		            ? add_boxes(client, kind, event, &sum.terms[i], codes[i], resolved)
		            : add_term(client, kind, event, &sum.terms[i], &codes[i], resolved);
	put_slots_first(resolved);
	resolved->is_incomplete = r == 0 && !sum.is_complete && is_incomplete(resolved);
	return r;
}

int resolve_event_untried(enum target_kind kind, const struct listed_event *event,
                          struct resolved_event *ret)
{
	struct resolved_event resolved = { 0 };

	int r = resolve_terms(NULL, kind, event, &resolved);
	if (r == 0)
		*ret = resolved;
	return r;
}

int resolve_event(const struct client *client, enum target_kind kind,
                  const struct listed_event *event, struct resolved_event *ret)
{
	struct resolved_event resolved = { 0 };

	int r = resolve_terms(client, kind, event, &resolved);
	if (r != 0)
		return r;

	resolved.takes_turns = spans_uncore_pmus(&resolved) ||
	                       attach_check_room(resolved.terms, resolved.n_terms, kind) < 0;
	if (resolved.takes_turns && encodings_slots_leader(resolved.terms, resolved.n_terms))
		return pc_fail(-EOPNOTSUPP,
		               "cannot count %s: its top-down events cannot take turns, and its "
		               "terms do not fit the counters at once",
		               pc_quote(event->spelling).text);
	if (resolved.n_terms > 1 && !resolved.takes_turns)
		r = try_event_group(client, kind, resolved.terms, resolved.n_terms,
		                    event->spelling);
	if (r == 0)
		*ret = resolved;
	return r;
}

int try_event_group(const struct client *client, enum target_kind kind,
                    const struct encoding *events, size_t count, const char *leader_name)
{
	struct opener_reply reply = { 0 };

	int r = try_events(client, events, count, "the group", &reply);
	if (r == -EOPNOTSUPP)
		return pc_fail(r,
		               "the group that begins with %s cannot be counted at once: only the "
		               "first %d of its %zu events fit together, where each term of a "
		               "preset is an event; split it",
		               pc_quote(leader_name).text, reply.event, count);
	return r < 0 ? r : attach_check_room(events, count, kind);
}
