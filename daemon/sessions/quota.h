/*
 * Each uid has an account, and whatever is held for that uid has a charge against it. A charge is
 * raised before the thing is opened, and released by its destructor. Root has no limits.
 *
 * The quotas of all users add up to more descriptors than the daemon can open, so those are also
 * shared out. Root keeps a sixteenth. Watches and users are each sure of a quarter. No user gets
 * more than seven eighths of what the others have left, so the next one always finds some.
 */
#pragma once

#include "daemon/log.h"
#include "daemon/sessions/config.h"

#define QUOTA_WATCHES ((uid_t)-1) /* the account that all watches share */

struct account;

struct charge {
	struct account *account;
	uint64_t amounts[RESOURCE_COUNT];
	uint64_t overdrawn[RESOURCE_COUNT]; /* 0, or the amount: see charge_set_for_reading() */
	uint64_t overhead[RESOURCE_COUNT];  /* see charge_set_with_overhead() */
	bool is_exported;   /* the client holds its descriptors, and the daemon only one */
	bool is_for_result; /* of something that has ended, whose descriptors are outside the quota
	                     */
	bool is_exempt;     /* it may go over the limits just now */
};

/* Without this, as in a daemon that serves one user, only the kernel limits the total. */
void accounts_share_descriptors(uint64_t limit);

/* By all accounts together. */
uint64_t accounts_descriptors_held(void);

/* NULL without memory. Accounts last until accounts_free(), so reconnecting resets no rate. */
struct account *account_of(uid_t uid);
void accounts_free(void);

uint64_t account_used(const struct account *account, enum resource resource);

/* 0 for none. */
uint64_t account_limit(const struct account *account, enum resource resource);

/* Accepts NULL. */
struct log_limit *account_log_limit(struct account *account);

/* What restart/ has done for an account. */
struct account_restart_usage {
	size_t stored;          /* descriptors in systemd's fd store */
	uint64_t paid_until_ns; /* as for requests, but for storing them */
	uint64_t reopening_ns;  /* spent on its sessions as the daemon started */
};

struct account_restart_usage *account_restart_usage(struct account *account);

/* Counts one request, and returns how long it must wait to keep within the rate. */
uint64_t account_pace_request(struct account *account);

/* Until when its threads' records must wait, so that those of others get their turn. */
uint64_t *account_following_rest(struct account *account);

/* See sampling/sample_budget.h. */
uint64_t *account_samples_paid_until(struct account *account);

/* A request took this long. Slow ones get a quarter of the daemon's time. */
void account_spend(struct account *account, uint64_t ns);

/* Its key under [limits]. */
const char *resource_name(enum resource resource);

/* Changes the amount held, or fails with -EDQUOT and changes nothing. */
int charge_set(struct charge *charge, enum resource resource, uint64_t amount);
void charge_release(struct charge *charge);

/*
 * The overhead is descriptors that the daemon opens for its own ends. They come out of the
 * account's share of the daemon's, but not out of its quota.
 */
int charge_set_with_overhead(struct charge *charge, enum resource resource, uint64_t amount,
                             uint64_t overhead);

/*
 * Like charge_set(), for what it takes to read a result. A user who is at a limit must still be
 * able to read and stop their sessions, so this may draw on a small allowance beyond it.
 */
int charge_set_for_reading(struct charge *charge, enum resource resource, uint64_t amount);

/* Makes up for the account's latest shortage, and returns whether it has. It may yield. */
struct evictor {
	bool (*evict)(void *data);
	void *data;
};

/*
 * Like charge_set(), for what a session can do without. It leaves a quarter of the quota, so that
 * the user's next session can still start.
 */
int charge_set_if_spare(struct charge *charge, enum resource resource, uint64_t amount,
                        struct evictor evictor);

/* Moves an amount from that allowance into the quota, or fails. */
int charge_settle(struct charge *charge, enum resource resource);

/* How much a charge_set() was short of. */
struct shortage {
	enum resource resource;
	uint64_t amount;
	bool is_of_share; /* of the daemon's descriptors, and not of the user's quota */
};

/* That of the account's last failure, once. After that, its amount is 0. */
struct shortage account_take_shortage(struct account *account);

/* How much of that resource it would free to release the charge. */
uint64_t charge_relief(const struct charge *charge, struct shortage shortage);

/* Adds to the number of its ended sessions that were dropped to make room, and returns that. */
uint64_t account_count_evicted(struct account *account, uint64_t more);
