#include "daemon/sampling/sample_budget.h"

#include <inttypes.h>
#include <sys/param.h>

#include "proto/error.h"

#define CREDIT_NS PC_NS_PER_S
#define FORFEIT_NS (3 * PC_NS_PER_S)
/* A daemon that was held up may find very many samples lost, which is not the user's doing. */
#define DEBT_MAX_NS (20 * PC_NS_PER_S)

int sample_budget_begin(struct sample_budget *budget, unsigned rate, uint64_t *user_paid_until_ns,
                        uint64_t now_ns)
{
	if (*user_paid_until_ns > now_ns + CREDIT_NS)
		return pc_fail(
			-EDQUOT,
			"your last profile took over %u samples a second; try again in %" PRIu64
			" s, with a larger period, or use -F",
			rate, (*user_paid_until_ns - now_ns) / PC_NS_PER_S + 1);
	*budget = (struct sample_budget){ PC_NS_PER_S / rate, *user_paid_until_ns,
		                          user_paid_until_ns };
	return 0;
}

bool sample_budget_spend(struct sample_budget *budget, uint64_t *paid_until_ns, uint64_t n_samples,
                         uint64_t time_ns)
{
	uint64_t from_ns = MAX(MAX(*paid_until_ns, budget->began_paid_until_ns), time_ns);
	uint64_t cost_ns = MIN(n_samples, UINT32_MAX) * budget->cost_ns;

	*paid_until_ns = MIN(from_ns + cost_ns, time_ns + DEBT_MAX_NS);
	*budget->user_paid_until_ns = MAX(*budget->user_paid_until_ns, *paid_until_ns);
	return *paid_until_ns <= time_ns + CREDIT_NS;
}

void sample_budget_forfeit(struct sample_budget *budget, uint64_t now_ns)
{
	if (budget->cost_ns)
		*budget->user_paid_until_ns = MAX(*budget->user_paid_until_ns, now_ns + FORFEIT_NS);
}
