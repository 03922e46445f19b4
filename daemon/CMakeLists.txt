file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "\\.bpf\\.c$")

compile_schema(. state)
pkg_check_modules(libbpf REQUIRED IMPORTED_TARGET libbpf>=0.3)

set(PCD_BPF AUTO CACHE STRING "Build the BPF program, which takes clang: AUTO, ON or OFF")
set(program ${CMAKE_CURRENT_BINARY_DIR}/charge.bpf.o)
find_program(BPF_CLANG NAMES clang clang-19 clang-18 clang-17 clang-16 clang-15 clang-14 clang-13 clang-11)
if(PCD_BPF AND BPF_CLANG)
  list(TRANSFORM CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES PREPEND -idirafter OUTPUT_VARIABLE headers)
  add_custom_command(
    OUTPUT ${program}
    COMMAND ${BPF_CLANG} -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -nostdlibinc ${headers} ${libbpf_CFLAGS}
            -fdebug-prefix-map=${PROJECT_SOURCE_DIR}=. -fdebug-compilation-dir . -I${PROJECT_SOURCE_DIR}
            -c ${CMAKE_CURRENT_SOURCE_DIR}/bpf/charge.bpf.c -o ${program}
    DEPENDS bpf/charge.bpf.c bpf/maps.h)
elseif(PCD_BPF AND NOT PCD_BPF STREQUAL AUTO)
  message(FATAL_ERROR "The BPF program needs clang. Install it, or pass -DPCD_BPF=OFF.")
else()
  message(WARNING "Without its BPF program, pcd will count cgroups with the kernel's cgroup events.")
  # Not /dev/null, since the assembler includes only regular files.
  set(program ${CMAKE_CURRENT_BINARY_DIR}/empty)
  file(TOUCH ${program})
endif()
set_source_files_properties(bpf/program.c PROPERTIES OBJECT_DEPENDS ${program}
                            COMPILE_DEFINITIONS PROGRAM_OBJECT="${program}")

# A library, so that unit tests can link to the parts.
add_library(daemon STATIC ${sources} coroutine.c fiber.c ini_file.c ini_value.c log.c loop.c
                          prepack.c state.c state.pb-c.c)
target_include_directories(daemon SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB presets events/*.conf)
set_source_files_properties(events/preset_files.c events/metrics.c PROPERTIES OBJECT_DEPENDS "${presets}"
                            COMPILE_DEFINITIONS PRESETS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/events")
install(FILES ${presets} DESTINATION ${CMAKE_INSTALL_DATADIR}/pcd)
target_link_libraries(daemon PUBLIC proto arena ${PFM_LIBRARY} PkgConfig::libevent_core
                      PkgConfig::libsystemd PkgConfig::libcap PkgConfig::libseccomp PkgConfig::inih
                      PkgConfig::libbpf m)

add_executable(pcd main.c)
target_link_libraries(pcd PRIVATE daemon)
install(TARGETS pcd)
