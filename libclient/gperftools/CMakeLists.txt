# A library and a folder of its own, so that real gperftools can be installed too.
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/pcclient-profiler)
install(DIRECTORY include/ DESTINATION ${header_folder})

add_library(pcclient-profiler SHARED environment.c profiler.c stack_trace.c
            ../support/job_environment.c ${PROJECT_SOURCE_DIR}/proto/text.c)
target_include_directories(pcclient-profiler PUBLIC
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${header_folder}>)
target_link_libraries(pcclient-profiler PRIVATE pcclient ${CMAKE_DL_LIBS})
# A program that relies on CPUPROFILE calls nothing, so --as-needed would drop the library.
set(library_file $<TARGET_LINKER_FILE:$<TARGET_NAME:pcclient-profiler>>)
target_link_options(pcclient-profiler INTERFACE
                    LINKER:--push-state,--no-as-needed,${library_file},--pop-state)
# With the path, a preload by its full name finds libpcclient in any prefix.
set_target_properties(pcclient-profiler PROPERTIES VERSION 1.0.0 SOVERSION 1 EXPORT_NAME profiler
                      INSTALL_RPATH $ORIGIN)
install(TARGETS pcclient-profiler EXPORT pcclient)
install_pkg_config(pcclient-profiler)
