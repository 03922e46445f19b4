/* What ran, where and for how long. */
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "cli/html/sections.h"
#include "libclient/results/job_usage.h"

enum {
	TITLE_MAX = 140,
};

/* The command that all reports have, or "". */
static const char *command_of(struct page *page)
{
	struct pc_texts words = page->reports.items[0]->command;
	struct markup line = { 0 };

	PC_FOR_EACH (report, page->reports) {
		struct pc_texts own = (*report)->command;

		if (!words.size || own.size != words.size ||
		    memcmp(own.items, words.items, own.size * sizeof(*own.items)) != 0)
			return "";
	}
	PC_FOR_EACH (word, words) {
		for (const char *next = *word; *next; next++)
			PC_APPEND(page->arena, line, *next);
		PC_APPEND(page->arena, line, word + 1 < words.items + words.size ? ' ' : '\0');
	}
	return page->arena->has_failed || !line.items ? "" : line.items;
}

const char *page_title(struct page *page)
{
	const struct pc_result *result = page->result, *first = page->reports.items[0];
	const char *const names[] = { command_of(page), result->program, result->name,
		                      first->command.size ? first->command.items[0] : "" };

	for (size_t i = 0; i < PC_LENGTH(names); i++)
		if (*names[i])
			return cut_text(page, names[i], TITLE_MAX);
	if (result->watches.size || (result->usage.size && *result->job))
		return pc_arena_format(page->arena, "Job %s", result->job);
	if (result->target.is_known)
		return pc_arena_text(page->arena, human_target(&result->target).text);
	return result->analysis && !result->counts.size ? "Profile" : "Report";
}

static void fact(struct page *page, const char *name, const char *value)
{
	if (value && *value)
		html(page, "<div><dt>%s</dt> <dd><bdi>%s</bdi></dd></div>\n", name, value);
}

static void write_elapsed(struct page *page)
{
	const struct pc_result *result = page->result;
	struct phrase elapsed = human_duration(pc_duration_ns(result));

	if (result->elapsed_stddev_ns.kind)
		elapsed = phrase("%s ± %s", elapsed.text,
		                 human_amount(result->elapsed_stddev_ns, "ns").text);
	if (pc_duration_ns(result) > 0)
		fact(page, "Elapsed", elapsed.text);
	if (result->elapsed_spread_ns.min.kind && !result->usage.size)
		fact(page, "Shortest rank", human_amount(result->elapsed_spread_ns.min, "ns").text);
	if (result->runs)
		fact(page, "Mean of", phrase("%" PRId64 " runs", result->runs).text);
}

static void write_size(struct page *page)
{
	struct text_table hosts = { 0 };
	struct pc_map *seen = NULL;
	uint32_t ranks = 0, threads = 0;

	PC_FOR_EACH (each, page->reports) {
		const struct pc_result *report = *each;

		if (*report->host)
			text_table_add(page, &hosts, report->host);
		if (report->rank != PC_UNKNOWN)
			ranks += number_of_key(page, &seen, &report->rank, sizeof(int32_t),
			                       ranks) == ranks;
		if (!report->analysis)
			continue;
		threads += report->analysis->threads.size;
		PC_FOR_EACH (thread, report->analysis->threads)
			if (thread->rank != PC_UNKNOWN)
				ranks += number_of_key(page, &seen, &thread->rank, sizeof(int32_t),
				                       ranks) == ranks;
	}
	if (ranks > 1)
		fact(page, "Ranks", human_integer(ranks).text);
	else if (page->result->rank != PC_UNKNOWN)
		fact(page, "Rank", phrase("%d", page->result->rank).text);
	if (page->reports.size > 1 && page->reports.size != ranks)
		fact(page, "Reports", human_integer(page->reports.size).text);
	if (threads)
		fact(page, "Threads", human_integer(threads).text);
	if (hosts.texts.size > 1)
		fact(page, "Hosts", human_integer(hosts.texts.size).text);
	else if (hosts.texts.size)
		fact(page, "Host", hosts.texts.items[0]);
}

static const char *cpu_of(const struct page *page)
{
	const char *name = "";

	PC_FOR_EACH (report, page->reports) {
		const char *own = (*report)->analysis ? (*report)->analysis->cpu_name : "";

		if (*name && *own && strcmp(own, name) != 0)
			return "several kinds";
		name = *own ? own : name;
	}
	return name;
}

int64_t page_started_ms(const struct page *page)
{
	int64_t start = 0;

	PC_FOR_EACH (report, page->reports)
		if ((*report)->started_ms && (!start || (*report)->started_ms < start))
			start = (*report)->started_ms;
	return start;
}

static void write_start(struct page *page)
{
	time_t start = page_started_ms(page) / 1000;
	struct tm parts;
	char text[64];

	if (start && gmtime_r(&start, &parts) && strftime(text, sizeof(text), "%F %R UTC", &parts))
		fact(page, "Started", text);
}

/* The values of a run that failed cover only a part of its work. */
static void write_failure(struct page *page)
{
	const struct pc_result *first = NULL;
	unsigned count = 0;

	PC_FOR_EACH (report, page->reports)
		if (((*report)->signal || (*report)->exit_status > 0) && !count++)
			first = *report;
	if (!first)
		return;

	html(page, "<p class=\"failure\">The command ");
	if (first->signal)
		html(page, "died of signal %u (%s)", (unsigned)first->signal,
		     strsignal(first->signal));
	else
		html(page, "exited with status %u", (unsigned)first->exit_status);
	if (first->rank != PC_UNKNOWN)
		html(page, " in rank %u", (unsigned)first->rank);
	if (count > 1)
		html(page, ", and failed in %u more report%s", count - 1, pc_plural(count - 1));
	html(page, ".</p>\n");
}

void html_heading(struct page *page)
{
	const struct pc_result *result = page->result;
	const char *command = command_of(page);

	html(page, "<p class=\"product\">pcd performance report</p>\n<h1><bdi>%s</bdi></h1>\n",
	     page_title(page));
	if (strlen(command) > TITLE_MAX)
		html(page, "<details><summary>The whole command</summary><bdi>%s</bdi></details>\n",
		     command);

	html(page, "<dl class=\"facts\">\n");
	write_elapsed(page);
	write_size(page);
	if (result->target.is_known && (result->target.kind != PC_TARGET_PROCESS || !*command))
		fact(page, "Counted", human_target(&result->target).text);
	fact(page, "CPU", cpu_of(page));
	fact(page, "Job", result->job);
	if (result->job_runs > 1)
		fact(page, "Run", phrase("%u of %u", result->job_run, result->job_runs).text);
	fact(page, "User", result->user);
	fact(page, "Label", result->label);
	write_start(page);
	html(page, "</dl>\n");
	write_failure(page);
}
