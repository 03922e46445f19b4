/* Every event name that this machine knows. Only a trial open shows which ones exist. */
#pragma once

#include "daemon/events/event_code.h"
#include "daemon/events/preset_sum.h"

struct catalog_entry {
	char *name;
	char *description;
	const char *kind;
};

/* NULL past the last entry. The catalog is built on first use. */
const struct catalog_entry *catalog_at(size_t index);

/* Resolves a name without modifiers. An unknown one gives -ENOENT and a suggestion. */
int catalog_resolve(const char *name, struct event_code *ret);

/*
 * Fails only for a name that is wrong on every machine: one that is malformed, or is a slip for a
 * portable name. Any other that is unknown here may be another node's.
 */
int catalog_check_spelling(const char *name);

/*
 * Resolves each term of the sum that a name expands to. A sum has one unit and one scale, so
 * terms that differ in either give -EOPNOTSUPP, as a preset that this machine lacks does.
 */
int catalog_resolve_sum(const char *name, const struct preset_sum *sum,
                        struct event_code ret[PRESET_TERMS_MAX]);

/* That last check alone, of terms that are resolved already. */
int catalog_check_units(const char *name, const struct preset_sum *sum,
                        const struct event_code *codes);

/* Both end the life of every entry. The first does so only if the PMUs have changed. */
void catalog_refresh(void);
void catalog_forget(void);

/* It changes whenever the entries end. */
uint64_t catalog_generation(void);
