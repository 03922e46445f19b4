/* Writing the result document of docs/results.md. */
#pragma once

#include "libclient/results/json_writer.h"
#include "libclient/results/result.h"

void pc_result_to_json(struct pc_json_writer *json, const struct pc_result *result);
void pc_target_to_json(struct pc_json_writer *json, const char *key,
                       const struct pc_target_info *target);
