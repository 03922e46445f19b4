/* The program's own files, pipes and sockets, at the numbers where the library had its own. */
#pragma once

#include <pcclient.h>

/*
 * Closes or replaces descriptors behind the library's back, and opens new files of its own. The
 * set may be NULL. It is read just before and after each dup2(), to leave the library little time.
 */
void own_files_take_over(struct pc_set *set);

/* Aborts unless each is still open, and just as it was made. */
void own_files_check(void);
