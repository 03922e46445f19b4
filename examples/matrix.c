/* A matrix multiply, measured with a counter set: start, read, accumulate and stop. */
#include <inttypes.h>
#include <pcclient.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	SIZE = 128,
	ROUNDS = 3,
};

static double a[SIZE][SIZE], b[SIZE][SIZE], product[SIZE][SIZE];

static void fill(double seed)
{
	for (int i = 0; i < SIZE; i++)
		for (int j = 0; j < SIZE; j++)
			a[i][j] = b[j][i] = seed + i - j;
}

static void multiply(void)
{
	for (int i = 0; i < SIZE; i++)
		for (int k = 0; k < SIZE; k++)
			for (int j = 0; j < SIZE; j++)
				product[i][j] += a[i][k] * b[k][j];
}

static void check(int result)
{
	if (result < 0) {
		fprintf(stderr, "%s\n", pc_last_error());
		exit(EXIT_FAILURE);
	}
}

static void print(const char *title, const struct pc_reading *reading)
{
	for (size_t i = 0; i < pc_reading_size(reading); i++) {
		const struct pc_value *value = pc_reading_value(reading, i);

		if (value->status != PC_NOT_COUNTED)
			printf("%s: %s %" PRId64 " %s\n", title, value->event, value->count,
			       value->unit);
	}
}

int main(void)
{
	const struct pc_reading *reading;
	struct pc_reading *total = NULL;
	struct pc_set *set;

	check(pc_set_open(NULL, PC_SCOPE_THREAD, &set));
	check(pc_set_start(set));
	fill(0);
	check(pc_set_read(set, &reading));
	print("filling", reading);

	/* Only the multiplies go into the total. */
	for (int round = 0; round < ROUNDS; round++) {
		fill(round);
		check(pc_set_reset(set));
		multiply();
		check(pc_set_accumulate(set, &total));
	}
	check(pc_set_stop(set, NULL));
	print("multiplying", total);
	printf("corner: %g\n", product[0][0]);

	pc_reading_free(total);
	pc_set_close(set);
	return 0;
}
