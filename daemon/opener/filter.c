#include "daemon/opener/filter.h"

#include <string.h>

PC_DEFINE_AUTO(scmp_filter_ctx, seccomp_release)

static int add_rule(scmp_filter_ctx filter, const struct filter_rule *rule)
{
	uint32_t action = rule->error ? SCMP_ACT_ERRNO(rule->error) : SCMP_ACT_ALLOW;
	PC_AUTO(free) char *names = strdup(rule->calls);
	int r = names ? 0 : -ENOMEM;

	for (char *rest = names; r == 0 && rest;) {
		int number = seccomp_syscall_resolve_name(strsep(&rest, " "));

		/* Below zero are the calls that this architecture or this libseccomp lacks. */
		if (number >= 0)
			r = seccomp_rule_add_array(filter, action, number, rule->only_if.op ? 1 : 0,
			                           &rule->only_if);
	}
	return r;
}

int filter_load(const struct filter_rule *rules, size_t n_rules, int error)
{
	PC_AUTO(seccomp_release) scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(error));

	/* Otherwise libseccomp turns each of the kernel's errors into ECANCELED. */
	int r = filter ? seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1) : -ENOMEM;

	for (size_t i = 0; r == 0 && i < n_rules; i++)
		r = add_rule(filter, &rules[i]);
	return r == 0 ? seccomp_load(filter) : r;
}
