#include "daemon/events/cache_alias.h"

#include <string.h>

#include "proto/error.h"
#include "proto/perf_abi.h"
#include "proto/text.h"

enum {
	LEVEL_2 = PERF_COUNT_HW_CACHE_MAX,
	NONE = -1,
};

/* Each has the words for one of the kernel's numbers, in their order. */
static const char *const caches[] = {
	"L1-dcache L1-data l1-d l1d",
	"L1-icache L1-instruction l1-i l1i",
	"LLC",
	"dTLB d-tlb Data-TLB",
	"iTLB i-tlb Instruction-TLB",
	"branch branches bpu btb bpc",
	"node",
	[LEVEL_2] = "L2",
	NULL,
};
static const char *const operations[] = { "load loads read", "store stores write",
	                                  "prefetch prefetches speculative-read speculative-load",
	                                  NULL };
static const char *const results[] = { "refs reference ops access", "misses miss", NULL };

/* Gives the number of the word that the name goes on with, and steps over it and its hyphen. */
static int take_word(const char **name, const char *const *lists)
{
	for (int number = 0; lists[number]; number++) {
		for (const char *word = lists[number]; *word; word += strspn(word, " ")) {
			size_t length = strcspn(word, " ");
			const char *rest = strncasecmp(*name, word, length) ? NULL : *name + length;

			if (rest && (!*rest || (*rest == '-' && rest[1]))) {
				*name = rest + (*rest == '-');
				return number;
			}
			word += length;
		}
	}
	return NONE;
}

int cache_alias_resolve(const char *name, struct event_code *ret)
{
	const char *rest = name;
	int cache = take_word(&rest, caches);
	int operation = take_word(&rest, operations), result = take_word(&rest, results);

	if (operation == NONE)
		operation = take_word(&rest, operations);
	if (cache == NONE || *rest)
		return 0;
	if (cache == LEVEL_2)
		return pc_fail(
			-EINVAL,
			"for '%s' perf counts the last level, which is seldom level 2; write "
			"LLC%s for that, or l2-misses for level 2",
			pc_quote(name).text, name + strlen("L2"));

	*ret = (struct event_code){
		.type = PERF_TYPE_HW_CACHE,
		.config = { (uint64_t)cache | (uint64_t)(operation == NONE ? 0 : operation) << 8 |
		            (uint64_t)(result == NONE ? 0 : result) << 16 },
	};
	return 1;
}
