#include <string.h>

#include "cli/job_record_names.h"
#include "cli/output/human.h"
#include "cli/output/table.h"
#include "cli/verbs.h"
#include "libclient/requests/pause_watches.h"
#include "libclient/requests/watches.h"
#include "proto/error.h"
#include "proto/pause_folder.h"

enum {
	LIST_WIDTH = 24,
};

static struct phrase number_cell(const struct pc_watch_page *page, uint64_t number)
{
	return page->sees_all ? human_integer(number) : (struct phrase){ "" };
}

static void print_remark(const struct pc_watch *watch, const char *remark)
{
	if (!*remark)
		return;
	put_safe(watch->name, stdout);
	fputs(": ", stdout);
	put_safe(remark, stdout);
	putchar('\n');
}

static const char *metrics_of(struct pc_arena *arena, const struct pc_watch *watch)
{
	const char *names = "";

	PC_FOR_EACH (formula, watch->formulas)
		names = pc_arena_format(arena, "%s%s%s", names, *names ? "," : "",
		                        (*formula)->name);
	return names;
}

static const char *paused_jobs(struct pc_arena *arena, const struct pc_watch_page *page)
{
	const char *ids = "";

	PC_FOR_EACH (job, page->pause.jobs)
		if (**job)
			ids = pc_arena_format(arena, "%s%s%s", ids, *ids ? "," : "", *job);
	return ids;
}

static void print_pause(const void *data)
{
	const struct pc_watch_page *page = data;

	if (!page->pause.is_on) {
		puts("The watches are counting.");
		return;
	}
	fputs("Hardware events on CPUs and cgroups are paused", stdout);
	if (page->pause.elapsed_ns >= PC_NS_PER_S)
		printf(", as root asked %s ago",
		       human_duration((double)page->pause.elapsed_ns).text);
	puts(".");
	PC_FOR_EACH (job, page->pause.jobs) {
		fputs(job == page->pause.jobs.items ? "The pause lasts" : "It also lasts", stdout);
		if (**job)
			printf(" until job %s ends.\n", pc_quote(*job).text);
		else
			puts(" until 'pcctl watches resume' is run outside a job.");
	}
}

/* Takes as many items off the list as fit in a line of its column, and at least one. */
static const char *take_line(struct pc_arena *arena, const char **list)
{
	const char *start = *list;

	do {
		*list = strchrnul(*list, ',');
		*list += **list == ',';
	} while (**list && strchrnul(*list, ',') - start <= LIST_WIDTH);
	return pc_arena_format(arena, "%.*s", (int)(*list - start), start);
}

static void add_rows(table_t *table, struct pc_arena *arena, const struct pc_watch *watch,
                     const struct pc_watch_page *page)
{
	const char *cgroups = watch->cgroups, *metrics = metrics_of(arena, watch),
		   *events = watch->events;

	TABLE_ADD(table, watch->name, take_line(arena, &cgroups), watch->cpus,
	          number_cell(page, watch->counting).text, number_cell(page, watch->finished).text,
	          number_cell(page, watch->refused).text, take_line(arena, &metrics),
	          take_line(arena, &events));
	while (*cgroups || *metrics || *events)
		TABLE_ADD(table, "", take_line(arena, &cgroups), "", "", "", "",
		          take_line(arena, &metrics), take_line(arena, &events));
}

static void print_table(const void *data)
{
	const struct pc_watch_page *page = data;
	AUTO_TABLE *table =
		table_new("NAME,CGROUPS,CPUS,>COUNTING,>FINISHED,>REFUSED,METRICS,EVENTS");
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };

	PC_FOR_EACH (watch, page->watches)
		add_rows(table, &scratch, watch, page);
	if (scratch.has_failed)
		output_lacks_memory();
	table_print(table, stdout);

	PC_FOR_EACH (watch, page->watches) {
		print_remark(watch, watch->missing_events);
		print_remark(watch, watch->problem);
		if (page->sees_all && !watch->counting && !*watch->problem)
			print_remark(watch, "it matches nothing just now");
	}
	if (page->pause.is_on)
		print_pause(page);
	if (!page->watches.size)
		say("there is no watch; the administrator can add one to pcd.conf");
}

static struct field describe(struct pc_arena *arena, const struct pc_watch *watch,
                             const struct pc_watch_page *page)
{
	bool sees_all = page->sees_all;

	return RECORD_OF(
		arena, NULL, field_text("name", watch->name), field_text("cgroups", watch->cgroups),
		field_text("cpus", watch->cpus), field_text("events", watch->events),
		field_if(sees_all, field_integer("counting", (int64_t)watch->counting)),
		field_if(sees_all, field_integer("finished", (int64_t)watch->finished)),
		field_if(sees_all, field_integer("refused", (int64_t)watch->refused)),
		field_text("lack", watch->missing_events),
		field_if(sees_all, field_text("problem", watch->problem)),
		field_text("metrics", metrics_of(arena, watch)),
		field_boolean("paused", page->pause.is_on),
		field_if(sees_all, field_text("paused_for_jobs", paused_jobs(arena, page))));
}

static void keep_page(const struct pc_watch_page *page, void *kept)
{
	*(struct pc_watch_page *)kept = *page;
}

/* Empty leaves it to pcd, which knows the job that this runs in. A bare --job insists on one. */
static int find_job(struct pc_channel *channel, struct pc_arena *arena, const char *given,
                    const char **ret)
{
	const char *inherited = getenv("SLURM_JOB_ID");
	struct pc_watch_page page = { .job = "" };
	struct pc_watch_query query = {
		.scope = PC_WATCH_ONE_JOB, .arena = arena, .visit = keep_page, .data = &page
	};

	*ret = given && *given ? given : inherited ? inherited : "";
	if (**ret)
		return pc_job_id_check(*ret);

	int r = given ? pc_request_watches(channel, &query) : 0;
	*ret = page.job;
	return r;
}

static bool is_paused_for(const struct pc_watch_pause *pause, const char *job)
{
	PC_FOR_EACH (each, pause->jobs)
		if (strcmp(*each, job) == 0)
			return true;
	return false;
}

static int request_resume(struct pc_channel *channel, struct pc_arena *arena, const char **job)
{
	struct pc_watch_page before = { 0 };
	struct pc_watch_query query = {
		.scope = PC_WATCH_NO_TARGETS, .arena = arena, .visit = keep_page, .data = &before
	};

	int r = pc_request_watches(channel, &query);
	if (!is_paused_for(&before.pause, *job) && !pc_pause_is_saved(pc_socket_path(), *job))
		*job = job_plain_id(arena, *job);
	if (r == 0)
		r = pc_request_pause_watches(channel, true, *job, arena, job);
	if (r == 0 && **job && !is_paused_for(&before.pause, *job))
		say("job %s had no pause in force", pc_quote(*job).text);
	return r;
}

static int request_pause(struct pc_channel *channel, struct pc_arena *arena, const char **job)
{
	const char *given = *job, *plain = job_plain_id(arena, given);

	int r = pc_request_pause_watches(channel, false, given, arena, job);
	return r == -ESRCH && strcmp(plain, given) != 0
	               ? pc_request_pause_watches(channel, false, plain, arena, job)
	               : r;
}

static int pause_or_resume(struct pc_channel *channel, struct pc_arena *arena, bool resume,
                           const char *given_job)
{
	const char *job;

	int r = find_job(channel, arena, given_job, &job);
	if (r == 0)
		r = (resume ? request_resume : request_pause)(channel, arena, &job);

	/* A daemon that is down must not find the pause when it comes back. */
	if (resume &&
	    (r == 0 || (pc_daemon_is_away(r) && geteuid() == 0 && (*job || !given_job)))) {
		int forgotten = pc_pause_forget(pc_socket_path(), job);

		return forgotten < 0 ? forgotten : r;
	}
	if (r == 0 && pc_pause_save(pc_socket_path(), job) < 0)
		say("the pause will not outlast a restart of pcd: %s", pc_last_error());
	return r;
}

int verb_watches(const struct options *options)
{
	const char *step = options->n_operands ? pc_text_trim(options->operands[0]) : NULL;
	bool resume = step && strcasecmp(step, "resume") == 0;
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_watch_page page = { 0 };
	struct pc_watch_query query = {
		.scope = PC_WATCH_NO_TARGETS, .arena = &arena, .visit = keep_page, .data = &page
	};
	struct listing listing = { &arena, field_list("watches"),
		                   "name,cgroups,cpus,events,counting,finished,refused,lack,"
		                   "problem,metrics,paused,paused_for_jobs",
		                   step ? print_pause : print_table, &page };

	if (step && !resume && strcasecmp(step, "pause") != 0)
		return usage_error("'pcctl watches' takes pause or resume, not '%s'",
		                   pc_quote(step).text);
	if (!step && options->session.job)
		return usage_error("--job goes with 'pcctl watches pause' or 'resume'; for a job's "
		                   "totals, use 'pcctl read --job'");
	if (options->n_operands > 1 && options->session.job)
		return usage_error("name the job once, as in 'pcctl watches pause 7'");

	const char *job =
		options->n_operands > 1 ? pc_text_trim(options->operands[1]) : options->session.job;
	int r = step ? pause_or_resume(&channel, &arena, resume, job) : 0;
	if (r == 0)
		r = pc_request_watches(&channel, &query);
	if (r < 0)
		return r;
	PC_FOR_EACH (watch, page.watches)
		PC_APPEND(&arena, listing.root.fields, describe(&arena, watch, &page));
	return output_listing(options->format, &listing);
}
