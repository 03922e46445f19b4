add_adapter(mpi)
