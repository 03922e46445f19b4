/*
 * systemd's descriptor store. What is in it stays open, and so goes on counting, while the daemon
 * is away. Descriptors go in as named bundles, and come out when the last holder lets go.
 *
 * systemd drops what is over its cap without a word, so the count is kept here. It also takes its
 * time, so nothing here waits for it.
 */
#pragma once

#include "proto/passing.h"

/* The first letter of a bundle's name. The rest is a number in hexadecimal. */
enum bundle_kind {
	BUNDLE_JOURNAL = 'j', /* its generation */
	BUNDLE_TABLE = 't',   /* its session's id */
	BUNDLE_EVENTS = 'e',  /* the id of the first */
};

enum {
	STORE_FOR_JOURNALS = 4, /* places that nothing else may take */
};

struct bundle;

/* Takes what systemd passed, before anything else is opened. Returns the listener, or -1. */
int store_inherit(void);

/* An inherited descriptor, which becomes the caller's, or -1. An event's number is its own id. */
int store_claim(enum bundle_kind kind, uint64_t number);
bool store_offers_event(uint64_t id);
int store_claim_journal(uint64_t *ret_generation);

/* Closes what was not claimed, and takes out of the store what nobody holds. */
void store_sweep(void);

/* on_room is called when a bundle that got -EAGAIN is worth another try. */
int store_open(void (*on_room)(void));

/* Leaves everything in the store. */
void store_close(void);

/* 0 without systemd, or if the unit has no store. */
size_t store_capacity(void);
size_t store_used(void);

/* Stores the descriptors, which stay the caller's, unless a bundle of that name is there already.
 */
int store_hold(enum bundle_kind kind, uint64_t number, const struct pc_fds *fds,
               struct bundle **ret);
void store_release(struct bundle *bundle);

/* 0 if it is no perf event. */
uint64_t event_id_of(int fd);
