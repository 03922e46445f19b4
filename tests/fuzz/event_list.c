/* A list of events and, after a NUL, of metrics. What is selected must select itself again. */
#include "daemon/sessions/wish.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct client client = { .grants = GRANT_MONITOR | GRANT_KERNEL_MODE };
	PC_AUTO(free) char *events = calloc(1, size + 2);
	PC_AUTO(target_free) struct target *target = NULL;
	PC_AUTO(selection_free) struct selection *first = NULL, *again = NULL, *watched = NULL;

	fake_daemon_start();
	REQUIRE(events && target_new_cpus(NULL, &target) == 0);
	memcpy(events, data, size);

	require_message(wish_select_available(&client, target, events, &watched));
	require_message(wish_select(&client, target,
	                            (struct wish){ .events = events,
	                                           .metrics = strchr(events, '\0') + 1,
	                                           .shares_rows = true,
	                                           .adds_terms = true },
	                            &first));
	if (first &&
	    wish_select(&client, target, (struct wish){ .events = first->list, .adds_terms = true },
	                &again) == 0)
		REQUIRE(again->plan.n_events == first->plan.n_events &&
		        memcmp(again->plan.events, first->plan.events,
		               first->plan.n_events * sizeof(struct encoding)) == 0);
	return 0;
}
