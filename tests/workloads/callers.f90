! As callers.c, in a module, with the callers inside a parallel region. Usage: callers TURNS
module kernels
  use iso_fortran_env, only: int64, real64
  implicit none
contains
  subroutine leaf(turns, x)
    integer(int64), intent(in) :: turns
    real(real64), intent(inout) :: x
    integer(int64) :: turn

    do turn = 1, turns
      x = x * 0.5d0 + 1
    end do
  end subroutine

  subroutine assemble(turns, x)
    integer(int64), intent(in) :: turns
    real(real64), intent(inout) :: x

    call leaf(3 * turns, x) ! three quarters
  end subroutine

  subroutine solve(turns, x)
    integer(int64), intent(in) :: turns
    real(real64), intent(inout) :: x

    call leaf(1 * turns, x) ! one quarter
  end subroutine
end module

program callers
  use kernels
  implicit none
  integer, parameter :: rounds = 40
  character(len=20) :: argument
  integer(int64) :: turns
  integer :: round
  real(real64) :: x

  call get_command_argument(1, argument)
  read (argument, *) turns
  x = 0
  !$omp parallel do reduction(+:x) schedule(dynamic)
  do round = 1, rounds
    call assemble(turns / rounds, x)
    call solve(turns / rounds, x)
  end do
  if (x < 0) error stop
end program
