include(headers.cmake)

# A folder of their own, so that real PAPI can be installed too.
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/pcclient-papi)
install(DIRECTORY include/ ${CMAKE_CURRENT_BINARY_DIR}/include/ DESTINATION ${header_folder})

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(pcclient-papi SHARED ${sources})
target_include_directories(pcclient-papi PRIVATE ${CMAKE_CURRENT_BINARY_DIR} PUBLIC
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>
                           $<INSTALL_INTERFACE:${header_folder}>)
# Each call of libpcclient saves a jump. All symbols are bound at the start anyway.
target_compile_options(pcclient-papi PRIVATE -fno-plt)
target_link_libraries(pcclient-papi PRIVATE pcclient client_parts machine proto m)
target_link_options(pcclient-papi PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/papi.map)
set_target_properties(pcclient-papi PROPERTIES VERSION 1.0.0 SOVERSION 1 EXPORT_NAME papi)
install(TARGETS pcclient-papi EXPORT pcclient)
install_pkg_config(pcclient-papi)
