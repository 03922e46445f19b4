/*
 * Taking a list of events apart, and putting some of it together again. Only the daemon knows what
 * the names mean, and says what is wrong with a list.
 */
#pragma once

#include "libclient/support/arena.h"

struct list_item {
	const char *spelling;
	unsigned group;       /* from 1, or 0 outside braces */
	const char *modifier; /* of its group, with the colon */
	bool is_left_out;
};

struct list_items PC_LIST(struct list_item);

/* Appends the events of the list. Returns false, and appends nothing, if its braces are amiss. */
bool event_list_split(struct pc_arena *arena, const char *list, struct list_items *items);

const char *event_list_join(struct pc_arena *arena, struct list_items items);

/* What results call the event: the text of its name= term, or else its spelling. */
const char *event_list_label(struct pc_arena *arena, const char *spelling);
