/* Application counters, as regions and sets read them. */
#pragma once

#include <pcclient.h>

#include "proto/base.h"

#define PC_REASON_UNPUBLISHED "the program has published no counter of this name"

/* One thread's share of what has been added to each counter. */
struct pc_increments;

/* The counter behind an event, published yet or not; NULL if the event is no such one. */
int pc_app_find(const char *event, struct pc_counter **ret);

/* This thread's, with a reference for the caller. NULL without memory. */
struct pc_increments *pc_increments_hold(void);
void pc_increments_release(struct pc_increments *increments);

/* With NULL increments, those of all threads count. */
int64_t pc_app_read(struct pc_counter *counter, const struct pc_increments *increments);

bool pc_app_was_published(const struct pc_counter *counter);

/* For a thread that may have been taken out of pc_app_read(), by a jump or by its cancellation. */
void pc_app_forget_read(void);
