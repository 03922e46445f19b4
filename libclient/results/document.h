/*
 * The result document of docs/results.md, as JSON values. Tables and CSV are drawn from it too,
 * so that all formats agree. Each function returns a new reference, or NULL without memory.
 */
#pragma once

#include <jansson.h>

#include "libclient/results/fields.h"
#include "libclient/sessions/reading.h"

enum {
	PC_DOCUMENT_VERSION = 1,
	/* ASCII only, so that no text of a user's can act on a terminal. */
	PC_JSON_FLAGS = JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12),
};

const char *pc_status_name(enum pc_status status);

json_t *pc_json_amount(int64_t count, double scale);
json_t *pc_json_value(const struct pc_value *value);
json_t *pc_json_target(const Pcd__Target *target);

json_t *pc_document_new(const Pcd__Reading *reading);
