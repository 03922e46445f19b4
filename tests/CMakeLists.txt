find_package(Threads REQUIRED)

# add_test_program(NAME SOURCE [LIBRARY]...)
function(add_test_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE Threads::Threads ${ARGN})
endfunction()

# Sanitizers would add faults and instructions of their own to work of known size.
add_test_program(work workloads/work.c PkgConfig::libseccomp)
target_compile_options(work PRIVATE -fno-sanitize=all)
target_link_options(work PRIVATE -fno-sanitize=all)

add_test_program(bench-switch bench/switch.c)
add_test_program(bench-minimal-stat bench/minimal_stat.c)

if(NOT CMAKE_CROSSCOMPILING)
  pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
  add_test_program(test-session-api e2e/session_api.c pcclient PkgConfig::cmocka)

  file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
  foreach(source ${unit_tests})
    get_filename_component(name ${source} NAME_WE)
    add_test_program(unit-${name} ${source} daemon proto_headers PkgConfig::cmocka m)
    set_target_properties(unit-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
    add_test(NAME ${name} COMMAND unit-${name})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
  target_link_options(unit-ownership PRIVATE LINKER:--wrap=perf_open_events)
endif()
