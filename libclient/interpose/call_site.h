/*
 * The name of the region for each place that calls a runtime. It is worked out once, before the
 * region first begins, and from then on found in a hash table that is only ever added to.
 */
#pragma once

#include "libclient/interpose/late_load.h"
#include "libclient/interpose/loaded_object.h"

struct pc_site {
	struct pc_site *older; /* in its bucket */
	uintptr_t address;
	unsigned slot; /* of what is called, since one place may call several functions */
	struct pc_object *object;
	const char *name; /* a handle for the text */
	char text[];
};

enum {
	PC_SITE_BUCKET_BITS = 12,
};

extern __attribute__((visibility("hidden"))) struct pc_site *_Atomic pc_sites[];

PC_HOT struct pc_site *_Atomic *pc_site_bucket(uintptr_t address)
{
	return &pc_sites[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PC_SITE_BUCKET_BITS)];
}

/* NULL until it has been added. */
PC_HOT const struct pc_site *pc_site_find(uintptr_t address, unsigned slot)
{
	const struct pc_site *site = *pc_site_bucket(address);

	while (site &&
	       (site->address != address || site->slot != slot || site->object->is_unloaded))
		site = site->older;
	return site;
}

/*
 * Both load libpcclient too, and give NULL without memory. The first names the site
 * "WHAT in FUNCTION (FILE:LINE)" after a place, or with NULL for what, only "FUNCTION (FILE:LINE)".
 */
const struct pc_site *pc_site_add(uintptr_t address, unsigned slot, const char *what,
                                  struct pc_place place);
const struct pc_site *pc_site_add_named(uintptr_t address, unsigned slot, const char *name);
