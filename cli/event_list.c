#include "cli/event_list.h"

#include <string.h>

#include "proto/text.h"

/* Up to the next comma or brace, except that commas between slashes separate a PMU's terms. */
static const char *take_word(struct pc_arena *arena, const char **text)
{
	const char *start = *text;

	for (bool in_terms = false; **text && !strchr(in_terms ? "{}" : "{},", **text); ++*text)
		in_terms ^= **text == '/';

	char *word = pc_arena_alloc(arena, (size_t)(*text - start) + 1);
	return word ? pc_text_trim(memcpy(word, start, (size_t)(*text - start))) : "";
}

static void take_event(struct pc_arena *arena, const char **text, unsigned group,
                       struct list_items *items)
{
	const char *spelling = take_word(arena, text);

	if (*spelling)
		PC_APPEND(arena, *items, (struct list_item){ spelling, group, "", false });
}

static bool take_group(struct pc_arena *arena, const char **text, struct list_items *items)
{
	uint32_t first = items->size;

	do {
		++*text;
		take_event(arena, text, first + 1, items);
	} while (**text == ',');
	if (**text != '}' || items->size == first)
		return false;

	++*text;
	const char *modifier = take_word(arena, text);
	for (uint32_t i = first; i < items->size; i++)
		items->items[i].modifier = modifier;
	return true;
}

bool event_list_split(struct pc_arena *arena, const char *list, struct list_items *items)
{
	uint32_t n_before = items->size;
	bool is_sound = true;

	do {
		list += strspn(list, " \t\r\n");
		if (*list == '{')
			is_sound = take_group(arena, &list, items);
		else
			take_event(arena, &list, 0, items);
		is_sound &= !*list || *list == ',';
	} while (is_sound && *list++);

	if (!is_sound)
		items->size = n_before;
	return is_sound;
}

const char *event_list_join(struct pc_arena *arena, struct list_items items)
{
	const struct list_item *last = NULL;
	size_t size = 1;

	PC_FOR_EACH (item, items)
		size += strlen(item->spelling) + strlen(item->modifier) + strlen(",{}");

	char *list = pc_arena_alloc(arena, size), *end = list;
	PC_FOR_EACH (item, items) {
		if (!list || item->is_left_out)
			continue;
		bool joins = last && item->group && item->group == last->group;

		if (last && last->group && !joins)
			end = stpcpy(stpcpy(end, "}"), last->modifier);
		end = stpcpy(stpcpy(end, last ? "," : ""), item->group && !joins ? "{" : "");
		end = stpcpy(end, item->spelling);
		last = item;
	}
	if (last && last->group)
		stpcpy(stpcpy(end, "}"), last->modifier);
	return list ? list : "";
}

const char *event_list_label(struct pc_arena *arena, const char *spelling)
{
	const char *term = strcasestr(spelling, "/name=");

	if (!term && !(term = strcasestr(spelling, ",name=")))
		return spelling;

	const char *label = term + strlen(",name=");
	bool is_quoted = *label == '\'';
	label += is_quoted;
	return pc_arena_format(arena, "%.*s", (int)strcspn(label, is_quoted ? "'" : ",/"), label);
}
