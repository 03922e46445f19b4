#include "daemon/events/tracepoint.h"

#include <glob.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <string.h>

#include "proto/text.h"

static struct tracepoint {
	char *name;
	uint64_t id;
} * tracepoints;
static size_t n_tracepoints;

/* The folder's name for it is "subsystem/name/id". */
static void add(const char *path, const char *in_folder)
{
	struct tracepoint *next = &tracepoints[n_tracepoints];
	char id[24];

	if (pc_read_line(id, sizeof(id), "%s", path) < 0 ||
	    !pc_text_to_number(id, UINT32_MAX, &next->id) ||
	    !(next->name = strndup(in_folder, strlen(in_folder) - strlen("/id"))))
		return;
	*strchrnul(next->name, '/') = ':';
	n_tracepoints++;
}

void tracepoints_load(const char *folder)
{
	char pattern[PATH_MAX];
	glob_t paths;

	snprintf(pattern, sizeof(pattern), "%s/*/*/id", folder);
	if (glob(pattern, 0, NULL, &paths) != 0)
		return;
	tracepoints = calloc(paths.gl_pathc, sizeof(*tracepoints));
	for (size_t i = 0; tracepoints && i < paths.gl_pathc; i++)
		add(paths.gl_pathv[i], paths.gl_pathv[i] + strlen(folder) + 1);
	globfree(&paths);
}

void tracepoints_unload(void)
{
	while (n_tracepoints)
		free(tracepoints[--n_tracepoints].name);
	free(PC_MOVE(tracepoints));
}

bool tracepoints_known(void)
{
	return n_tracepoints;
}

int tracepoint_resolve(const char *name, struct event_code *ret)
{
	for (size_t i = 0; i < n_tracepoints; i++) {
		if (strcasecmp(name, tracepoints[i].name) == 0) {
			*ret = (struct event_code){ .type = PERF_TYPE_TRACEPOINT,
				                    .config = { tracepoints[i].id } };
			return 1;
		}
	}
	return 0;
}

void tracepoints_visit(event_visitor *visit)
{
	for (size_t i = 0; i < n_tracepoints; i++)
		visit(tracepoints[i].name, "tracepoint", "");
}
