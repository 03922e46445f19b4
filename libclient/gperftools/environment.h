/* What gperftools' environment variables ask for. Whatever cannot be done is said on stderr. */
#pragma once

#include "proto/base.h"

/* One line on stderr: gperftools' calls have no other way to say why. */
void complain(const char *format, ...) PC_PRINTF(1);

/* Gives 0 for the default. Returns false if no profile should start. */
bool environment_read_rate(uint64_t *ret);

/* The file for this process's whole run, for the caller to free. NULL if there is to be none. */
char *environment_claim_path(void);

/* For the program that this process may become, which gets the id from the second. 0 for none. */
void environment_note_profile(uint64_t id);
uint64_t environment_profile_before_exec(void);
