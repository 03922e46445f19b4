/* Runs the case that its argument names, and exits with 0 if that gave the right answer. */
#include <errno.h>
#include <omp.h>
#include <string.h>
#include <sys/wait.h>

#include "faults.h"

namespace grid
{
template <typename T> struct mesh {
	bool relax(T pages, const char *) const
	{
#pragma omp parallel num_threads(4) /* relax */
		take_faults(pages * (1 + omp_get_thread_num()));
		return true;
	}
};
} // namespace grid

/* The first thread is late for a barrier, and then for the end. */
static bool waits()
{
	int arrived = 0;
	auto be_last = [&](int count) {
		__atomic_fetch_add(&arrived, 1, __ATOMIC_RELAXED);
		if (omp_get_thread_num())
			return;
		while (__atomic_load_n(&arrived, __ATOMIC_RELAXED) < count)
			usleep(1000);
		usleep(200000);
	};

#pragma omp parallel num_threads(2) /* inner wait */
	{
		be_last(2);
#pragma omp barrier
	}
#pragma omp parallel num_threads(2) /* closing wait */
	be_last(4);
	return true;
}

static bool tasks()
{
#pragma omp parallel num_threads(3) /* tasks at the end */
#pragma omp single nowait
	for (int i = 0; i < 10; i++) {
#pragma omp task
		take_faults(200);
	}

#pragma omp parallel num_threads(3) /* tasks at a barrier */
	{
#pragma omp single nowait
		for (int i = 0; i < 10; i++) {
#pragma omp task
			take_faults(200);
		}
#pragma omp barrier
	}
	return true;
}

static bool nests(bool no)
{
	omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) /* outer */
	{
#pragma omp parallel num_threads(2) /* inner */
		take_faults(100);
#pragma omp parallel if (no) /* serialized */
		take_faults(100);
#pragma omp barrier
	}
#pragma omp parallel num_threads(1) /* alone */
	take_faults(100);
	return true;
}

static bool constructs(int n)
{
	long a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0, i = 0, j = 0, copied = 0;

	errno = EDOM;
#pragma omp parallel for schedule(dynamic) num_threads(6) reduction(+ : a)
	for (int k = 0; k < n; k++)
		a += k;
#pragma omp parallel for schedule(guided, 3) num_threads(2)
	for (int k = 0; k < 100; k++)
		__atomic_fetch_add(&b, k, __ATOMIC_RELAXED);
#pragma omp parallel sections num_threads(2)
	{
#pragma omp section
		c = 1;
#pragma omp section
		d = 2;
	}
#pragma omp parallel reduction(task, + : e) num_threads(2)
#pragma omp task in_reduction(+ : e)
	e += 3;
#pragma omp parallel num_threads(2) firstprivate(copied)
	{
#pragma omp single copyprivate(copied)
		copied = a + b + c + d + e;
#pragma omp single
#pragma omp taskloop reduction(+ : f)
		for (int k = 0; k < n; k++)
			f += k;
		try {
			throw copied;
		} catch (long thrown) {
			__atomic_fetch_add(&g, thrown, __ATOMIC_RELAXED);
		}
#pragma omp master
		h = 7, i = 8;
	}
#pragma omp parallel num_threads(2)
	{
#pragma omp cancel parallel if (omp_get_thread_num() == 0)
#pragma omp barrier
		j = 1;
	}
	if (a != 4950 || b != a || e != 6 || f != a || g != 2 * (2 * a + 9) || h + i != 15 || j)
		return false;

	/* The runtime has started by now, and so leaves errno alone. */
	errno = EDOM;
#pragma omp parallel num_threads(1)
	a = errno;
	return a == EDOM && errno == EDOM;
}

/* Each clause is a later argument of GOMP_task(). */
static bool clauses()
{
	omp_event_handle_t event{};
	int value = 0;

#pragma omp parallel num_threads(2)
#pragma omp single
	{
#pragma omp task depend(out : value)
		usleep(20000), value = 1;
#pragma omp task depend(inout : value) priority(1)
		value *= 10;
#pragma omp task depend(inout : value) detach(event)
		value += 2, omp_fulfill_event(event);
	}
	return value == 12;
}

/* With one thread, since libgomp's others do not survive a fork. */
static bool forks()
{
	int status = 1;

	for (int round = 0; round < 2; round++) {
#pragma omp parallel num_threads(1) /* forked */
		take_faults(100);
		if (round == 0 && fork())
			return wait(&status) > 0 && status == 0;
	}
	return true;
}

extern "C" int run(const char *name)
{
	if (strcmp(name, "relax") == 0)
		return !grid::mesh<long>().relax(200, name);
	if (strcmp(name, "waits") == 0)
		return !waits();
	if (strcmp(name, "tasks") == 0)
		return !tasks();
	if (strcmp(name, "nests") == 0)
		return !nests(!*name);
	if (strcmp(name, "constructs") == 0)
		return !constructs(100);
	if (strcmp(name, "clauses") == 0)
		return !clauses();
	return strcmp(name, "forks") != 0 || !forks();
}

/* As a library, it may be asked to work while the loader holds its lock. */
static const int early = getenv("EARLY") ? run(getenv("EARLY")) : 0;

int main(int, char **argv)
{
	return early || run(argv[1]);
}
