/*
 * Sessions that have ended never keep their user from new work. At a limit the oldest are dropped,
 * and last of all those region tables that a running "pcctl stat" has yet to read.
 */
#pragma once

#include "daemon/sessions/quota.h"

/*
 * Call after a charge has failed. Drops as many as make up for its shortage, or none if all of them
 * would not. Returns how many it has dropped.
 */
size_t evict_for_shortage(struct account *account);
