#include "daemon/events/list_syntax.h"

#include <ctype.h>
#include <string.h>

#include "daemon/events/generic.h"
#include "daemon/events/modifiers.h"
#include "proto/error.h"
#include "proto/text.h"

static const char *const modifier_of_modes[] = { "", ":u", ":k", ":uk" };

static const char *skip_space(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* Up to the next comma or brace, except that commas between slashes separate a PMU's terms. */
static size_t name_length(const char *text)
{
	bool in_terms = false;
	size_t length = 0;

	for (; text[length] && !strchr(in_terms ? "{}" : "{},", text[length]); length++)
		in_terms ^= text[length] == '/';
	return length;
}

/* Repeats mean nothing, and enough of them overrun a buffer in libpfm4. */
static int check_repeats(const char *name)
{
	char copy[PC_EVENT_NAME_MAX + 1], *rest;
	const char *parts[sizeof(copy) / 2];
	size_t count = 0;

	snprintf(copy, sizeof(copy), "%.*s", PC_EVENT_NAME_MAX, name);
	for (char *part = strtok_r(copy, ":.", &rest); part; part = strtok_r(NULL, ":.", &rest)) {
		for (size_t i = 1; i < count; i++)
			if (strcasecmp(parts[i], part) == 0)
				return pc_fail(
					-EINVAL,
					"event '%s' repeats the unit mask '%s'; give it once",
					pc_quote(parts[0]).text, pc_quote(part).text);
		parts[count++] = part;
	}
	return 0;
}

static bool is_app(const char *name)
{
	return strncasecmp(name, PC_APP_PREFIX, strlen(PC_APP_PREFIX)) == 0;
}

static int check_name(const char *name, const struct listed_events *listing)
{
	int r = strchr(name, '/') || is_app(name) ? 0 : check_repeats(name);

	if (r < 0)
		return r;
	if (strlen(name) > PC_EVENT_NAME_MAX)
		return pc_fail(-EINVAL,
		               "event name '%s' is too long: %zu characters, and the limit is %d",
		               pc_quote(name).text, strlen(name), PC_EVENT_NAME_MAX);
	if (!pc_text_is_printable(name))
		return pc_fail(
			-EINVAL,
			"event name '%s' has unprintable characters; separate events with commas",
			pc_quote(name).text);
	if (listing->count == PC_EVENTS_MAX)
		return pc_fail(-EINVAL, "too many events: the limit is %d in one list",
		               PC_EVENTS_MAX);
	return 0;
}

/* An empty name, as after a trailing comma, adds nothing. */
static int parse_event(const char **text, bool joins_previous, struct listed_events *listing)
{
	size_t length = name_length(*text);
	PC_AUTO(free) char *copy = strndup(*text, length);

	if (!copy)
		return pc_fail_no_memory();
	*text += length;

	const char *name = pc_text_trim(copy);
	if (!*name)
		return 0;
	int r = check_name(name, listing);
	if (r < 0)
		return r;

	struct listed_event *event = &listing->events[listing->count++];
	memcpy(event->spelling, name, strlen(name) + 1);
	memcpy(event->name, name, strlen(name) + 1);
	event->is_app = is_app(name);
	event->joins_previous = joins_previous;

	struct modifiers modifiers = { 0 };
	r = event->is_app ? 0 : modifiers_cut(event->name, &modifiers);
	event->modes = modifiers.modes;
	event->wishes = modifiers.wishes;
	/* A name that had only name= between its slashes now goes to libpfm4 too. */
	return r == 0 && !event->is_app && !strchr(event->name, '/') ? check_repeats(event->name)
	                                                             : r;
}

static int parse_group_modifier(const char **text, struct listed_events *listing, size_t first)
{
	struct modifiers modifiers;
	char letters[24];
	size_t length = strcspn(*text, ",{}");

	snprintf(letters, sizeof(letters), "%.*s", (int)length, *text);
	*text += length;

	if (!modifiers_parse(pc_text_trim(letters), &modifiers))
		return pc_fail(-EINVAL, "unknown modifier ':%s' after a group; use :u, :k or :uk",
		               pc_quote(letters).text);

	for (size_t i = first; i < listing->count; i++) {
		struct listed_event *event = &listing->events[i];

		event->wishes |= modifiers.wishes;
		if (!event->modes) {
			const char *modifier = modifier_of_modes[modifiers.modes];

			event->modes = modifiers.modes;
			memcpy(strchr(event->spelling, '\0'), modifier, strlen(modifier) + 1);
		}
	}
	return 0;
}

static int parse_group(const char **text, struct listed_events *listing)
{
	const char *start = *text;
	size_t first = listing->count;

	do {
		++*text;
		int r = parse_event(text, listing->count > first, listing);
		if (r < 0)
			return r;
	} while (**text == ',');

	if (**text != '}')
		return pc_fail(-EINVAL, "unclosed brace in '%s'; write a group as {a,b}%s",
		               pc_quote(start).text, **text ? ", with no group inside it" : "");
	if (listing->count == first)
		return pc_fail(-EINVAL, "the group {} is empty; write a group as {a,b}");

	for (size_t i = first; i < listing->count; i++)
		if (listing->events[i].is_app)
			return pc_fail(-EINVAL,
			               "%s is the program's own counter; put it outside the braces",
			               pc_quote(listing->events[i].name).text);

	*text = skip_space(*text + 1);
	if (**text != ':')
		return 0;
	++*text;
	return parse_group_modifier(text, listing, first);
}

int listed_events_parse(const char *text, struct listed_events *listing)
{
	const char *whole = text;

	listing->count = 0;
	if (strlen(text) > PC_EVENT_LIST_MAX)
		return pc_fail(-EINVAL,
		               "the event list is too long: %zu characters, and the limit is %d",
		               strlen(text), PC_EVENT_LIST_MAX);

	do {
		text = skip_space(text);
		int r = *text == '{' ? parse_group(&text, listing)
		                     : parse_event(&text, false, listing);
		if (r < 0)
			return r;
		if (*text && *text != ',')
			return pc_fail(-EINVAL,
			               "unexpected '%s' in the event list; write it like a,{b,c}",
			               pc_quote(text).text);
	} while (*text++);

	if (!listing->count && *skip_space(whole))
		return pc_fail(-EINVAL, "'%s' names no event; 'pcctl events' lists them",
		               pc_quote(whole).text);
	return 0;
}

bool looks_like_event(const char *word)
{
	const char *joint = strpbrk(word, "-_:./=");
	struct event_code code;

	return generic_resolve(word, &code) > 0 ||
	       (joint && joint > word && isalnum((unsigned char)joint[1]));
}
