/* Portable names for events, and for sums of them. presets.conf has the built-in ones. */
#pragma once

#include "daemon/events/event_code.h"
#include "daemon/events/preset_sum.h"

#define PRESETS_DEFAULT_PATH "/etc/pcd/presets.conf"

/* The site's file, given what pcd.conf says, which may be empty. */
const char *presets_site_path(const char *configured);

/* The built-in presets, and then those of the site's file unless that is NULL. */
int presets_load(const char *site_path);
void presets_unload(void);

/*
 * Any name as a sum of names that are no presets. A preset that this CPU lacks is -EOPNOTSUPP.
 * Where kinds of core count it differently, the terms name their PMU, and a kind that cannot count
 * it has no term.
 */
int preset_expand(const char *name, struct preset_sum *ret);

/* Visits each name once, with its formula on this CPU as the description. */
void presets_visit(event_visitor *visit);
