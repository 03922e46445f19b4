#include "daemon/server/notes.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/sessions/job.h"
#include "daemon/sessions/session_lifetime.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	NOTES_MAX = 8,
	FEW_TURNS_MS = 10,
};

char *note_on_missing(struct call *call, const struct evlist *evlist)
{
	const char *why = no_pmu_reason() ? no_pmu_reason() : "not on this CPU";
	char note[sizeof(evlist->missing) + PC_MESSAGE_SIZE];

	snprintf(note, sizeof(note), "not counted: %s (%s)", evlist->missing,
	         evlist->missing_reason ? evlist->missing_reason : why);
	return call_text(call, note);
}

static void add_note(struct call *call, Pcd__Session *out, struct phrase note)
{
	out->notes[out->n_notes++] = call_text(call, note.text);
}

void notes_on_session(struct call *call, const struct session *session, Pcd__Session *out)
{
	size_t children = session->counters->earlier_children;
	const struct target *target = session->target;
	PC_AUTO(free)
	char *other_cgroup = target->job ? job_find_cgroup(target->job, target->cgroup_path) : NULL;

	out->notes = call_alloc(call, NOTES_MAX * sizeof(char *));
	if (*session->evlist->missing)
		out->notes[out->n_notes++] = note_on_missing(call, session->evlist);
	if (children)
		add_note(call, out,
		         phrase("not counted: %zu child process%s running before the start; add "
		                "--tree to count %s",
		                children, children == 1 ? "" : "es",
		                children == 1 ? "it" : "them"));
	if (session_has_orphans(session))
		add_note(call, out,
		         phrase("the target has exited, but processes that it started are still "
		                "running; only their work so far is counted"));
	if (session->ended_with_job)
		add_note(call, out, phrase("the job has ended, and counting stopped with it"));
	if (other_cgroup)
		add_note(call, out,
		         phrase("not counted: the job's other cgroup '%s'; 'pcctl read --job' "
		                "gives the sum",
		                pc_quote(other_cgroup).text));
	if (session->n_evicted)
		add_note(call, out,
		         phrase("to make room for this session, pcd dropped your oldest %s ended; "
		                "'pcctl stop --all' prints and ends the rest",
		                session->n_evicted == 1
		                        ? "one that had"
		                        : phrase("%" PRIu64 " that had", session->n_evicted).text));
}

static struct phrase note_on_core_pmus(const struct evsel *event)
{
	const struct core_pmu *pmu = core_pmus;
	char cpus[128];

	while (pmu + 1 < core_pmus + n_core_pmus && !core_pmu_counts(pmu, event->resolved.terms))
		pmu++;
	pc_cpuset_format(&pmu->cpus, cpus, sizeof(cpus));
	return phrase("%s is counted only on CPU %s; to keep all the work there, begin the command "
	              "line with 'taskset -c %s'",
	              pc_quote(event->spelling).text, cpus, cpus);
}

void notes_on_reading(struct call *call, const struct evlist *evlist, Pcd__Reading *reading)
{
	const struct evsel *elsewhere = NULL, *in_turns = NULL;
	bool has_few_turns = false;

	for (size_t i = 0; i < reading->n_counts; i++) {
		const Pcd__Count *count = reading->counts[i];
		const struct resolved_event *resolved = &evlist->events[i].resolved;

		if (strcmp(count->reason, PC_REASON_OTHER_CORES) == 0)
			elsewhere = &evlist->events[i];
		if (resolved->takes_turns && encodings_on_core(resolved->terms, resolved->n_terms))
			in_turns = &evlist->events[i];
		has_few_turns |= count->status == PCD__COUNT__STATUS__ESTIMATED &&
		                 count->coverage < 0.9 &&
		                 count->running_ns < FEW_TURNS_MS * PC_NS_PER_MS;
	}

	if (elsewhere)
		add_note(call, reading->session, note_on_core_pmus(elsewhere));
	if (in_turns)
		add_note(call, reading->session,
		         phrase("the %zu terms of %s do not fit the counters at once, so they take "
		                "turns, and no group holds them together",
		                in_turns->resolved.n_terms, pc_quote(in_turns->spelling).text));
	if (has_few_turns)
		add_note(
			call, reading->session,
			phrase("some estimates rest on less than %d ms of counting, and may be far "
		               "off; count fewer events, or for longer",
		               FEW_TURNS_MS));
}
