/* Phases around OpenMP teams. Each thread of each team takes 1,000 page faults. */
#include <omp.h>
#include <pcclient.h>
#include <stdio.h>

#include "tests/workloads/known.h"

static void team(int size)
{
#pragma omp parallel num_threads(size)
	known_faults(1000);
}

int main(void)
{
	const struct pc_reading *reading;
	struct pc_set *own;

	omp_set_dynamic(0);
	omp_set_max_active_levels(2);
	team(4);

	pc_phase_begin("existing pool");
	team(4);
	pc_phase_end("existing pool");

	pc_phase_begin("changing size");
	team(2);
	team(7);
	team(3);
	pc_phase_end("changing size");

	pc_phase_begin("nested");
#pragma omp parallel num_threads(2)
	team(3);
	pc_phase_end("nested");

	if (pc_set_open("page-faults", PC_SCOPE_THREAD, &own) < 0 || pc_set_start(own) < 0)
		return EXIT_FAILURE;
	for (int i = 0; i < 20; i++)
		team(4);
	if (pc_set_stop(own, &reading) < 0)
		return EXIT_FAILURE;
	printf("%lld\n", (long long)pc_reading_value(reading, 0)->count);
	pc_set_close(own);
	return EXIT_SUCCESS;
}
