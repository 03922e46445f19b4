/*
 * An OpenMP heat solver with many parallel regions. Phases count all threads from serial code,
 * regions show each thread's part, and an application counter counts the cells updated.
 *
 *   pcctl stat -e instructions,app::solver.cells -- ./solver
 */
#include <pcclient.h>
#include <stdio.h>

enum {
	SIZE = 258,
	STEPS = 100,
};

static double grids[2][SIZE][SIZE];
static struct pc_counter *cells;

static void sweep(double (*from)[SIZE], double (*to)[SIZE])
{
#pragma omp parallel
	{
		pc_region_begin("sweep");
#pragma omp for nowait
		for (int i = 1; i < SIZE - 1; i++) {
			for (int j = 1; j < SIZE - 1; j++)
				to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] +
				            from[i][j + 1]) /
				           4;
			pc_counter_add(cells, SIZE - 2);
		}
		pc_region_end("sweep");
	}
}

int main(void)
{
	pc_counter_publish("solver.cells", &cells);

	pc_phase_begin("set-up");
#pragma omp parallel for
	for (int j = 0; j < SIZE; j++)
		grids[0][0][j] = grids[1][0][j] = 100;
	pc_phase_end("set-up");

	pc_phase_begin("solve");
	for (int step = 0; step < STEPS; step++)
		sweep(grids[step % 2], grids[1 - step % 2]);
	pc_phase_end("solve");

	printf("near the hot edge: %.2f\n", grids[0][1][SIZE / 2]);
	return 0;
}
