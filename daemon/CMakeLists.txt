file(GLOB sources CONFIGURE_DEPENDS */*.c)

# A library, so that unit tests can link to the parts.
add_library(daemon STATIC ${sources} log.c loop.c)
target_link_libraries(daemon PUBLIC proto ${PFM_LIBRARY} PkgConfig::libevent_core
                      PkgConfig::libsystemd PkgConfig::libcap PkgConfig::libseccomp PkgConfig::inih)

add_executable(pcd main.c)
target_link_libraries(pcd PRIVATE daemon)
install(TARGETS pcd)
