/*
 * The option --regions, which loads adapters into a command that was not changed for them. A list
 * has runtimes, "all" or "none", in any case, between commas or spaces.
 */
#pragma once

/* Fails if the list names a runtime that has no adapter, or one whose adapter cannot be used. */
int auto_regions_check(const char *list);

/* Sets the environment, in the child that is about to exec the command. */
int auto_regions_enable(const char *list);

/*
 * The same for a user who gave no list: OpenMP's adapter, if it is installed. It counts nothing in
 * a process that has the PAPI library, whose output it would change.
 */
int auto_regions_enable_default(void);

/* For a command that ended with no regions: why that may be. NULL if the list asked for none. */
const char *auto_regions_explain_absence(const char *list);
