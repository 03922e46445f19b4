#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "cli/output/region_rows.h"

enum {
	INDENT_LEVELS = 16, /* deeper regions show their depth as a number */
};

static int indent_of(const struct pc_path *path)
{
	return 2 * (int)MIN(path->depth - 1, INDENT_LEVELS);
}

/* The start of the character that has this byte. */
static size_t character_at(const char *text, size_t at)
{
	while (at && (text[at] & 0xc0) == 0x80)
		at--;
	return at;
}

struct long_name shorten_name(const char *name, size_t longest)
{
	size_t length = strlen(name);
	size_t head = length > longest ? character_at(name, longest / 2) : length;
	size_t tail = length > longest ? character_at(name, length - longest / 2 + 1) : length;
	struct long_name text;

	snprintf(text.text, sizeof(text.text), "%.*s%s%s", (int)head, name, head < tail ? "…" : "",
	         name + tail);
	return text;
}

struct long_name region_label(const struct pc_path *path, size_t longest)
{
	struct long_name label;

	snprintf(label.text, sizeof(label.text), "%*s%s%.*s%s", indent_of(path), "",
	         path->depth - 1 > INDENT_LEVELS ? phrase("(%u) ", path->depth).text : "",
	         4 * PC_REGION_NAME_MAX, shorten_name(path->name, longest).text,
	         path->is_phase ? " (phase)" : "");
	return label;
}

static struct phrase name_of(const struct pc_result *result, const struct pc_share *share)
{
	if (pc_result_is_merge(result)) {
		const struct pc_result *report = result->reports.items[share->id];

		return report->rank == PC_UNKNOWN ? phrase("%s", report->file)
		                                  : phrase("rank %d", report->rank);
	}

	struct phrase thread =
		share->id ? phrase("thread %d", share->id) : phrase("several threads");
	if (!share->launch || share->launch->rank == result->rank)
		return thread;
	return phrase("rank %" PRId64 ", %s", share->launch->rank, thread.text);
}

struct phrase region_share_label(const struct pc_result *result, const struct pc_path *path,
                                 const struct pc_share *share)
{
	return phrase("%*s @ %s", indent_of(path), "", name_of(result, share).text);
}

struct phrase region_slowest(const struct pc_result *result, const struct pc_region *region)
{
	const struct pc_balance *balance = &region->balance;
	struct phrase where = { "" };
	int64_t threads_there = 0;

	if (balance->slowest_rank != result->rank)
		where = phrase("rank %d", balance->slowest_rank);
	PC_FOR_EACH (share, region->shares) {
		const struct pc_balance *part = &(*share)->balance;

		if (part->slowest_pid != balance->slowest_pid ||
		    part->slowest_rank != balance->slowest_rank)
			continue;
		threads_there += part->threads;
		if (pc_result_is_merge(result) && part->most_work_ns == balance->most_work_ns)
			where = name_of(result, *share);
	}
	if (balance->slowest_tid <= 0 || (*where.text && threads_there == 1))
		return where;
	return phrase("%s%s%s", where.text, *where.text ? ", " : "",
	              balance->slowest_tid == balance->slowest_pid && threads_there > 1
	                      ? "main thread"
	                      : phrase("thread %d", balance->slowest_tid).text);
}

struct phrase region_unfinished(const struct pc_calls *calls)
{
	struct phrase open = { "" };

	if (calls->open)
		open = phrase("%" PRId64 " still open", calls->open);
	if (calls->open && calls->open_ns)
		open = phrase("%s for %s%s", open.text, human_duration((double)calls->open_ns).text,
		              calls->open > 1 ? " in all" : "");
	if (!calls->abandoned)
		return open;
	return phrase("%s%s%" PRId64 " abandoned", open.text, calls->open ? ", " : "",
	              calls->abandoned);
}
