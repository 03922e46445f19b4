/* The comments of a profile's file: how and where it was taken, and what is missing from it. */
#pragma once

#include "libclient/profile/profile_data.h"
#include "proto/text.h"

typedef void pc_comment_taker(void *taker, struct phrase comment);

void pc_profile_comments(const struct pc_profile_data *data, pc_comment_taker *take, void *taker);
