/*
 * The option --regions, which loads adapters into a command that was not changed for them. A list
 * has runtimes, "all" or "none", in any case, between commas or spaces.
 */
#pragma once

/* Fails if the list names a runtime that has no adapter, or one whose adapter cannot be used. */
int auto_regions_check(const char *list);

/* Sets the environment, in the child that is about to exec the command. */
int auto_regions_enable(const char *list);

/* For a command that ended with no regions: why that may be. NULL if the list asked for none. */
const char *auto_regions_explain_absence(const char *list);
