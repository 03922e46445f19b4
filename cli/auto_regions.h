/* The option --regions, which loads adapters into a command that was not changed for them. */
#pragma once

/* Fails if the list names a runtime that has no adapter. */
int auto_regions_check(const char *list);

/* Sets the environment, in the child that is about to exec the command. */
int auto_regions_enable(const char *list);
