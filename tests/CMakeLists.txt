find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED)

# add_test_program(NAME SOURCE [LIBRARY]...)
function(add_test_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE Threads::Threads ${ARGN})
endfunction()

# Sanitizers would add faults and instructions of their own to work of known size.
add_test_program(work workloads/work.c PkgConfig::libseccomp)
target_compile_options(work PRIVATE -fno-sanitize=all)
target_link_options(work PRIVATE -fno-sanitize=all)

add_test_program(marked workloads/work.c pcclient PkgConfig::libseccomp)
target_sources(marked PRIVATE workloads/marks.c)
add_test_program(teams workloads/teams.c pcclient OpenMP::OpenMP_C)
add_library(wrap-libc MODULE workloads/wrap_libc.c)
target_link_libraries(wrap-libc PRIVATE pcclient)

find_library(PAPI_LIBRARY papi REQUIRED)
add_test_program(bench-regions bench/regions.c pcclient ${PAPI_LIBRARY})
add_test_program(bench-switch bench/switch.c)
add_test_program(bench-minimal-stat bench/minimal_stat.c)

if(NOT CMAKE_CROSSCOMPILING)
  pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
  add_test_program(test-session-api e2e/session_api.c pcclient PkgConfig::cmocka)
  add_test_program(test-set-api e2e/set_api.c pcclient PkgConfig::cmocka)
  pkg_check_modules(mpi REQUIRED IMPORTED_TARGET ompi-c)
  add_test_program(ranks workloads/ranks.c pcclient PkgConfig::mpi)

  file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
  foreach(source ${unit_tests})
    get_filename_component(name ${source} NAME_WE)
    add_test_program(unit-${name} ${source} daemon pcclient_static proto_headers
                     PkgConfig::jansson PkgConfig::cmocka m)
    set_target_properties(unit-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
    add_test(NAME ${name} COMMAND unit-${name})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
  target_link_options(unit-ownership PRIVATE LINKER:--wrap=perf_open_events)
endif()
