! One call through each of MPI's three Fortran bindings.
module halo
contains
  subroutine with_module(total)
    use mpi
    integer :: total, error
    call MPI_Allreduce(1, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error) ! module
  end subroutine
end module

subroutine with_header()
  include 'mpif.h'
  integer :: error
  call MPI_Barrier(MPI_COMM_WORLD, error) ! header
end subroutine

program ranks
  use halo
  use mpi_f08
  integer :: total, again

  call MPI_Init() ! init
  call with_module(total)
  call with_header()
  call MPI_Allreduce(total, again, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD) ! f08
  call MPI_Finalize()
  if (again /= 4) stop 1
end program
