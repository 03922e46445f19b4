/* An MPI program in which rank R takes 1,000 (R + 1) page faults. */
#include <mpi.h>
#include <pcclient.h>

#include "tests/workloads/known.h"

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	pc_region_begin("step");
	pc_region_begin("work");
	known_faults(1000 * ((size_t)rank + 1));
	pc_region_end("work");
	MPI_Barrier(MPI_COMM_WORLD);
	pc_region_end("step");
	return MPI_Finalize();
}
