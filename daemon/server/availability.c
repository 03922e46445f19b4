#include "daemon/server/availability.h"

#include <string.h>

#include "daemon/events/catalog.h"
#include "daemon/events/native.h"
#include "daemon/events/pmu.h"
#include "daemon/sessions/evlist_parse.h"
#include "proto/error.h"
#include "proto/text.h"

struct answer {
	bool is_known;
	int result;
	char *reason; /* NULL if the event can be counted */
};

/*
 * One for each entry of the catalog, or NULL while none may be kept. Of all grants, only a
 * monitor's changes which events a process can count.
 */
static struct answers {
	struct answer for_users, for_monitors;
} * answers;

static size_t n_answers;
static uint64_t answered_generation;

/* A PMU, and all the bits of its raw events that have opened for a plain user. */
static struct {
	uint32_t type;
	uint64_t bits;
} opened;

static const struct client plain_user, monitor = { .grants = GRANT_MONITOR };

/* A monitor's uncore and energy events are tried on CPUs, and the rest on a process. */
static enum target_kind kind_to_try(const struct client *client, const struct catalog_entry *entry)
{
	const char *slash = strchr(entry->name, '/');
	char name[PC_EVENT_NAME_MAX + 1];

	if (!slash || !(client->grants & GRANT_MONITOR))
		return TARGET_PROCESS;
	snprintf(name, sizeof(name), "%.*s", (int)(slash - entry->name), entry->name);
	const struct pmu *pmu = pmu_next_named(name, NULL);
	return pmu && pmu->cpu_only ? TARGET_MACHINE : TARGET_PROCESS;
}

static int try_as_session(const struct client *client, const char *events, const char *metrics)
{
	struct target_task caller = { client->pid, client->pid, client->pid };
	const struct target own = { .kind = TARGET_PROCESS, .n_tasks = 1, .tasks = &caller };
	const struct evlist_request request = {
		.events = events,
		.metrics = { .names = metrics, .shares_rows = true, .takes_formulas = true },
		.sockets = SOCKETS_COUNTED,
	};
	PC_AUTO(evlist_free) struct evlist *evlist = NULL;

	return evlist_parse(client, &own, request, &evlist);
}

static int try_event(const struct client *client, enum target_kind kind, const char *name)
{
	struct listed_event listed = { 0 };
	struct resolved_event resolved;

	snprintf(listed.name, sizeof(listed.name), "%s", name);
	snprintf(listed.spelling, sizeof(listed.spelling), "%s", name);
	return resolve_event(client, kind, &listed, &resolved);
}

/*
 * The kernel does not know which raw events a CPU has. It judges only those with a filter, and its
 * own pseudo-events, whose event number is 0. The opener judges each bit by itself. So any other
 * event opens if all of its bits have.
 */
static int try_native(const struct client *client, const char *name)
{
	struct event_code code;
	bool is_plain = answers && native_resolve(name, &code) > 0 && (code.config[0] & 0xff) &&
	                !code.config[1] && !code.config[2];

	if (is_plain && code.type == opened.type && !(code.config[0] & ~opened.bits))
		return 0;

	int r = try_event(client, TARGET_PROCESS, name);
	if (r == 0 && is_plain && !(client->grants & GRANT_MONITOR)) {
		opened.bits = code.config[0] | (code.type == opened.type ? opened.bits : 0);
		opened.type = code.type;
	}
	return r;
}

static int try_entry(const struct client *client, enum target_kind kind,
                     const struct catalog_entry *entry)
{
	static const char *const on_core[] = { "hardware", "cache", "native" };

	if (no_pmu_reason() && pc_text_starts_with_any(entry->kind, on_core, PC_LENGTH(on_core)))
		return pc_fail(-EOPNOTSUPP, "%s; 'pcctl info' says what to do", no_pmu_reason());
	return strcmp(entry->kind, "native") == 0 ? try_native(client, entry->name)
	                                          : try_event(client, kind, entry->name);
}

static const char *reason_of(int result)
{
	return result == 0 ? NULL : pc_message_cause(pc_error_message());
}

/* A monitor shares the users' answer, unless that is a refusal. */
static struct answer *place_of(const struct client *client, size_t index)
{
	/* A reload can come between two pages of a list. */
	if (index >= n_answers || answered_generation != catalog_generation())
		return NULL;

	struct answer *users = &answers[index].for_users;
	bool is_shared = users->is_known && users->result != -EACCES;
	return (client->grants & GRANT_MONITOR) && !is_shared ? &answers[index].for_monitors
	                                                      : users;
}

/* A monitor is refused only by the kernel, whose setting can change. */
static bool is_lasting(const struct client *client, int result)
{
	return result == 0 || result == -EOPNOTSUPP ||
	       (result == -EACCES && !(client->grants & GRANT_MONITOR));
}

static void keep(struct answer *answer, int result)
{
	answer->result = result;
	answer->reason = result ? strdup(reason_of(result)) : NULL;
	answer->is_known = !result || answer->reason;
}

const char *availability_check(const struct client *client, size_t index)
{
	const struct catalog_entry *entry = catalog_at(index);

	if (strcmp(entry->kind, "metric") == 0)
		return reason_of(try_as_session(client, "", entry->name));

	/* What can be counted on CPUs depends on which are online. */
	enum target_kind kind = kind_to_try(client, entry);
	struct answer *answer = kind == TARGET_PROCESS ? place_of(client, index) : NULL;
	if (answer && answer->is_known)
		return answer->reason;

	int r = try_entry(client, kind, entry);
	if (r == -EXDEV)
		return reason_of(try_as_session(client, entry->name, NULL));
	if (answer && is_lasting(client, r))
		keep(answer, r);
	return reason_of(r);
}

void availability_forget(void)
{
	while (n_answers) {
		free(answers[--n_answers].for_users.reason);
		free(answers[n_answers].for_monitors.reason);
	}
	free(PC_MOVE(answers));
	opened.bits = 0;
}

/* All answers change for a time if another tool takes the PMU, or the kernel becomes stricter. */
static bool can_count(void)
{
	return try_event(&plain_user, TARGET_PROCESS, no_pmu_reason() ? "cs" : "instructions") == 0;
}

void availability_refresh(void)
{
	bool may_keep = can_count();
	size_t count = 0;

	catalog_refresh();
	if (!may_keep || answered_generation != catalog_generation())
		availability_forget();
	if (!may_keep || answers)
		return;

	/* Tracepoints come last. */
	while (catalog_at(count) && strcmp(catalog_at(count)->kind, "tracepoint") != 0)
		count++;
	answers = count ? calloc(count, sizeof(*answers)) : NULL;
	n_answers = answers ? count : 0;
	answered_generation = catalog_generation();
}

void availability_prepare(void)
{
	/* The few events of such a machine are soon tried. */
	if (no_pmu_reason())
		return;
	availability_refresh();
	for (size_t i = 0; i < n_answers; i++) {
		const char *kind = catalog_at(i)->kind;

		if (strcmp(kind, "metric") != 0 && strcmp(kind, "sysfs") != 0) {
			availability_check(&plain_user, i);
			availability_check(&monitor, i);
		}
	}
}
