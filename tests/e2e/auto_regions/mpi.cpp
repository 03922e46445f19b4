/* For two ranks. Each comment marks a call that the tests look for. */
#include <mpi.h>

static void throw_error(MPI_Comm *, int *, ...)
{
	throw 1;
}

namespace solver
{
static inline int total(int own)
{
	int sum = 0;

	MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* sum */
	return sum;
}
} // namespace solver

/* Twelve arguments, so some are on the stack. */
static int exchange(int rank)
{
	int got = -1, to = 1 - rank;
	MPI_Comm all = MPI_COMM_WORLD;
	MPI_Status status;

	MPI_Sendrecv(&rank, 1, MPI_INT, to, 7, &got, 1, MPI_INT, to, 7, all, &status); /* swap */
	return status.MPI_TAG == 7 ? got : -1;
}

extern "C" int run()
{
	int rank, found, wrong = 0;
	MPI_Errhandler handler;
	MPI_File file;

	MPI_Init(nullptr, nullptr); /* init */
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int i = 0; i < 5; i++)
		wrong += solver::total(rank + 1) != 3;
	wrong += exchange(rank) != 1 - rank;
	for (int i = 0; i < 1500; i++)
		MPI_Iprobe(1 - rank, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE); /* poll */

	MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
	              &file);
	MPI_File_write_at_all(file, rank, "ab" + rank, 1, MPI_CHAR, MPI_STATUS_IGNORE); /* write */
	MPI_File_close(&file);

	MPI_Comm_create_errhandler(throw_error, &handler);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
	try {
		MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
		wrong++;
	} catch (int) {
	}
	MPI_Finalize(); /* finalize */
	return wrong;
}

int main()
{
	return run();
}
