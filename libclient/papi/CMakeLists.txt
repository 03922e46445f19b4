# A prefix of its own, which no compiler or loader searches unasked, so real PAPI can be installed too.
set(prefix ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pcclient-papi)
set(headers ${prefix}/include)
include(headers.cmake)

set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/pcclient-papi)
install(DIRECTORY ${headers}/ DESTINATION ${header_folder})

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(pcclient-papi SHARED ${sources})
target_include_directories(pcclient-papi PRIVATE ${CMAKE_CURRENT_BINARY_DIR} PUBLIC
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<BUILD_INTERFACE:${headers}> $<INSTALL_INTERFACE:${header_folder}>)
# Each call of libpcclient saves a jump. All symbols are bound at the start anyway.
target_compile_options(pcclient-papi PRIVATE -fno-plt)
# With link-time optimisation, the linker passes over a library that is only "as needed". It would take
# pc_last_error() and pc_warn() from the archive instead, with a state of their own.
target_link_libraries(pcclient-papi PRIVATE -Wl,--no-as-needed pcclient -Wl,--as-needed client_parts
                      machine proto m)
target_link_options(pcclient-papi PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/papi.map)
set_target_properties(pcclient-papi PROPERTIES VERSION 1.0.0 SOVERSION 1 EXPORT_NAME papi
                      INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/papi.map)
install(TARGETS pcclient-papi EXPORT pcclient)
install_pkg_config(pcclient-papi)

# PAPI's libraries are links to ours. So a process has one copy under whatever names it loads them,
# no package offers PAPI's soname, and a program linked with -lpapi here never gets real PAPI instead.
file(MAKE_DIRECTORY ${prefix}/lib)
foreach(name libpapi.so libpapi.so.7.0 libsde.so libsde.so.1 libpcclient-papi.so.1)
  file(CREATE_LINK ../../libpcclient-papi.so.1 ${prefix}/lib/${name} SYMBOLIC)
endforeach()
# $ORIGIN is the folder of the link through which a library was found.
file(CREATE_LINK ../../libpcclient.so.1 ${prefix}/lib/libpcclient.so.1 SYMBOLIC)
configure_file(${PROJECT_SOURCE_DIR}/packaging/papi.pc ${prefix}/lib/pkgconfig/papi.pc COPYONLY)
install(DIRECTORY ${prefix} DESTINATION ${CMAKE_INSTALL_LIBDIR})
