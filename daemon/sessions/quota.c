#include "daemon/sessions/quota.h"

#include <inttypes.h>
#include <sys/param.h>
#include <uthash.h>

#include "proto/error.h"

static struct account {
	uid_t uid;
	uint64_t used[RESOURCE_COUNT];
	uint64_t paid_until_ns; /* when the requests so far would be done, at the allowed rate */
	UT_hash_handle hh;
} * accounts;

const char *resource_name(enum resource resource)
{
	static const char *const names[] = { "connections", "sessions", "descriptors", "memory" };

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
	struct account *account = accounts;

	HASH_CLEAR(hh, accounts);
	while (account) {
		struct account *next = account->hh.next;

		free(account);
		account = next;
	}
}

uint64_t account_used(const struct account *account, enum resource resource)
{
	return account->used[resource];
}

uint64_t account_limit(const struct account *account, enum resource resource)
{
	return account->uid == 0 ? 0 : config.limits[resource];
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

int charge_set(struct charge *charge, enum resource resource, uint64_t amount)
{
	uint64_t *used = &charge->account->used[resource];
	uint64_t by_others = *used - charge->amounts[resource];
	uint64_t limit = account_limit(charge->account, resource);
	uint64_t left = limit > by_others ? limit - by_others : 0;

	if (limit && amount > left && amount > charge->amounts[resource])
		return pc_fail(
			-EDQUOT,
			"over your quota of %s: this needs %" PRIu64 "%s, and %" PRIu64
			" of %" PRIu64 " are left; "
			"stop some sessions, or ask to raise '%s' under [limits] in pcd.conf",
			resource_name(resource), amount,
			resource == RESOURCE_MEMORY ? " bytes" : "", left, limit,
			resource_name(resource));
	*used = by_others + amount;
	charge->amounts[resource] = amount;
	return 0;
}

void charge_release(struct charge *charge)
{
	for (enum resource resource = 0; charge->account && resource < RESOURCE_COUNT; resource++)
		charge_set(charge, resource, 0);
}
