#include "cli/export/watch_names.h"

#include <string.h>

#include "proto/error.h"
#include "proto/text.h"

static int fail_unknown(const char *name)
{
	return pc_fail(-ESRCH, "there is no watch '%s'; 'pcctl watches' lists them",
	               pc_quote(name).text);
}

bool watch_names_allow(const struct watch_names *watches, const char *name)
{
	for (size_t i = 0; i < watches->count; i++)
		if (strcasecmp(watches->names[i], name) == 0)
			return true;
	return !watches->count;
}

int watch_names_add(struct watch_names *watches, const char *list)
{
	PC_AUTO(free) char *copy = strdup(list);

	for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
		const char *name = pc_text_trim(item);

		if (!*name || (watches->count && watch_names_allow(watches, name)))
			continue;
		if (strlen(name) > PC_SESSION_NAME_MAX)
			return fail_unknown(name);
		if (watches->count == PC_LENGTH(watches->names))
			return pc_fail(-EINVAL, "name at most %zu watches", watches->count);
		memcpy(watches->names[watches->count++], name, strlen(name) + 1);
	}
	return copy ? 0 : pc_fail_no_memory();
}

int watch_names_check(const struct watch_names *watches, struct pc_watches existing)
{
	for (size_t i = 0; i < watches->count; i++) {
		bool exists = false;

		PC_FOR_EACH (watch, existing)
			exists |= strcasecmp(watch->name, watches->names[i]) == 0;
		if (!exists)
			return fail_unknown(watches->names[i]);
	}
	return 0;
}
