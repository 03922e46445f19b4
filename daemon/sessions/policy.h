/* What the configuration grants to whom. The opener enforces it. */
#pragma once

#include "daemon/opener/request.h"

/* The GRANT_* bits of a client with these groups, its primary one included. */
uint32_t policy_grants(uid_t uid, const gid_t *groups, size_t n_groups);
