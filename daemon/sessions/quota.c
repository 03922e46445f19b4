#include "daemon/sessions/quota.h"

#include <inttypes.h>
#include <sys/param.h>

#include "daemon/hash.h"
#include "proto/error.h"
#include "proto/frame.h"

static struct account {
	uid_t uid;
	uint64_t used[RESOURCE_COUNT], overdrawn[RESOURCE_COUNT];
	struct shortage shortage;
	uint64_t n_evicted;
	uint64_t held;          /* of the daemon's own descriptors */
	uint64_t paid_until_ns; /* when the requests so far would be done, at the allowed rate */
	uint64_t following_rest_ns;
	uint64_t samples_paid_until_ns;
	struct account_restart_usage restart_usage;
	struct log_limit log_limit;
	UT_hash_handle hh;
} * accounts;

enum {
	OWN_DESCRIPTORS = 128, /* for the loop, the log, and a request in passing */
};

enum payer {
	PAYER_USER,
	PAYER_ROOT,
	PAYER_WATCHES,
};

static uint64_t capacity, held_by[PAYER_WATCHES + 1];

void accounts_share_descriptors(uint64_t limit)
{
	capacity = limit - MIN(OWN_DESCRIPTORS, limit / 4);
}

uint64_t accounts_descriptors_held(void)
{
	return held_by[PAYER_USER] + held_by[PAYER_ROOT] + held_by[PAYER_WATCHES];
}

static enum payer payer_of(const struct account *account)
{
	if (account->uid == QUOTA_WATCHES)
		return PAYER_WATCHES;
	return account->uid == 0 ? PAYER_ROOT : PAYER_USER;
}

const char *resource_name(enum resource resource)
{
	static const char *const names[] = { "connections", "sessions", "descriptors", "memory",
		                             "profiles" };

	return names[resource];
}

struct account *account_of(uid_t uid)
{
	struct account *account;

	HASH_FIND(hh, accounts, &uid, sizeof(uid), account);
	if (!account && (account = calloc(1, sizeof(*account)))) {
		account->uid = uid;
		HASH_ADD(hh, accounts, uid, sizeof(uid), account);
	}
	return account;
}

void accounts_free(void)
{
	HASH_FREE_ALL(accounts);
}

uint64_t account_used(const struct account *account, enum resource resource)
{
	return account->used[resource];
}

uint64_t account_limit(const struct account *account, enum resource resource)
{
	return payer_of(account) == PAYER_USER ? config.limits[resource] : 0;
}

struct log_limit *account_log_limit(struct account *account)
{
	return account ? &account->log_limit : NULL;
}

struct account_restart_usage *account_restart_usage(struct account *account)
{
	return &account->restart_usage;
}

uint64_t account_pace_request(struct account *account)
{
	uint64_t now = pc_now_ns(), burst_ends = now + PC_NS_PER_S;

	if (account->uid == 0)
		return 0;
	account->paid_until_ns =
		MAX(account->paid_until_ns, now) + PC_NS_PER_S / config.requests_per_second;
	return account->paid_until_ns > burst_ends ? account->paid_until_ns - burst_ends : 0;
}

uint64_t *account_following_rest(struct account *account)
{
	return &account->following_rest_ns;
}

uint64_t *account_samples_paid_until(struct account *account)
{
	return &account->samples_paid_until_ns;
}

void account_spend(struct account *account, uint64_t ns)
{
	/* A longer wait is the machine's doing, as when it was paused, and would time clients out.
	 */
	if (ns > PC_NS_PER_MS)
		account->paid_until_ns += 4 * MIN(ns, PC_NS_PER_S);
}

static uint64_t less(uint64_t amount, uint64_t taken)
{
	return amount > taken ? amount - taken : 0;
}

/* The most of the daemon's descriptors that the account may hold just now. */
static uint64_t fair_share(const struct account *account)
{
	uint64_t room = capacity - capacity / 16, reserve = capacity / 4;

	if (!capacity || payer_of(account) == PAYER_ROOT)
		return UINT64_MAX;
	if (payer_of(account) == PAYER_WATCHES)
		return less(room, MAX(reserve, held_by[PAYER_USER] + held_by[PAYER_ROOT]));

	room = less(room, MAX(reserve, held_by[PAYER_WATCHES] + held_by[PAYER_ROOT]));
	return less(room, held_by[PAYER_USER] - account->held) * 7 / 8;
}

static uint64_t held_for(const struct charge *charge, enum resource resource, uint64_t amount)
{
	if (resource == RESOURCE_DESCRIPTORS)
		return charge->is_exported ? amount > 0 : amount;
	return resource == RESOURCE_CONNECTIONS ? amount : 0;
}

static uint64_t held_now(const struct charge *charge, enum resource resource)
{
	return held_for(charge, resource, charge->amounts[resource]) + charge->overhead[resource];
}

static int hold(const struct charge *charge, uint64_t before, uint64_t after)
{
	struct account *account = charge->account;
	uint64_t left = less(fair_share(account), account->held - before);

	if (after > before && after > left && !charge->is_exempt) {
		account->shortage = (struct shortage){ RESOURCE_DESCRIPTORS, after - left, true };
		return pc_fail(-EDQUOT,
		               "pcd is short of descriptors: this needs %" PRIu64 ", and %" PRIu64
		               " are left for %s; raise its limit on open files (LimitNOFILE)",
		               after, left, payer_of(account) == PAYER_USER ? "you" : "watches");
	}
	account->held += after - before;
	held_by[payer_of(account)] += after - before;
	return 0;
}

static uint64_t used_for(const struct charge *charge, enum resource resource, uint64_t amount)
{
	return resource == RESOURCE_DESCRIPTORS && charge->is_for_result ? 0 : amount;
}

int charge_set_with_overhead(struct charge *charge, enum resource resource, uint64_t amount,
                             uint64_t overhead)
{
	struct account *account = charge->account;
	uint64_t before = used_for(charge, resource, charge->amounts[resource]);
	uint64_t after = used_for(charge, resource, amount);
	uint64_t limit = account_limit(account, resource);
	uint64_t by_others = account->used[resource] - before;
	/* What is overdrawn is in nobody's way. */
	uint64_t in_way = by_others - (account->overdrawn[resource] - charge->overdrawn[resource]);

	if (limit && after > less(limit, in_way) && after > before - charge->overdrawn[resource] &&
	    !charge->is_exempt) {
		account->shortage = (struct shortage){ resource, in_way + after - limit, false };
		return pc_fail(
			-EDQUOT,
			"over your quota of %s: this needs %" PRIu64 "%s, and %" PRIu64
			" of %" PRIu64 " are left; "
			"stop some sessions, or ask to raise '%s' under [limits] in pcd.conf",
			resource_name(resource), amount,
			resource == RESOURCE_MEMORY ? " bytes" : "", less(limit, in_way), limit,
			resource_name(resource));
	}

	int r = hold(charge, held_now(charge, resource),
	             held_for(charge, resource, amount) + overhead);
	if (r < 0)
		return r;
	account->used[resource] = by_others + after;
	account->overdrawn[resource] -= charge->overdrawn[resource];
	charge->overdrawn[resource] = 0;
	charge->amounts[resource] = amount;
	charge->overhead[resource] = overhead;
	return 0;
}

int charge_set(struct charge *charge, enum resource resource, uint64_t amount)
{
	return charge_set_with_overhead(charge, resource, amount, 0);
}

int charge_set_for_reading(struct charge *charge, enum resource resource, uint64_t amount)
{
	static const uint64_t allowances[RESOURCE_COUNT] = { [RESOURCE_CONNECTIONS] = 8,
		                                             [RESOURCE_DESCRIPTORS] = 8,
		                                             [RESOURCE_MEMORY] = PC_REPLY_MAX };
	struct account *account = charge->account;

	int r = charge_set(charge, resource, amount);
	account->shortage.amount = 0;
	if (r == 0 || account->overdrawn[resource] - charge->overdrawn[resource] + amount >
	                      allowances[resource])
		return r;

	charge->is_exempt = true;
	charge_set(charge, resource, amount);
	charge->is_exempt = false;
	account->overdrawn[resource] += charge->overdrawn[resource] = amount;
	return 0;
}

int charge_set_if_spare(struct charge *charge, enum resource resource, uint64_t amount,
                        struct evictor evictor)
{
	struct account *account = charge->account;
	uint64_t limit = account_limit(account, resource), held = charge->amounts[resource];
	int r;

	do {
		uint64_t excess = less(account->used[resource] - held + amount, limit - limit / 4);

		if (limit && amount > held && excess) {
			account->shortage = (struct shortage){ resource, excess, false };
			r = -EDQUOT;
		} else {
			r = charge_set(charge, resource, amount);
		}
	} while (r < 0 && evictor.evict(evictor.data));
	account->shortage.amount = 0;
	return r;
}

int charge_settle(struct charge *charge, enum resource resource)
{
	uint64_t amount = charge->overdrawn[resource];

	if (!amount)
		return 0;
	charge_set(charge, resource, 0);
	int r = charge_set(charge, resource, amount);
	struct shortage shortage = charge->account->shortage;

	if (r < 0)
		charge_set_for_reading(charge, resource, amount);
	charge->account->shortage = shortage;
	return r;
}

struct shortage account_take_shortage(struct account *account)
{
	struct shortage shortage = account->shortage;

	account->shortage.amount = 0;
	return shortage;
}

uint64_t charge_relief(const struct charge *charge, struct shortage shortage)
{
	return shortage.is_of_share
	               ? held_now(charge, shortage.resource)
	               : used_for(charge, shortage.resource, charge->amounts[shortage.resource]);
}

uint64_t account_count_evicted(struct account *account, uint64_t more)
{
	return account->n_evicted += more;
}

void charge_release(struct charge *charge)
{
	for (enum resource resource = 0; charge->account && resource < RESOURCE_COUNT; resource++)
		charge_set(charge, resource, 0);
}
