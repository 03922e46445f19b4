#include "libclient/results/count.h"

#include <string.h>

const struct pc_count_details pc_no_details;

const struct pc_event *pc_event_intern(struct pc_arena *arena, const char *name, const char *mode,
                                       const char *unit)
{
	static const struct pc_event stand_in = { "", "", "" };
	struct pc_event event = { pc_arena_text(arena, name), pc_arena_text(arena, mode),
		                  pc_arena_text(arena, unit) };
	const struct pc_event *interned = pc_arena_intern(arena, &event, sizeof(event));

	return interned ? interned : &stand_in;
}

const struct pc_count_details *pc_details_keep(struct pc_arena *arena,
                                               struct pc_count_details details)
{
	const struct pc_count_details *copy = pc_arena_copy(arena, &details, sizeof(details));

	return copy ? copy : &pc_no_details;
}

struct pc_amount pc_amount_of_value(const struct pc_value *value)
{
	return value->status == PC_NOT_COUNTED ? PC_NO_AMOUNT
	                                       : pc_scaled(value->count, value->scale);
}

struct pc_count_details pc_details_of_value(const struct pc_value *value)
{
	return (struct pc_count_details){ .margin = value->margin * value->scale,
		                          .sockets = *value->sockets ? value->sockets : NULL };
}

struct pc_count pc_count_from_value(struct pc_arena *arena, const struct pc_value *value)
{
	return (struct pc_count){
		.event = pc_event_intern(arena, value->event, value->mode, value->unit),
		.value = pc_amount_of_value(value),
		.accuracy = { value->status, value->coverage, pc_arena_text(arena, value->reason) },
		.details = value->margin > 0 ? pc_details_keep(arena, pc_details_of_value(value))
		                             : &pc_no_details,
	};
}

void pc_accuracy_take_worst(struct pc_accuracy *accuracy, const struct pc_accuracy *other)
{
	if (other->coverage < accuracy->coverage)
		accuracy->coverage = other->coverage;
	if (other->status > accuracy->status) {
		accuracy->status = other->status;
		accuracy->reason = other->reason;
	} else if (other->status == accuracy->status && !*accuracy->reason) {
		accuracy->reason = other->reason;
	}
}

/* A preset can have another unit on another machine, and amounts in two units have no sum. */
static bool is_same_event(const struct pc_event *a, const struct pc_event *b)
{
	return a == b ||
	       (a->mode == b->mode && a->unit == b->unit && strcasecmp(a->name, b->name) == 0);
}

struct pc_count *pc_counts_find(struct pc_counts counts, const struct pc_event *event, size_t row)
{
	if (row < counts.size && is_same_event(counts.items[row].event, event))
		return &counts.items[row];
	PC_FOR_EACH (count, counts)
		if (is_same_event(count->event, event))
			return count;
	return NULL;
}

struct pc_share_groups pc_shares_group(struct pc_arena *arena, struct pc_shares shares,
                                       bool by_process)
{
	struct pc_share_groups groups = { 0 };
	struct pc_map *by_id = NULL;

	PC_FOR_EACH (share, shares) {
		int32_t key[] = { (*share)->pid, by_process ? 0 : (*share)->id };
		void **group = pc_map_value(arena, &by_id, key, sizeof(key));

		if (group && !*group && (*group = PC_NEW(arena, struct pc_shares)))
			PC_APPEND(arena, groups, *group);
		if (group && *group)
			PC_APPEND(arena, *(struct pc_shares *)*group, *share);
	}
	return arena->has_failed ? (struct pc_share_groups){ 0 } : groups;
}

struct pc_counts pc_counts_of_any(struct pc_arena *arena, struct pc_shares shares)
{
	struct pc_counts rows = { 0 };

	PC_FOR_EACH (share, shares) {
		struct pc_counts counts = (*share)->counts;
		/* The first list is taken as it is, with any event that it has twice. */
		bool is_first = !rows.size;

		PC_RESERVE(arena, rows, counts.size);
		for (size_t i = 0; i < counts.size; i++)
			if (is_first || !pc_counts_find(rows, counts.items[i].event, i))
				PC_APPEND(arena, rows,
				          (struct pc_count){ .event = counts.items[i].event });
	}
	return rows;
}

void pc_count_add(struct pc_count *sum, const struct pc_count *part)
{
	pc_accuracy_take_worst(&sum->accuracy, &part->accuracy);
	sum->value = pc_amount_add(sum->value, part->value);
	sum->min = pc_amount_min(sum->min, part->min);
	sum->max = pc_amount_max(sum->max, part->max);
}

struct pc_count pc_count_sum(struct pc_shares shares, const struct pc_event *event, size_t row)
{
	struct pc_count sum = { .event = event,
		                .accuracy = { PC_EXACT, 1, "" },
		                .details = &pc_no_details };
	bool is_missing_somewhere = false;

	PC_FOR_EACH (share, shares) {
		const struct pc_count *part = pc_counts_find((*share)->counts, event, row);

		is_missing_somewhere |= !part;
		if (part)
			pc_count_add(&sum, part);
	}

	if (is_missing_somewhere && sum.accuracy.status < PC_PARTIAL)
		sum.accuracy.reason = "some processes did not count this event";
	if (!sum.value.kind)
		sum.accuracy.status = PC_NOT_COUNTED;
	else if (is_missing_somewhere || sum.accuracy.status == PC_NOT_COUNTED)
		sum.accuracy.status = PC_PARTIAL;
	return sum;
}

/* Ranks and threads run the same code in step, so their errors may all point one way. */
double pc_margin_of_sum(const struct pc_count *sum, struct pc_shares shares, size_t row)
{
	double margin = 0;

	if (sum->accuracy.status != PC_ESTIMATED)
		return 0;
	PC_FOR_EACH (share, shares) {
		const struct pc_count *part = pc_counts_find((*share)->counts, sum->event, row);

		if (!part || part->accuracy.status != PC_ESTIMATED)
			continue;
		if (part->details->margin <= 0 && pc_amount_to_double(part->value) != 0)
			return 0;
		margin += part->details->margin;
	}
	return __builtin_isfinite(margin) ? margin : 0;
}
