/* The steps of work.c, marks.c and mishaps.c. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

/* Each takes the arguments that follow it, and returns those that are left to do. */
struct step {
	const char *name;
	char **(*run)(char **rest);
};

/* Ends with an empty one. */
const struct step *more_steps(void);

/* These are looked up last, since a region counts the instructions of its steps' lookup. */
const struct step *rare_steps(void);

/* Does the steps in a list of arguments. It has the type of a thread's function. */
void *run(void *steps);

static inline uint64_t number(const char *text)
{
	return strtoull(text, NULL, 10);
}
