#include "libclient/results/merge_checks.h"

#include <string.h>
#include <sys/param.h>

#include "proto/error.h"
#include "proto/text.h"

enum {
	/* Brief ranks of one run can miss each other, and their hosts' clocks differ. */
	RANK_START_SLACK_MS = 500,
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int32_t first_pid(const struct pc_result *report)
{
	return report->target.pids.size ? report->target.pids.items[0] : 0;
}

int pc_reports_compare(const struct pc_result *a, const struct pc_result *b)
{
	const int orders[] = {
		strverscmp(a->job, b->job),
		COMPARE(a->rank, b->rank),
		strverscmp(a->host, b->host),
		COMPARE(a->session, b->session),
		COMPARE(first_pid(a), first_pid(b)),
		strcmp(a->target.cgroup, b->target.cgroup),
		strcmp(a->target.cpus, b->target.cpus),
		strcmp(a->program, b->program),
		COMPARE(a->elapsed_ns, b->elapsed_ns),
	};

	for (size_t i = 0; i < PC_LENGTH(orders); i++)
		if (orders[i])
			return orders[i];
	return 0;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

static uint64_t hash_counts(uint64_t hash, struct pc_counts counts)
{
	PC_FOR_EACH (count, counts)
		hash = mix(mix(mix(hash, (uintptr_t)count->event), count->accuracy.status),
		           (uint64_t)count->value.whole);
	return hash;
}

/* A merge reorders a report's regions, so their hashes are only added up. */
static uint64_t hash_values(const struct pc_result *report)
{
	uint64_t hash = hash_counts(0, report->counts);

	PC_FOR_EACH (region, report->regions)
		hash += hash_counts(
			mix(mix(mix(1, (uintptr_t)region->path), (uint64_t)region->calls.finished),
		            (uint64_t)region->calls.wall_ns.whole),
			region->counts);
	return hash;
}

/* The first report that was seen with this key, unless that is this one. */
static const struct pc_result *seen_before(struct pc_arena *arena, struct pc_map **seen,
                                           const uint64_t key[3], struct pc_result *report)
{
	void **first = pc_map_value(arena, seen, key, 3 * sizeof(*key));

	if (first && !*first)
		*first = report;
	return first && *first != report ? *first : NULL;
}

static int fail_repeated(const struct pc_result *a, const struct pc_result *b)
{
	if (a->is_among_others && a->file == b->file)
		return pc_fail(-EINVAL,
		               "%s has the same report twice; keep one report in each file",
		               pc_quote(a->file).text);
	if (a->merged_in || b->merged_in)
		return pc_fail(-EINVAL,
		               "the merge %s already includes the same report as %s; leave one out",
		               pc_quote(a->merged_in ? a->merged_in : b->merged_in).text,
		               pc_quote(a->merged_in ? b->file : a->file).text);
	return pc_fail(-EINVAL, "%s is the same report as %s; give it once", pc_quote(a->file).text,
	               pc_quote(b->file).text);
}

int pc_reports_check_distinct(struct pc_arena *arena, struct pc_results reports)
{
	struct pc_map *seen = NULL;
	uint64_t origin = 0;

	PC_FOR_EACH (report, reports) {
		origin += report != reports.items && pc_reports_compare(report[-1], *report) != 0;

		const struct pc_result *twin = seen_before(
			arena, &seen, (uint64_t[3]){ origin, hash_values(*report) }, *report);
		if (twin)
			return fail_repeated(*report, twin);
	}
	return pc_arena_check(arena);
}

/* Each of these finds two reports that show one sign, and is false if there are none. */
struct pair {
	const struct pc_result *a, *b;
};

static bool find_two_jobs(struct pc_results reports, struct pair *ret)
{
	*ret = (struct pair){ reports.items[0], reports.items[reports.size - 1] };
	return ret->a->job != ret->b->job;
}

static const char *program_of(const struct pc_result *report)
{
	return *report->program || !report->command.size ? report->program
	                                                 : basename(report->command.items[0]);
}

static bool find_two_programs(struct pc_results reports, struct pair *ret)
{
	ret->a = NULL;
	PC_FOR_EACH (report, reports) {
		ret->b = *report;
		if (!*program_of(ret->b))
			continue;
		if (ret->a && strcmp(program_of(ret->a), program_of(ret->b)) != 0)
			return true;
		ret->a = ret->a ? ret->a : ret->b;
	}
	return false;
}

static bool ran_side_by_side(const struct pc_result *a, const struct pc_result *b)
{
	return a->host == b->host && a->started_ms && b->started_ms &&
	       pc_results_common_ms(a, b) > 0;
}

/* A rank's forked child has its parent's rank. */
static bool find_same_rank(struct pc_results reports, struct pair *ret)
{
	for (size_t i = 1; i < reports.size; i++) {
		*ret = (struct pair){ reports.items[i - 1], reports.items[i] };
		if (ret->a->rank != PC_UNKNOWN && ret->a->rank == ret->b->rank &&
		    ret->a->job == ret->b->job && !ran_side_by_side(ret->a, ret->b))
			return true;
	}
	return false;
}

static bool find_missing_rank(struct pc_results reports, struct pair *ret)
{
	for (size_t i = 1; i < reports.size; i++) {
		*ret = (struct pair){ reports.items[i - 1], reports.items[i] };
		if (ret->a->rank != PC_UNKNOWN && ret->b->rank - 1 > ret->a->rank &&
		    ret->a->job == ret->b->job)
			return true;
	}
	return false;
}

/* Ranks in containers can have one pid on one host. */
/*
 * A process is the command of one "pcctl stat" at most, and saves one report. So two such sessions
 * with the same pid are in two containers.
 */
static bool are_of_two_containers(const struct pc_result *a, const struct pc_result *b)
{
	return a->session != b->session &&
	       ((a->command.size && b->command.size) || (!a->counts.size && !b->counts.size));
}

static bool find_same_process(struct pc_results reports, struct pair *ret)
{
	struct pc_map *seen = NULL;

	PC_FOR_EACH (report, reports) {
		uint64_t key[3] = { (uintptr_t)(*report)->host, (uint64_t)first_pid(*report),
			            (uint64_t)(*report)->rank };

		ret->b = *report;
		if (first_pid(*report) &&
		    (ret->a = seen_before((*report)->arena, &seen, key, *report)) &&
		    !are_of_two_containers(ret->a, ret->b))
			return true;
	}
	return false;
}

/* "pcctl stat" reports the regions of its command's descendants, which may write their own too. */
static bool find_same_regions(struct pc_results reports, struct pair *ret)
{
	struct pc_results by_stat = { 0 }, by_program = { 0 };

	/* Most merges have only one kind, and then no pair is looked at. */
	PC_FOR_EACH (report, reports) {
		struct pc_results *kind = (*report)->command.size ? &by_stat : &by_program;

		if ((*report)->regions.size)
			PC_APPEND((*report)->arena, *kind, *report);
	}
	PC_FOR_EACH (a, by_stat) {
		PC_FOR_EACH (b, by_program) {
			*ret = (struct pair){ *a, *b };
			if (ran_side_by_side(*a, *b) &&
			    ((*a)->rank == PC_UNKNOWN || (*a)->rank == (*b)->rank))
				return true;
		}
	}
	return false;
}

static bool find_same_work(struct pc_results reports, struct pair *ret)
{
	return find_same_process(reports, ret) || find_same_regions(reports, ret);
}

static int by_start(const void *left, const void *right)
{
	const struct pc_result *a = *(struct pc_result *const *)left,
			       *b = *(struct pc_result *const *)right;

	return a->started_ms != b->started_ms ? COMPARE(a->started_ms, b->started_ms)
	                                      : strverscmp(a->file, b->file);
}

static int slack_ms(const struct pc_result *a, const struct pc_result *b)
{
	return b->rank != PC_UNKNOWN || a->host != b->host ? RANK_START_SLACK_MS : 0;
}

/* It is empty without memory. */
static struct pc_results sorted_by_start(struct pc_results reports)
{
	reports.items = pc_arena_copy(reports.items[0]->arena, reports.items,
	                              reports.size * sizeof(*reports.items));
	if (!reports.items)
		return (struct pc_results){ 0 };
	qsort(reports.items, reports.size, sizeof(*reports.items), by_start);
	return reports;
}

/* Takes the reports one by one in that order. *last is the one that has ended last so far. */
static bool follows_pause(const struct pc_result **last, const struct pc_result *report)
{
	bool follows = *last && (double)report->started_ms >
	                                pc_result_ended_ms(*last) + slack_ms(*last, report);

	if (report->started_ms &&
	    (!*last || pc_result_ended_ms(report) > pc_result_ended_ms(*last)))
		*last = report;
	return follows;
}

double pc_reports_wall_ns(struct pc_results reports)
{
	const struct pc_result *last = NULL;
	double before = 0, longest = 0;

	reports = sorted_by_start(reports);
	PC_FOR_EACH (report, reports) {
		if (follows_pause(&last, *report)) {
			before += longest;
			longest = 0;
		}
		longest = MAX(longest, (double)(*report)->elapsed_ns);
	}
	return before + longest;
}

static bool find_pause_between(struct pc_results reports, struct pair *ret)
{
	const struct pc_result *last = NULL;

	reports = sorted_by_start(reports);
	PC_FOR_EACH (report, reports) {
		*ret = (struct pair){ last, *report };
		if (follows_pause(&last, *report))
			return true;
	}
	return false;
}

void pc_reports_warn_of_mixed_runs(struct pc_arena *arena, struct pc_results reports,
                                   struct pc_texts *warnings)
{
	static const struct {
		bool (*find)(struct pc_results reports, struct pair *ret);
		const char *finding;
	} signs[] = {
		{ find_two_jobs, "are from different jobs" },
		{ find_two_programs, "are from different programs" },
		{ find_same_rank, "have the same rank, so they may be from different runs" },
		{ find_missing_rank, "have ranks between them for which there is no report" },
		{ find_pause_between,
		  "were not counted at the same time, so they may be from different runs" },
		{ find_same_work,
		  "seem to include the same process, whose work is then counted twice" },
	};
	struct pair pair;

	for (size_t i = 0; i < PC_LENGTH(signs); i++)
		if (signs[i].find(reports, &pair))
			PC_APPEND(arena, *warnings,
			          pc_arena_format(arena, "warning: %s and %s %s", pair.a->file,
			                          pair.b->file, signs[i].finding));
}
