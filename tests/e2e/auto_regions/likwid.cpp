/* Both C and C++. It prints what LIKWID_MARKER_GET gives. */
#include <likwid-marker.h>
#include <stdio.h>

#include "faults.h"

int main(void)
{
	double events[4] = { 0 }, seconds = 0;
	int n_events = 4, calls = 0;

	LIKWID_MARKER_INIT;
#pragma omp parallel num_threads(2)
	{
		LIKWID_MARKER_THREADINIT;
		LIKWID_MARKER_REGISTER("team");
		LIKWID_MARKER_START("team");
	}
#pragma omp parallel num_threads(2)
	take_faults(300);
#pragma omp parallel num_threads(2)
	{
		LIKWID_MARKER_STOP("team");
	}

	for (int i = 0; i < 5; i++) {
		LIKWID_MARKER_START("warm");
		take_faults(100);
		LIKWID_MARKER_STOP("warm");
		if (i == 1) {
			LIKWID_MARKER_RESET("warm");
		}
	}
	LIKWID_MARKER_GET("warm", &n_events, events, &seconds, &calls);
	printf("%d %d %d %.0f\n", n_events, calls, seconds > 0, events[0]);

	LIKWID_MARKER_START("early");
	take_faults(100);
	LIKWID_MARKER_START("late");
	take_faults(200);
	LIKWID_MARKER_STOP("early");
	take_faults(400);
	LIKWID_MARKER_STOP("late");
	LIKWID_MARKER_SWITCH;
	LIKWID_MARKER_CLOSE;
	return 0;
}
