#include "daemon/counting/thread_timeshare.h"

#include <sys/param.h>

#include "daemon/random.h"

/* The kernel gives a thread counters that have come free only at its next tick, of up to 10 ms. */
static const double usual_length_ns = 20e6;

/* Not worth waking up for. */
static const double moment_ns = 0.2e6;

static void draw_length(struct thread_timeshare *timeshare, uint64_t shortest_ns)
{
	timeshare->length_ns = MAX(usual_length_ns, (double)shortest_ns) *
	                       (0.75 + 0.5 * random_fraction(&timeshare->random));
}

uint64_t thread_timeshare_update(struct thread_timeshare *timeshare, uint64_t now_ns,
                                 struct timeshare_terms terms)
{
	double passed_ns = timeshare->updated_ns ? (double)(now_ns - timeshare->updated_ns) : 0;
	double others = terms.n_parties - 1;

	/* Whichever of the two comes second gets the first turn. */
	if (!timeshare->length_ns) {
		draw_length(timeshare, terms.shortest_ns);
		timeshare->earned_ns = terms.is_wanted ? 0 : timeshare->length_ns;
	}
	timeshare->earned_ns += timeshare->is_on ? -passed_ns : passed_ns / others;

	/* If the daemon was held up, what the threads missed or owe is not made good in full. */
	timeshare->earned_ns =
		MIN(MAX(timeshare->earned_ns, -timeshare->length_ns), timeshare->length_ns);

	if (timeshare->is_on && timeshare->earned_ns <= moment_ns) {
		timeshare->is_on = false;
		draw_length(timeshare, terms.shortest_ns);
	} else if (timeshare->earned_ns + moment_ns >=
	           timeshare->length_ns / (timeshare->is_wanted ? 1 : 4)) {
		timeshare->is_on = true;
	}
	timeshare->is_on &= terms.is_wanted;
	timeshare->is_wanted = terms.is_wanted;
	timeshare->updated_ns = now_ns;

	return (uint64_t)(timeshare->is_on
	                          ? timeshare->earned_ns
	                          : (timeshare->length_ns - timeshare->earned_ns) * others);
}
