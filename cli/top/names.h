/*
 * Short names for rows, that still tell them apart.
 *
 * An id is cut to its head, which is what docker, podman and crictl show and accept. If a name is
 * still too wide, elision.h cuts it, and spares the places at which it differs from another row's.
 */
#pragma once

#include "cli/top/model.h"

/* As in pod:UID/ID and docker:ID, or else the path. The caller frees it. NULL without memory. */
char *names_title_of_cgroup(const char *path, bool in_delegated);

/* Sets what each row shows, from its title or else its name. False without memory. */
bool names_shorten(struct row *rows, size_t width);
