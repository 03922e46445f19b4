file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
list(FILTER sources EXCLUDE REGEX /main.c$)

# A library, so that tests can link to the parts.
add_library(cli STATIC ${sources})
target_include_directories(cli SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/libclient/profile/writer)
target_link_libraries(cli PUBLIC arena machine pcclient_static proto_headers PkgConfig::jansson PkgConfig::smartcols
                      PkgConfig::libevent_core PkgConfig::libevent_extra PkgConfig::ncursesw m)

add_executable(pcctl main.c)
target_link_libraries(pcctl PRIVATE cli)
install(TARGETS pcctl)
