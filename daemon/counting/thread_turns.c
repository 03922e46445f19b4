#include "daemon/counting/thread_turns.h"

#include <sys/param.h>

#include "daemon/random.h"

/* The kernel gives a thread counters that have come free only at its next tick, of up to 10 ms. */
static const double usual_length_ns = 20e6;

/* Not worth waking up for. */
static const double moment_ns = 0.2e6;

static void draw_length(struct thread_turns *turns, uint64_t shortest_ns)
{
	turns->length_ns = MAX(usual_length_ns, (double)shortest_ns) *
	                   (0.75 + 0.5 * random_fraction(&turns->random));
}

uint64_t thread_turns_update(struct thread_turns *turns, uint64_t now_ns, struct turn_terms terms)
{
	double passed_ns = turns->updated_ns ? (double)(now_ns - turns->updated_ns) : 0;
	double others = terms.n_parties - 1;

	/* Whichever of the two comes second gets the first turn. */
	if (!turns->length_ns) {
		draw_length(turns, terms.shortest_ns);
		turns->earned_ns = terms.is_wanted ? 0 : turns->length_ns;
	}
	turns->earned_ns += turns->is_on ? -passed_ns : passed_ns / others;

	/* If the daemon was held up, what the threads missed or owe is not made good in full. */
	turns->earned_ns = MIN(MAX(turns->earned_ns, -turns->length_ns), turns->length_ns);

	if (turns->is_on && turns->earned_ns <= moment_ns) {
		turns->is_on = false;
		draw_length(turns, terms.shortest_ns);
	} else if (turns->earned_ns + moment_ns >= turns->length_ns / (turns->is_wanted ? 1 : 4)) {
		turns->is_on = true;
	}
	turns->is_on &= terms.is_wanted;
	turns->is_wanted = terms.is_wanted;
	turns->updated_ns = now_ns;

	return (uint64_t)(turns->is_on ? turns->earned_ns
	                               : (turns->length_ns - turns->earned_ns) * others);
}
