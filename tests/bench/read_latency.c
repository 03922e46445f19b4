/* Reads a session once a millisecond, and prints the median, 99th percentile and worst, in ms. */
#include <pcclient.h>

#include "proto/base.h"

enum {
	READS = 4000,
};

static int by_size(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

int main(void)
{
	static double took_ms[READS];
	struct pc_session *session = NULL;

	int r = pc_session_start(NULL, &session);
	for (size_t i = 0; r == 0 && i < READS; i++) {
		uint64_t start = pc_now_ns();

		r = pc_session_read(session, NULL);
		took_ms[i] = (double)(pc_now_ns() - start) / 1e6;
		usleep(1000);
	}
	if (r < 0) {
		fprintf(stderr, "%s\n", pc_last_error());
		return EXIT_FAILURE;
	}
	qsort(took_ms, READS, sizeof(double), by_size);
	printf("%.3f %.3f %.3f\n", took_ms[READS / 2], took_ms[READS * 99 / 100],
	       took_ms[READS - 1]);
	pc_session_free(session);
	return EXIT_SUCCESS;
}
