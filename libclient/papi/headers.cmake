# Makes the presets' header and table from presets.txt, and the Fortran headers from those and
# papi_constants.h.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS presets.txt include/papi_constants.h)

file(STRINGS include/papi_constants.h constants REGEX "^#define ")
file(STRINGS presets.txt presets REGEX "^PAPI_")
set(c_presets "/* The codes of PAPI's presets. */\n#pragma once\n\n")
set(index 0)
foreach(preset ${presets})
  string(REGEX MATCH "^([^ ]+) ([^ ]+) (.*)" preset ${preset})
  string(APPEND table "PRESET(${CMAKE_MATCH_1}, ${CMAKE_MATCH_2}, \"${CMAKE_MATCH_3}\")\n")
  # Neither language has a literal for the most negative number.
  math(EXPR code "${index} - 2147483648")
  string(REPLACE -2147483648 -2147483647-1 code ${code})
  string(APPEND c_presets "#define ${CMAKE_MATCH_1} (${code})\n")
  list(APPEND constants "#define ${CMAKE_MATCH_1} (${code})")
  math(EXPR index "${index} + 1")
endforeach()

# Each suits both fixed and free form.
foreach(constant ${constants})
  string(REGEX MATCH "^#define ([^ ]+) (.*)" constant ${constant})
  string(APPEND fpapi "${constant}\n")
  string(APPEND f77papi "      INTEGER ${CMAKE_MATCH_1}\n"
                        "      PARAMETER (${CMAKE_MATCH_1}=${CMAKE_MATCH_2})\n")
  string(APPEND f90papi "      INTEGER, PARAMETER :: ${CMAKE_MATCH_1} = ${CMAKE_MATCH_2}\n")
endforeach()

# In CMake 3.18, file(CONFIGURE) would drop the newlines.
file(GENERATE OUTPUT preset_table.h CONTENT "${table}")
file(GENERATE OUTPUT include/papiStdEventDefs.h CONTENT "${c_presets}")
foreach(header fpapi f77papi f90papi)
  file(GENERATE OUTPUT include/${header}.h CONTENT "${${header}}")
endforeach()
