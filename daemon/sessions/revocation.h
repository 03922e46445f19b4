/*
 * A session lasts no longer than the rights that it needs. Those can go with a reload, with the end
 * of a batch job, or when a cgroup gets another owner. The session is then closed, and what it has
 * counted stays readable.
 */
#pragma once

#include "daemon/sessions/session.h"

/* For a plain user's session on a cgroup. Call it before the last check of the user's right. */
int revocation_follow(struct session *session);

/* After a reload or a restart. */
void revocation_review_all(void);
