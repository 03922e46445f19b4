# A library and a folder of its own, so that real LIKWID can be installed too.
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/pcclient-likwid)
install(DIRECTORY include/ DESTINATION ${header_folder})

add_library(pcclient-likwid SHARED fortran.c markers.c)
target_include_directories(pcclient-likwid PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${header_folder}>)
target_link_libraries(pcclient-likwid PRIVATE pcclient)
set_target_properties(pcclient-likwid PROPERTIES VERSION 1.0.0 SOVERSION 1 EXPORT_NAME likwid)
install(TARGETS pcclient-likwid EXPORT pcclient)
install_pkg_config(pcclient-likwid)
