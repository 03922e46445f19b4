file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
list(FILTER sources EXCLUDE REGEX "/cli/(main|helpers).c$")

add_subdirectory(html)

# A library, so that tests can link to the parts.
add_library(cli STATIC ${sources})
target_include_directories(cli SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/libclient/profile/writer)
target_link_libraries(cli PUBLIC arena html_assets machine pcclient_static proto_headers
                      PkgConfig::libevent_core PkgConfig::libevent_extra PkgConfig::ncursesw m)

# Only the export helper is linked with these.
pkg_check_modules(tls REQUIRED IMPORTED_TARGET libevent_openssl openssl>=1.1.1)
target_include_directories(cli SYSTEM PRIVATE ${tls_INCLUDE_DIRS} ${zlib_INCLUDE_DIRS})

add_executable(pcctl main.c helpers.c)
target_compile_definitions(pcctl PRIVATE THIS_HELPER="")
target_link_libraries(pcctl PRIVATE cli)
install(TARGETS pcctl)

# add_helper(NAME SOURCE...): see helpers.h. The sources define the functions that run in the helper.
# Helpers are in ../lib/pcd from pcctl's folder, in the build tree too.
function(add_helper name)
  add_executable(pcctl-${name} main.c helpers.c ${ARGN})
  target_compile_definitions(pcctl-${name} PRIVATE THIS_HELPER="${name}")
  target_link_libraries(pcctl-${name} PRIVATE cli)
  set_target_properties(pcctl-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pcd)
  add_dependencies(pcctl pcctl-${name})
  string(REGEX REPLACE "[^/]+/*$" lib/pcd folder ${CMAKE_INSTALL_BINDIR})
  install(TARGETS pcctl-${name} DESTINATION ${folder})
endfunction()

add_helper(export export.c)                # libevent, OpenSSL and zlib
add_helper(record record.c analyze.c)      # libdw and zlib
add_helper(report profile/report.c diff.c) # zlib
add_helper(top top.c)                      # ncurses
target_link_libraries(pcctl-export PRIVATE PkgConfig::tls PkgConfig::zlib)
