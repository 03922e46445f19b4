#include "libclient/papi/events.h"

#include <ctype.h>
#include <search.h>
#include <string.h>

#include "libclient/papi/lock.h"
#include "proto/error.h"
#include "proto/text.h"

#define PRESET(symbol, bits, text) \
	{ .code = (symbol),        \
	  .name = #symbol,         \
	  .spelling = #symbol,     \
	  .description = (text),   \
	  .classes = (bits),       \
	  .is_listed = true },

static struct event presets[] = {
#include "preset_table.h"
};

static struct event **natives;
static size_t n_natives;
static void *by_name; /* a tree of the presets and natives */

const char *event_failure(void)
{
	return pc_error_message();
}

struct event *event_by_code(int code)
{
	PAPI_LOCKED;
	size_t index = (unsigned)code & (PAPI_NATIVE_MASK - 1);

	if (IS_PRESET(code))
		return index < PC_LENGTH(presets) ? &presets[index] : NULL;
	return IS_NATIVE(code) && index < n_natives ? natives[index] : NULL;
}

static char *after(char *text, const char *prefix)
{
	return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

/* Takes ":u", ":k=0" and the like out of the name, since pcd would ignore libpfm4's. */
static int take_domain(char *name)
{
	int chosen = 0, refused = 0;

	for (char *part = strchr(name, ':'); part; part = strchr(part, ':')) {
		size_t length = 1 + strcspn(part + 1, ":");
		int bit = tolower(part[1]) == 'u' ? PAPI_DOM_USER : PAPI_DOM_KERNEL;

		if (!strchr("uUkK", part[1]) || (length != 2 && (length != 4 || part[2] != '='))) {
			part += length;
			continue;
		}
		*(length == 4 && part[3] == '0' ? &refused : &chosen) |= bit;
		memmove(part, part + length, strlen(part + length) + 1);
	}
	return chosen || !refused ? chosen : (PAPI_DOM_USER | PAPI_DOM_KERNEL) & ~refused;
}

size_t event_name_length(const char *list)
{
	bool is_in_terms = false;
	size_t length = 0;

	for (; list[length] && (list[length] != ',' || is_in_terms); length++)
		if (list[length] == '/')
			is_in_terms = !is_in_terms && strchr(list + length + 1, '/');
	return length;
}

static int translate(struct event *event)
{
	char copy[PC_EVENT_NAME_MAX + 1], *name = copy;

	snprintf(copy, sizeof(copy), "%s", event->name);
	name = after(name, "perf_event:::");
	if (after(name, "perf::PERF_COUNT_") == name)
		name = after(name, "perf::");
	event->domain = take_domain(name);

	/* Either would be taken for a list, or for the default one. */
	if (name[event_name_length(name)] || strpbrk(name, "{}") || !*pc_text_trim(name) ||
	    after(name, PC_APP_PREFIX) != name)
		return pc_fail(PAPI_ENOEVNT, "'%s' is not the name of an event",
		               pc_quote(event->name).text);
	event->spelling = strdup(name);
	return event->spelling ? PAPI_OK : pc_fail(PAPI_ENOMEM, "out of memory");
}

static const char *modifier_of(int domain)
{
	static const char *const modifiers[] = { ":u", ":u", ":k", ":uk" };

	return modifiers[domain & (PAPI_DOM_USER | PAPI_DOM_KERNEL)];
}

int event_check(struct event *event)
{
	PAPI_LOCKED;

	if (event->sde)
		return event->sde->is_registered ? PAPI_OK
		                                 : pc_fail(PAPI_ENOEVNT, "%s is not registered",
		                                           pc_quote(event->name).text);
	if (!event->is_checked) {
		int r = pc_papi_check(event->spelling, &event->needs);

		if (r == 0 && event->domain)
			r = pc_papi_check(
				phrase("%s%s", event->spelling, modifier_of(event->domain)).text,
				&event->needs);
		event->error = r == -EINVAL ? PAPI_ENOEVNT : papi_code_of(r);
		free(event->reason);
		event->reason = strdup(r == -ENOENT && event->classes ? "pcd has no such preset"
		                                                      : pc_last_error());
		/* The daemon may come later. */
		event->is_checked = event->error != PAPI_ESYS;
	}
	return event->error ? pc_fail(event->error, "%s", event->reason ? event->reason : "")
	                    : PAPI_OK;
}

static void event_free(struct event *event)
{
	free((char *)event->name);
	free(event->spelling);
	free(event->reason);
	free(event);
}

PC_DEFINE_AUTO(struct event *, event_free)

static bool is_sde(const char *name)
{
	return strncmp(name, SDE_PREFIX, strlen(SDE_PREFIX)) == 0;
}

/* Letter case matters only in the names of software-defined events. */
static int compare_names(const void *first, const void *second)
{
	const char *a = ((const struct event *)first)->name;
	const char *b = ((const struct event *)second)->name;
	int order = strcasecmp(a, b);

	return order || !(is_sde(a) || is_sde(b)) ? order : strcmp(a, b);
}

static struct event *find(const char *name)
{
	static size_t n_added;

	while (n_added < PC_LENGTH(presets) && tsearch(&presets[n_added], &by_name, compare_names))
		n_added++;

	struct event **found = tfind(&(struct event){ .name = name }, &by_name, compare_names);
	return found ? *found : NULL;
}

static int add_native(const char *name, bool is_trusted, struct event **ret)
{
	PC_AUTO(event_free) struct event *event = calloc(1, sizeof(*event));
	struct event **grown = reallocarray(natives, n_natives + 1, sizeof(*natives));
	int r = PAPI_OK;

	if (grown)
		natives = grown;
	if (!event || !grown || !(event->name = strdup(name)))
		return pc_fail(PAPI_ENOMEM, "out of memory");

	if (!is_sde(name))
		r = translate(event);
	else if (!(event->sde = sde_find(name)))
		r = pc_fail(PAPI_ENOEVNT, "no library has registered '%s' yet",
		            pc_quote(name).text);
	if (r == PAPI_OK && !is_trusted)
		r = event_check(event);
	if (r != PAPI_OK)
		return r;
	if (!tsearch(event, &by_name, compare_names))
		return pc_fail(PAPI_ENOMEM, "out of memory");

	event->code = PAPI_NATIVE_MASK | (int)n_natives;
	*ret = natives[n_natives++] = PC_MOVE(event);
	return PAPI_OK;
}

int event_by_name(const char *name, struct event **ret)
{
	PAPI_LOCKED;
	char copy[PC_EVENT_NAME_MAX + 1];

	if (!name)
		return pc_fail(PAPI_EINVAL, "an event's name is NULL");
	if (strnlen(name, sizeof(copy)) == sizeof(copy))
		return pc_fail(PAPI_ENOEVNT, "an event's name may be %d characters long",
		               PC_EVENT_NAME_MAX);
	memcpy(copy, name, strlen(name) + 1);
	name = pc_text_trim(copy);
	return (*ret = find(name)) ? PAPI_OK : add_native(name, false, ret);
}

static void list_one(const char *name, const char *description)
{
	struct event *event = find(name);

	if ((event || add_native(name, true, &event) == PAPI_OK) && event && !event->is_listed) {
		event->is_listed = true;
		event->description = description ? strdup(description) : NULL;
	}
}

static int list_kind(const char *kind)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	bool is_generic = strcmp(kind, "native") != 0;
	struct pc_event_infos events;

	/* Loads, prefetches and stores. "cache" is also a family of metrics, which take time to
	 * try. */
	int r = pc_papi_list_events(strcmp(kind, "cache") == 0 ? "*-[lps]*s" : kind, &arena,
	                            &events);
	if (r < 0)
		return pc_fail(papi_code_of(r), "%s", pc_last_error());

	PC_FOR_EACH (event, events) {
		if (!event->is_available || strcmp(event->kind, kind) != 0)
			continue;

		struct phrase name = phrase("%s%s", is_generic ? "perf::" : "", event->name);
		for (char *letter = name.text + strlen("perf::"); is_generic && *letter; letter++)
			*letter = (char)toupper((unsigned char)*letter);
		list_one(name.text, event->description);
	}
	return PAPI_OK;
}

int events_list(enum component component)
{
	static const char *const kinds[] = { "software", "hardware", "cache", "native" };
	static size_t n_listed;
	PAPI_LOCKED;
	int r = PAPI_OK;

	for (const struct sde *sde = sde_first(); component == COMPONENT_SDE && sde;
	     sde = sde->next)
		list_one(sde->name, NULL);
	while (component == COMPONENT_CPU && n_listed < PC_LENGTH(kinds) &&
	       (r = list_kind(kinds[n_listed])) == PAPI_OK)
		n_listed++;
	return r;
}

int events_count_presets(void)
{
	PAPI_LOCKED;
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_event_infos events;
	int count = 0;

	if (pc_papi_list_events("PAPI_*", &arena, &events) < 0)
		return 0;
	PC_FOR_EACH (event, events) {
		const struct event *known = event->is_available ? find(event->name) : NULL;

		count += known && IS_PRESET(known->code);
	}
	return count;
}

/* Software events count both modes: in user mode alone, context switches would read 0. */
void event_spell(const struct event *event, int domain, FILE *list)
{
	bool has_domain = event->domain || event->needs.counters;

	fprintf(list, "%s%s", event->spelling,
	        has_domain ? modifier_of(event->domain ? event->domain : domain) : "");
}
