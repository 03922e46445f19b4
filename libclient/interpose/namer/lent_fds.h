/*
 * libdwfl keeps each file's descriptor until its session ends, though it has mapped the file. The
 * namer's sessions never end, and the program must not be left with their descriptors.
 */
#pragma once

/* Notes a descriptor that libdwfl has been given. Accepts -1. */
void pc_lent_fds_add(int fd);

/* Closes those that libdwfl has not closed itself. */
void pc_lent_fds_close(void);
