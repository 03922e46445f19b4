# Puts all public headers into the folder ${headers}. It makes the presets' header and table from
# presets.txt, and the Fortran headers from those and papi_constants.h.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS presets.txt fortran.c)

foreach(header papi.h papi_constants.h sde_lib.h sde_lib.hpp)
  configure_file(include/${header} ${headers}/${header} COPYONLY)
endforeach()

file(STRINGS include/papi_constants.h constants REGEX "^#define ")
file(STRINGS presets.txt presets REGEX "^PAPI_")
set(c_presets "/* The codes of PAPI's presets. */\n#pragma once\n\n")
set(index 0)
foreach(preset ${presets})
  string(REGEX MATCH "^([^ ]+) ([^ ]+) (.*)" preset ${preset})
  string(REPLACE , " | PAPI_PRESET_BIT_" classes PAPI_PRESET_BIT_${CMAKE_MATCH_2})
  string(APPEND table "PRESET(${CMAKE_MATCH_1}, ${classes}, \"${CMAKE_MATCH_3}\")\n")
  # Neither language has a literal for the most negative number.
  math(EXPR code "${index} - 2147483648")
  string(REPLACE -2147483648 -2147483647-1 code ${code})
  string(APPEND c_presets "#define ${CMAKE_MATCH_1} (${code})\n#define ${CMAKE_MATCH_1}_idx ${index}\n")
  list(APPEND constants "#define ${CMAKE_MATCH_1} (${code})")
  math(EXPR index "${index} + 1")
endforeach()
math(EXPR code "${index} - 2147483648")
string(APPEND c_presets "#define PAPI_END (${code})\n#define PAPI_END_idx ${index}\n")

# Each suits both free form and fixed form, whose lines end at column 72.
foreach(constant ${constants})
  string(REGEX MATCH "^#define ([^ ]+) (.*)" constant ${constant})
  string(APPEND fpapi "${constant}\n")
  string(APPEND f77papi "      INTEGER ${CMAKE_MATCH_1}\n"
                        "      PARAMETER (${CMAKE_MATCH_1}=${CMAKE_MATCH_2})\n")
  string(APPEND f90papi "      INTEGER,PARAMETER::${CMAKE_MATCH_1}=${CMAKE_MATCH_2}\n")
endforeach()

file(READ fortran.c source)
string(REGEX MATCHALL "\n(WRAP\\(|QUERY\\(|void papif_)[a-z_]*[a-z]" calls "${source}")
foreach(call ${calls})
  string(REGEX REPLACE ".*(\\(|papif_)" "" lower ${call})
  string(TOUPPER ${lower} upper)
  string(APPEND spellings "SPELLINGS(${lower}, ${upper})\n")
endforeach()

# In CMake 3.18, file(CONFIGURE) would drop the newlines.
file(GENERATE OUTPUT preset_table.h CONTENT "${table}")
file(GENERATE OUTPUT fortran_spellings.h CONTENT "${spellings}")
file(GENERATE OUTPUT ${headers}/papiStdEventDefs.h CONTENT "${c_presets}")
foreach(header fpapi f77papi f90papi)
  file(GENERATE OUTPUT ${headers}/${header}.h CONTENT "${${header}}")
endforeach()
