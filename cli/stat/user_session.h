/* A session on all of one user's processes, as -u asks for. */
#pragma once

#include "cli/users.h"
#include "libclient/sessions/session.h"

/* Points the start's options at the processes that it has found. */
int user_session_start(const char *user, struct pc_start *start, struct user_processes *processes,
                       struct pc_session **ret);
