! Regions and a counter set in Fortran:
!   gfortran $(pkg-config --variable=fortran_module pcclient) stencil.f90 $(pkg-config --libs pcclient)
program stencil
  use, intrinsic :: iso_fortran_env, only: int64
  use pcclient
  implicit none

  character(len=32), parameter :: padded = 'sweep'
  real, allocatable :: field(:)
  type(pc_set) :: set
  integer(int64) :: counts(2)
  integer :: statuses(2), status, step

  call pc_set_open(set, 'task-clock,page-faults', PC_SCOPE_THREAD, status)
  if (status < 0) error stop pc_last_error()
  call pc_set_start(set)

  allocate (field(100000), source=1.0)
  do step = 1, 10
    call pc_region_begin(padded)
    field(2:) = (field(2:) + field(:size(field) - 1)) / 2
    call pc_region_end('sweep')
  end do

  call pc_set_stop(set, counts, statuses)
  call pc_set_close(set)
  if (all(statuses == PC_EXACT)) print '(i0, a, i0, a)', counts(1), ' ns, ', counts(2), ' page faults'
end program
