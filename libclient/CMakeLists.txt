add_subdirectory(profile/writer)

# add_client_objects(NAME FOLDER...)
function(add_client_objects name)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX /load_writer_[a-z]+.c$)
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC include)
  # A square root is then one instruction, and programs need not load libm for it.
  target_compile_options(${name} PRIVATE -fno-math-errno)
  target_link_libraries(${name} PUBLIC proto PkgConfig::jansson)
endfunction()

add_client_objects(client_objects counters forward_private gperftools_private papi_private profile
                   regions sessions)

# Much of this is for pcctl alone. From an archive, a shared library takes only the files it calls.
add_client_objects(part_objects metrics requests results support)
add_library(client_parts STATIC $<TARGET_OBJECTS:part_objects>)
target_link_libraries(client_parts INTERFACE PkgConfig::jansson)

# add_client_library(NAME KIND [SOURCES FILE...] [LIBRARIES LIBRARY...])
function(add_client_library name kind)
  cmake_parse_arguments(own "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_library(${name} ${kind} $<TARGET_OBJECTS:client_objects> $<TARGET_OBJECTS:proto> ${own_SOURCES})
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${name} PRIVATE ${own_LIBRARIES} ${libprotobuf-c_LINK_LIBRARIES}
                        ${jansson_LINK_LIBRARIES} m)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME pcclient)
endfunction()

add_client_library(pcclient SHARED SOURCES profile/load_writer_shared.c LIBRARIES client_parts ${CMAKE_DL_LIBS})
target_compile_definitions(pcclient PRIVATE PC_WRITER_MODULE="${writer_module}")
add_dependencies(pcclient profile-writer)
set_target_properties(pcclient PROPERTIES VERSION 1.0.0 SOVERSION 1
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/pcclient.map)
# Never unloaded, because threads run its destructors as they exit.
target_link_options(pcclient PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/pcclient.map)
install(TARGETS pcclient EXPORT pcclient)

# pcctl always links this one, for the private functions.
add_client_library(pcclient_static STATIC LIBRARIES ${writer_libraries}
                   SOURCES profile/load_writer_static.c $<TARGET_OBJECTS:part_objects>
                   $<TARGET_OBJECTS:writer_objects>)
if(PCD_STATIC_LIBRARY)
  install(TARGETS pcclient_static EXPORT pcclient)
endif()

install(FILES include/pcclient.h TYPE INCLUDE)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pcclient)
install(EXPORT pcclient NAMESPACE pcclient:: FILE pcclientConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(pcclientConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/pcclientConfigVersion.cmake DESTINATION ${package_folder})

# Relative paths keep the file right after "cmake --install --prefix".
function(install_pkg_config name)
  file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${PROJECT_SOURCE_DIR}/packaging/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkg_config(pcclient)

# For pcctl and the PAPI layer.
add_library(machine STATIC machine/machine.c)
add_subdirectory(papi)
add_subdirectory(gperftools)
add_subdirectory(likwid)

# The adapters for --regions.
add_subdirectory(interpose)
add_subdirectory(openmp)
add_subdirectory(mpi)
add_subdirectory(kokkos)

# For "pcctl run".
add_subdirectory(forward)

# For pcctl, which gives the adapters to the commands that it runs.
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(pcclient_static INTERFACE $<BUILD_INTERFACE:PC_LIB_FROM_BIN="${lib_from_bin}">)
add_dependencies(pcclient_static adapters)

install(FILES fortran/pcclient.f90 TYPE INCLUDE)
install(DIRECTORY python/pcclient DESTINATION ${PCD_PYTHON_FOLDER} PATTERN __pycache__ EXCLUDE)
