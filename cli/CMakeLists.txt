file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
add_executable(pcctl ${sources})
target_link_libraries(pcctl PRIVATE pcclient_static proto_headers PkgConfig::jansson PkgConfig::smartcols
                      PkgConfig::libevent_core PkgConfig::libevent_extra PkgConfig::ncursesw m)
install(TARGETS pcctl)
