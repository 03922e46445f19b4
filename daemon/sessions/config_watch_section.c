#include "daemon/sessions/config_watch_section.h"

#include <string.h>

#include "daemon/counting/cgroup_pattern.h"
#include "proto/cpuset.h"
#include "proto/error.h"
#include "proto/text.h"

static const char keyword[] = "watch";

bool config_is_watch(const char *section)
{
	return strncasecmp(section, keyword, strlen(keyword)) == 0 &&
	       strchr(" \t", section[strlen(keyword)]);
}

int config_add_watch(struct config *draft, const char *section, unsigned line)
{
	struct watch_config watch = { .line = line };
	const char *name = section + strlen(keyword);

	name += strspn(name, " \t\"");
	size_t length = strcspn(name, "\"");
	if (!length || length > PC_SESSION_NAME_MAX || !pc_text_is_printable(name))
		return pc_fail(
			-EINVAL,
			"a watch needs a printable name of at most %d bytes, as in [watch jobs]",
			PC_SESSION_NAME_MAX);
	memcpy(watch.name, name, length);

	for (size_t i = 0; i < draft->n_watches; i++)
		if (strcasecmp(draft->watches[i].name, watch.name) == 0)
			return pc_fail(-EINVAL,
			               "line %u already has a watch named '%s'; rename one",
			               draft->watches[i].line, watch.name);
	if (draft->n_watches == WATCHES_MAX)
		return pc_fail(-EINVAL,
		               "there may be %d watches; give one several patterns instead",
		               WATCHES_MAX);
	draft->watches[draft->n_watches++] = watch;
	return 0;
}

static int set_cpus(struct watch_config *watch, const char *value)
{
	struct pc_cpuset cpus;

	if (*watch->cpus)
		return pc_fail(-EINVAL, "'cpus' is set a second time; keep one");
	if (strcasecmp(value, "all") == 0)
		memcpy(watch->cpus, "all", sizeof("all"));
	else if (pc_cpuset_parse(value, &cpus) == 0)
		pc_cpuset_format(&cpus, watch->cpus, sizeof(watch->cpus));
	else
		return pc_fail(-EINVAL, "'cpus' takes 'all' or a list like 0-3,8, not '%s'",
		               pc_quote(value).text);
	return 0;
}

/* Without white space, so that a reload can tell that a list is the same. */
static int add_events(struct watch_config *watch, const char *value)
{
	size_t used = strlen(watch->events);

	if (used + 1 + strlen(value) >= sizeof(watch->events))
		return pc_fail(-EINVAL, "the events are longer than %zu characters in all",
		               sizeof(watch->events) - 2);
	if (used && watch->events[used - 1] != ',')
		watch->events[used++] = ',';
	for (; *value; value++)
		if (!strchr(" \t", *value) || (used && !strchr(",{", watch->events[used - 1]) &&
		                               !strchr(",}", value[strspn(value, " \t")])))
			watch->events[used++] = *value;
	return 0;
}

int config_set_in_watch(struct config *draft, const char *key, const char *value)
{
	struct watch_config *watch = &draft->watches[draft->n_watches - 1];

	if (strcasecmp(key, "cgroups") == 0)
		return cgroup_patterns_append(watch->cgroups, sizeof(watch->cgroups), value);
	if (strcasecmp(key, "cpus") == 0)
		return *value ? set_cpus(watch, value) : 0;
	if (strcasecmp(key, "events") == 0)
		return *value ? add_events(watch, value) : 0;
	return pc_fail(-EINVAL, "unknown key '%s'; a watch takes cgroups, cpus, events",
	               pc_quote(key).text);
}

int config_blame_watch(const struct watch_config *watch, const char *path, int error)
{
	return pc_fail(error, "%s, line %u: [watch %s]: %s", pc_quote(path).text, watch->line,
	               watch->name, pc_error_message());
}

int config_check_watches(const struct config *draft, const char *path)
{
	for (const struct watch_config *watch = draft->watches;
	     watch < draft->watches + draft->n_watches; watch++)
		if (!*watch->cgroups == !*watch->cpus)
			return config_blame_watch(
				watch, path,
				pc_fail(-EINVAL,
			                "give it either 'cgroups = PATTERN' or 'cpus = all'%s",
			                *watch->cpus ? ", not both" : ""));
	return 0;
}
