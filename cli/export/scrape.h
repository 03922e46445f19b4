/* The daemon's watches and health, as Prometheus samples. */
#pragma once

#include "cli/export/families.h"

/* Each scrape has a connection of its own, so a restart of the daemon does not matter. */
int scrape(struct families *families);
