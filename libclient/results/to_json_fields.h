/* Single values of a document, for the files that write its parts. */
#pragma once

#include "libclient/results/json_writer.h"
#include "libclient/results/result.h"

static inline void put_integer(struct pc_json_writer *json, const char *key, int64_t number)
{
	pc_json_amount(json, key, pc_whole(number));
}

static inline void put_text_if_any(struct pc_json_writer *json, const char *key, const char *text)
{
	if (*text)
		pc_json_text(json, key, text);
}

static inline void put_amount_if_any(struct pc_json_writer *json, const char *key,
                                     struct pc_amount amount)
{
	if (amount.kind)
		pc_json_amount(json, key, amount);
}

static inline void put_integer_unless(struct pc_json_writer *json, const char *key, int64_t number,
                                      int64_t absent)
{
	if (number != absent)
		put_integer(json, key, number);
}

static inline void put_texts(struct pc_json_writer *json, const char *key, struct pc_texts texts)
{
	pc_json_open(json, key, '[');
	PC_FOR_EACH (text, texts)
		pc_json_text(json, NULL, *text);
	pc_json_close(json, ']');
}

/* The keys "timeline" and "analysis", where the result has them. */
void pc_analysis_to_json(struct pc_json_writer *json, const struct pc_result *result);
