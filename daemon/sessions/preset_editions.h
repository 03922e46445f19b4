/*
 * A program's regions add up under the events' names, but each new thread, and each new child of
 * "pcctl stat", asks for those names again. So a reload must not change what they mean to it.
 */
#pragma once

#include "daemon/opener/request.h"

/* The time whose presets the client gets, for preset_files_as_of(). */
uint64_t preset_editions_time_for(const struct client *client);

/* After a reload: frees the editions that no program can ask for. */
void preset_editions_prune(void);
