#include "proto/cpuset.h"

#include <string.h>

#include "proto/error.h"
#include "proto/text.h"

static bool add_range(struct pc_cpuset *set, char *range)
{
	char *from = strsep(&range, "-");
	uint64_t first, last;

	if (!pc_text_to_number(pc_text_trim(from), PC_CPUS_MAX - 1, &first) ||
	    !pc_text_to_number(pc_text_trim(range ? range : from), PC_CPUS_MAX - 1, &last) ||
	    last < first)
		return false;
	while (first <= last)
		pc_cpuset_add(set, (int)first++);
	return true;
}

int pc_cpuset_parse(const char *list, struct pc_cpuset *ret)
{
	struct pc_cpuset set = { 0 };
	char copy[PC_CPU_LIST_SIZE], *rest = copy;
	bool valid = (size_t)snprintf(copy, sizeof(copy), "%s", list) < sizeof(copy);

	while (valid && rest)
		valid = add_range(&set, strsep(&rest, ","));
	if (!valid)
		return pc_fail(-EINVAL, "'%s' is not a list of CPUs; write one like 0-3,8",
		               pc_quote(list).text);
	*ret = set;
	return 0;
}

static int read_system_list(const char *name, struct pc_cpuset *ret)
{
	char list[PC_CPU_LIST_SIZE];
	int r = pc_read_line(list, sizeof(list), "/sys/devices/system/cpu/%s", name);

	if (r < 0)
		return pc_fail(-EIO, "cannot list the CPUs: %s; mount /sys", strerror(-r));
	return pc_cpuset_parse(list, ret);
}

int pc_cpuset_online(struct pc_cpuset *ret)
{
	return read_system_list("online", ret);
}

int pc_cpuset_present(struct pc_cpuset *ret)
{
	return read_system_list("present", ret);
}

void pc_cpuset_format(const struct pc_cpuset *set, char *list, size_t size)
{
	size_t used = 0;
	int last = -1, first;

	list[0] = '\0';
	while ((first = pc_cpuset_next(set, last)) >= 0 && used < size) {
		last = first;
		while (pc_cpuset_has(set, last + 1))
			last++;
		used += snprintf(list + used, size - used, "%s%d", used ? "," : "", first);
		if (last > first && used < size)
			used += snprintf(list + used, size - used, "-%d", last);
	}
}

void pc_cpuset_add(struct pc_cpuset *set, int cpu)
{
	set->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

void pc_cpuset_add_all(struct pc_cpuset *set, const struct pc_cpuset *others)
{
	for (size_t i = 0; i < PC_LENGTH(set->words); i++)
		set->words[i] |= others->words[i];
}

bool pc_cpuset_has(const struct pc_cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < PC_CPUS_MAX && (set->words[cpu / 64] >> cpu % 64 & 1);
}

unsigned pc_cpuset_count(const struct pc_cpuset *set)
{
	unsigned count = 0;

	for (size_t i = 0; i < PC_LENGTH(set->words); i++)
		count += __builtin_popcountll(set->words[i]);
	return count;
}

int pc_cpuset_next(const struct pc_cpuset *set, int after)
{
	for (int cpu = after + 1; cpu < PC_CPUS_MAX; cpu = (cpu | 63) + 1) {
		uint64_t rest = set->words[cpu / 64] >> cpu % 64;

		if (rest)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}

unsigned pc_cpuset_count_common(const struct pc_cpuset *a, const struct pc_cpuset *b)
{
	unsigned count = 0;

	for (size_t i = 0; i < PC_LENGTH(a->words); i++)
		count += (unsigned)__builtin_popcountll(a->words[i] & b->words[i]);
	return count;
}
