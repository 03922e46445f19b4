#include "cli/export/families.h"

#include <event2/buffer.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "proto/error.h"
#include "proto/text.h"

/* A name that ends in _total is a counter, and any other a gauge. */
static const struct {
	const char *name, *help;
} known[FAMILY_COUNT] = {
	[FAMILY_EVENTS] = { "pcd_events_total",
	                    "Occurrences of an event, scaled up for time without a counter." },
	[FAMILY_EVENT_SECONDS] = { "pcd_event_seconds_total", "What a clock event has measured." },
	[FAMILY_EVENT_JOULES] = { "pcd_event_joules_total", "What an energy event has measured." },
	[FAMILY_EVENT_BYTES] = { "pcd_event_bytes_total", "What a traffic event has measured." },
	[FAMILY_METRIC] = { "pcd_metric_value", "A metric, over all the time that was counted." },
	[FAMILY_ENABLED] = { "pcd_event_enabled_seconds_total",
	                     "CPU time in which an event was wanted." },
	[FAMILY_RUNNING] = { "pcd_event_running_seconds_total",
	                     "CPU time in which an event had a counter." },
	[FAMILY_PARTIAL] = { "pcd_subject_partial",
	                     "Whether a cgroup's or CPU's totals are known to miss something." },
	[FAMILY_ACTIVE] = { "pcd_subject_active", "Whether a cgroup or CPU is being counted now." },
	[FAMILY_MISSED] = { "pcd_subject_missed_seconds_total",
	                    "CPU time that a cgroup used before the watch reached it." },
	[FAMILY_REFUSED] = { "pcd_subject_refused",
	                     "Present, as 1, for a cgroup or CPU that pcd cannot count now." },
	[FAMILY_OVERLAPPING] = { "pcd_subject_overlapping", "Present, as 1, for a cgroup that sums "
	                                                    "over its watch leave out." },
	[FAMILY_ALLOCATED] = { "pcd_subject_allocated_cpus",
	                       "CPUs that a cgroup's cpuset and quota let it use." },
	[FAMILY_JOB_ALLOCATED] = { "pcd_job_allocated_cpus",
	                           "CPUs that a job's cgroups on this node may use together." },
	[FAMILY_SUBJECT_CPU] = { "pcd_subject_cpu_seconds_total",
	                         "CPU time that the kernel has charged to a cgroup." },
	[FAMILY_PEAK_MEMORY] = { "pcd_subject_peak_memory_bytes",
	                         "The most memory that a cgroup has held." },
	[FAMILY_ENERGY_SHARE] = { "pcd_subject_estimated_energy_joules_total",
	                          "A job's share of the node's energy, by its CPU time." },
	[FAMILY_USAGE_PARTIAL] = { "pcd_subject_usage_partial",
	                           "Present, as 1, for CPU time, memory or energy that may be too "
	                           "low." },
	[FAMILY_PAUSED] = { "pcd_watches_paused", "Whether root has paused the watches." },
	[FAMILY_CGROUP_METHOD] = { "pcd_cgroup_method_info", "How the daemon counts cgroups." },
	[FAMILY_WATCH_SUBJECTS] = { "pcd_watch_subjects",
	                            "Cgroups or CPUs of a watch, in each state." },
	[FAMILY_WATCH_REFUSALS] = { "pcd_watch_refusals_total",
	                            "Times that a watch refused a cgroup or CPU." },
	[FAMILY_WATCH_COMPLETE] = { "pcd_watch_complete",
	                            "Whether a watch counts all of its events and subjects." },
	[FAMILY_COUNTERS_FREE] = { "pcd_pmu_free_counters",
	                           "Hardware counters that nobody outside pcd holds." },
	[FAMILY_COUNTERS_BUDGET] = { "pcd_pmu_budget_counters",
	                             "Hardware counters that CPUs and cgroups may hold." },
	[FAMILY_COUNTERS_WANTED] = { "pcd_pmu_wanted_counters",
	                             "Hardware counters that they want, on the fullest CPU." },
	[FAMILY_UP] = { "pcd_up", "Whether the daemon answered." },
	[FAMILY_BUILD] = { "pcd_build_info", "The daemon's version." },
	[FAMILY_STARTED] = { "pcd_start_time_seconds", "When the daemon started, since 1970." },
	[FAMILY_CPU] = { "pcd_cpu_seconds_total", "CPU time of the daemon's server." },
	[FAMILY_MEMORY] = { "pcd_resident_memory_bytes", "Memory of the daemon's server." },
	[FAMILY_DESCRIPTORS] = { "pcd_descriptors", "Descriptors charged to users and watches." },
	[FAMILY_DESCRIPTORS_LIMIT] = { "pcd_max_descriptors", "The daemon's limit on open files." },
	[FAMILY_CONNECTIONS] = { "pcd_connections", "Open connections." },
	[FAMILY_SESSIONS] = { "pcd_sessions", "Sessions, ended ones included." },
	[FAMILY_REQUESTS] = { "pcd_requests_total", "Requests answered." },
	[FAMILY_REFUSALS] = { "pcd_refusals_total", "Requests and connections refused." },
	[FAMILY_RELOAD] = { "pcd_config_last_reload_successful",
	                    "Whether the last reload of pcd.conf took effect." },
};

void labels_add(struct labels *labels, const char *name, const char *value)
{
	char safe[2 * PATH_MAX], *end = labels->text + labels->length;

	pc_text_escape(value, PC_ESCAPE_CONTROLS, safe, sizeof(safe));
	if (!*value || labels->length + strlen(name) + 2 * strlen(safe) + sizeof(",=\"\"") >
	                       sizeof(labels->text))
		return;

	end = stpcpy(stpcpy(stpcpy(end, labels->length ? "," : ""), name), "=\"");
	for (const char *next = safe; *next; next++) {
		if (*next == '"' || *next == '\\')
			*end++ = '\\';
		*end++ = *next;
	}
	*end++ = '"';
	labels->length = (size_t)(end - labels->text);
}

static void add_text(struct families *families, enum family family, const char *text, size_t size)
{
	if (!families->has_failed && evbuffer_add(families->texts[family], text, size) < 0)
		families->has_failed = true;
}

static void begin_family(struct families *families, enum family family)
{
	const char *name = known[family].name;
	struct evbuffer *text = families->texts[family] = evbuffer_new();

	if (!text || evbuffer_add_printf(
			     text, "# HELP %s %s\n# TYPE %s %s\n", name, known[family].help, name,
			     strcmp(strrchr(name, '_'), "_total") == 0 ? "counter" : "gauge") < 0)
		families->has_failed = true;
}

static void add_sample(struct families *families, enum family family, const struct labels *labels,
                       const char *value)
{
	const char *name = known[family].name, *space = labels ? "} " : " ";

	if (!families->texts[family])
		begin_family(families, family);
	add_text(families, family, name, strlen(name));
	if (labels) {
		add_text(families, family, "{", 1);
		add_text(families, family, labels->text, labels->length);
	}
	add_text(families, family, space, strlen(space));
	add_text(families, family, value, strlen(value));
	add_text(families, family, "\n", 1);
}

void families_add(struct families *families, enum family family, const struct labels *labels,
                  uint64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, value);
	add_sample(families, family, labels, text);
}

void families_add_seconds(struct families *families, enum family family,
                          const struct labels *labels, uint64_t ns)
{
	char text[32];

	snprintf(text, sizeof(text), "%" PRIu64 ".%09" PRIu64, ns / PC_NS_PER_S, ns % PC_NS_PER_S);
	add_sample(families, family, labels, text);
}

void families_add_real(struct families *families, enum family family, const struct labels *labels,
                       double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.15g", value);
	add_sample(families, family, labels, text);
}

int families_write(struct families *families, text_sink *sink, void *data)
{
	int r = families->has_failed ? pc_fail_no_memory() : 0;
	struct evbuffer_iovec piece;

	for (struct evbuffer **text = families->texts; text < families->texts + FAMILY_COUNT;
	     text++) {
		while (r == 0 && *text && evbuffer_get_length(*text)) {
			evbuffer_peek(*text, -1, NULL, &piece, 1);
			r = sink(piece.iov_base, piece.iov_len, data);
			evbuffer_drain(*text, piece.iov_len);
		}
	}
	return r;
}

void families_clear(struct families *families)
{
	for (size_t i = 0; i < FAMILY_COUNT; i++)
		if (families->texts[i])
			evbuffer_free(families->texts[i]);
	*families = (struct families){ 0 };
}
