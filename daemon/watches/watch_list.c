#include "daemon/watches/watch_list.h"

#include <string.h>

#include "daemon/sessions/config_watch_section.h"
#include "daemon/watches/watch_check.h"

static struct watch *watches[WATCHES_MAX + 1];

static struct watch *find_unchanged(const struct watch_config *wanted)
{
	for (struct watch **watch = watches; *watch; watch++) {
		const struct watch_config *had = &(*watch)->config;

		if (strcmp(had->name, wanted->name) == 0 && strcmp(had->cpus, wanted->cpus) == 0 &&
		    strcmp(had->cgroups, wanted->cgroups) == 0 &&
		    strcasecmp(had->events, wanted->events) == 0)
			return *watch;
	}
	return NULL;
}

/* One that lacked events is replaced if it can now have more, as with a larger budget. */
static int keep_or_replace(const struct watch_config *wanted, struct watch **ret)
{
	struct watch *had = *ret = find_unchanged(wanted);

	if (had && !*had->evlist->missing)
		return 0;
	int r = watch_new(wanted, ret);
	if (r == 0 && had && (*ret)->evlist->count <= had->evlist->count) {
		watch_free(*ret);
		*ret = had;
	}
	return r;
}

static bool is_among(struct watch *const *list, const struct watch *watch)
{
	while (*list && *list != watch)
		list++;
	return *list;
}

static void free_all_but(struct watch **list, struct watch *const *kept)
{
	for (; *list; list++)
		if (!is_among(kept, *list))
			watch_free(*list);
}

int watch_list_adopt(const struct config *draft)
{
	struct watch *next[WATCHES_MAX + 1] = { 0 };

	int r = watches_check(draft);
	if (r < 0)
		return r;
	for (size_t i = 0; i < draft->n_watches; i++) {
		if ((r = keep_or_replace(&draft->watches[i], &next[i])) < 0) {
			free_all_but(next, watches);
			return config_blame_watch(&draft->watches[i], draft->watches[i].line, r);
		}
	}

	free_all_but(watches, next);
	memcpy(watches, next, sizeof(next));
	memmove(&config, draft, sizeof(config));
	for (size_t i = 0; watches[i]; i++)
		watch_start(watches[i]);
	watches_review_all();
	return 0;
}

void watch_list_clear(void)
{
	for (struct watch **watch = watches; *watch; watch++)
		watch_free(PC_MOVE(*watch));
}

struct watch *watch_list_at(size_t index)
{
	return index < WATCHES_MAX ? watches[index] : NULL;
}
