! libpcclient for Fortran. Compile this file with your program: a .mod file suits only one compiler.
!
! Names lose their blank padding, so they match C's. Each call takes an optional status, which is 0 or
! a negative errno; pc_last_error() then says why.
module pcclient
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: pc_region_begin, pc_region_end, pc_phase_begin, pc_phase_end, pc_last_error
  public :: pc_set, pc_set_open, pc_set_start, pc_set_reset, pc_set_read, pc_set_stop, pc_set_close

  integer, parameter, public :: PC_EXACT = 0, PC_ESTIMATED = 1, PC_PARTIAL = 2, PC_NOT_COUNTED = 3
  integer, parameter, public :: PC_SCOPE_THREAD = 0, PC_SCOPE_PROCESS = 1

  type :: pc_set
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! The start of struct pc_value.
  type, bind(c) :: c_value
    type(c_ptr) :: event, mode
    integer(c_int) :: status
    integer(c_int64_t) :: count
  end type

  abstract interface
    integer(c_int) function named(name) bind(c)
      import
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function on_set(set) bind(c)
      import
      type(c_ptr), value :: set
    end function

    integer(c_int) function reading_of_set(set, reading) bind(c)
      import
      type(c_ptr), value :: set
      type(c_ptr), intent(inout) :: reading
    end function
  end interface

  procedure(named), bind(c, name='pc_region_begin') :: c_region_begin
  procedure(named), bind(c, name='pc_region_end') :: c_region_end
  procedure(named), bind(c, name='pc_phase_begin') :: c_phase_begin
  procedure(named), bind(c, name='pc_phase_end') :: c_phase_end
  procedure(on_set), bind(c, name='pc_set_start') :: c_set_start
  procedure(on_set), bind(c, name='pc_set_reset') :: c_set_reset
  procedure(reading_of_set), bind(c, name='pc_set_read') :: c_set_read
  procedure(reading_of_set), bind(c, name='pc_set_stop') :: c_set_stop

  interface
    integer(c_int) function c_set_open(events, scope, set) bind(c, name='pc_set_open')
      import
      character(kind=c_char), intent(in) :: events(*)
      integer(c_int), value :: scope
      type(c_ptr), intent(inout) :: set
    end function

    subroutine c_set_close(set) bind(c, name='pc_set_close')
      import
      type(c_ptr), value :: set
    end subroutine

    type(c_ptr) function c_reading_value(reading, index) bind(c, name='pc_reading_value')
      import
      type(c_ptr), value :: reading
      integer(c_size_t), value :: index
    end function

    type(c_ptr) function c_last_error() bind(c, name='pc_last_error')
      import
    end function

    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine give(result, status)
    integer(c_int), intent(in) :: result
    integer, intent(out), optional :: status

    if (present(status)) status = result
  end subroutine

  ! A buffer on the stack, since trim() and // would allocate inside the region.
  subroutine mark(action, name, status)
    procedure(named) :: action
    character(*), intent(in) :: name
    integer, intent(out), optional :: status
    character(len=257, kind=c_char) :: text
    integer :: length

    length = min(len_trim(name), len(text) - 1)
    text(:length) = name(:length)
    text(length + 1:length + 1) = c_null_char
    call give(action(text), status)
  end subroutine

  subroutine pc_region_begin(name, status)
    character(*), intent(in) :: name
    integer, intent(out), optional :: status

    call mark(c_region_begin, name, status)
  end subroutine

  subroutine pc_region_end(name, status)
    character(*), intent(in) :: name
    integer, intent(out), optional :: status

    call mark(c_region_end, name, status)
  end subroutine

  subroutine pc_phase_begin(name, status)
    character(*), intent(in) :: name
    integer, intent(out), optional :: status

    call mark(c_phase_begin, name, status)
  end subroutine

  subroutine pc_phase_end(name, status)
    character(*), intent(in) :: name
    integer, intent(out), optional :: status

    call mark(c_phase_end, name, status)
  end subroutine

  function pc_last_error() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(c_last_error(), letters, [strlen(c_last_error())])
    message = transfer(letters, repeat(' ', size(letters)))
  end function

  subroutine pc_set_open(set, events, scope, status)
    type(pc_set), intent(out) :: set
    character(*), intent(in) :: events
    integer, intent(in) :: scope
    integer, intent(out), optional :: status

    call give(c_set_open(trim(events) // c_null_char, scope, set%handle), status)
  end subroutine

  subroutine pc_set_start(set, status)
    type(pc_set), intent(in) :: set
    integer, intent(out), optional :: status

    call give(c_set_start(set%handle), status)
  end subroutine

  subroutine pc_set_reset(set, status)
    type(pc_set), intent(in) :: set
    integer, intent(out), optional :: status

    call give(c_set_reset(set%handle), status)
  end subroutine

  ! Places that have no value, as all do after a failure, are PC_NOT_COUNTED.
  subroutine take_reading(action, set, counts, statuses, status)
    procedure(reading_of_set) :: action
    type(pc_set), intent(in) :: set
    integer(c_int64_t), intent(out) :: counts(:)
    integer, intent(out) :: statuses(size(counts))
    integer, intent(out), optional :: status
    type(c_ptr) :: reading, place
    type(c_value), pointer :: value
    integer :: i

    reading = c_null_ptr
    call give(action(set%handle, reading), status)
    counts = 0
    statuses = PC_NOT_COUNTED
    do i = 1, size(counts)
      place = c_reading_value(reading, int(i - 1, c_size_t))
      if (.not. c_associated(place)) exit
      call c_f_pointer(place, value)
      counts(i) = value%count
      statuses(i) = value%status
    end do
  end subroutine

  subroutine pc_set_read(set, counts, statuses, status)
    type(pc_set), intent(in) :: set
    integer(c_int64_t), intent(out) :: counts(:)
    integer, intent(out) :: statuses(size(counts))
    integer, intent(out), optional :: status

    call take_reading(c_set_read, set, counts, statuses, status)
  end subroutine

  subroutine pc_set_stop(set, counts, statuses, status)
    type(pc_set), intent(in) :: set
    integer(c_int64_t), intent(out) :: counts(:)
    integer, intent(out) :: statuses(size(counts))
    integer, intent(out), optional :: status

    call take_reading(c_set_stop, set, counts, statuses, status)
  end subroutine

  subroutine pc_set_close(set)
    type(pc_set), intent(inout) :: set

    call c_set_close(set%handle)
    set%handle = c_null_ptr
  end subroutine

end module
