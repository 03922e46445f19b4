module grid
contains
  subroutine relax(a)
    real :: a(1000)
    integer :: i
    !$omp parallel do
    do i = 1, 1000
      a(i) = sqrt(a(i)) ! body
    end do
  end subroutine
end module

subroutine outside(a)
  real :: a
  a = a + 1 ! outside
end subroutine
