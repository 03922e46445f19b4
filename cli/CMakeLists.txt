file(GLOB sources CONFIGURE_DEPENDS *.c output/*.c)
add_executable(pcctl ${sources})
target_link_libraries(pcctl PRIVATE pcclient_static proto_headers PkgConfig::jansson PkgConfig::smartcols m)
install(TARGETS pcctl)
