/* Numbers and targets as people like to read them, the same in every locale. */
#pragma once

#include "libclient/results/result.h"
#include "proto/text.h"

struct phrase human_integer(uint64_t number); /* 1,234,567 */
struct phrase human_duration(double ns);      /* 1.503 s */
struct phrase human_size(uint64_t bytes);     /* 32 KiB */
struct phrase human_date(int64_t ms);         /* 2026-03-01 14:05:09, or nothing for 0 */
struct phrase human_target(const struct pc_target_info *target);

/* The name, or else the number. Names are kept, since a directory can be slow. */
struct phrase human_user(uid_t uid);

/* An event's amount in its unit, or "-" for none. */
struct phrase human_amount(struct pc_amount amount, const char *unit);

/* The same for a metric, which may be of any size. */
struct phrase human_metric(struct pc_amount amount, const char *unit);

/* One figure of a job's usage, or "-". */
struct phrase human_usage(const struct pc_count *figure);

/* These escape whatever a terminal would act on. The caller frees the copy, which may be NULL. */
char *safe_copy(const char *text);
void put_safe(const char *text, FILE *stream);

/* As put_safe(), and ends the line. An empty text gives no line. */
void put_line(const char *text, FILE *stream);
