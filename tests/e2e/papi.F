C     PAPI from fixed-form Fortran. It prints a count and a name.
#include "fpapi.h"
      program papi
      implicit integer (p)
      integer set, check, code
      integer*8 values(1)
      character*(PAPI_MAX_STR_LEN) name
      real, allocatable :: field(:)

      check = PAPI_VER_CURRENT
      call PAPIF_library_init(check)
      if (check .ne. PAPI_VER_CURRENT) stop 1
      set = PAPI_NULL
      call PAPIF_create_eventset(set, check)
      name = 'perf::PAGE-FAULTS'
      call PAPIF_event_name_to_code(name, code, check)
      call PAPIF_add_event(set, code, check)
      call PAPIF_start(set, check)
      name = 'fill'
      call PAPIF_hl_region_begin(name, check)
      allocate (field(102400), source=1.0)
      call PAPIF_hl_region_end('fill', check)
      if (check .ne. PAPI_OK) stop 2
      call PAPIF_stop(set, values, check)
      if (check .ne. PAPI_OK) stop 3
      call PAPIF_event_code_to_name(PAPI_L1_DCM, name, check)
      print '(i0, 1x, a)', values(1), trim(name)
      end
