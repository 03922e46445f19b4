# What the adapters for --regions share. They go into programs that were built without sanitizers.
function(build_unsanitized target)
  target_compile_options(${target} PRIVATE -fno-sanitize=all -ffunction-sections)
  target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:--gc-sections)
endfunction()

# add_module(NAME FILE_NAME SOURCE...): one that pcctl or an adapter finds in LIBDIR/pcclient.
function(add_module name file_name)
  add_library(${name} MODULE ${ARGN})
  build_unsanitized(${name})
  target_link_options(${name} PRIVATE LINKER:-z,nodelete,-z,defs)
  set_target_properties(${name} PROPERTIES PREFIX "" OUTPUT_NAME ${file_name}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pcclient)
  install(TARGETS ${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pcclient)
endfunction()

# add_adapter(RUNTIME): from the C files of the current folder.
function(add_adapter runtime)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_module(regions-${runtime} regions-${runtime} ${sources})
  target_link_libraries(regions-${runtime} PRIVATE interpose)
  add_dependencies(regions-${runtime} pcclient site-namer)
  add_dependencies(adapters regions-${runtime})
endfunction()
add_custom_target(adapters)

set(messages ${PROJECT_SOURCE_DIR}/proto/error.c ${PROJECT_SOURCE_DIR}/proto/text.c)

file(SHA256 ${CMAKE_CURRENT_SOURCE_DIR}/namer/namer.h hash)
string(SUBSTRING ${hash} 0 8 hash)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS namer/namer.h)

file(GLOB sources CONFIGURE_DEPENDS namer/*.c)
foreach(part cache debug_info local_debuginfo mapped_file ranges readable_name source_frames
             source_function symbols)
  list(APPEND sources ../profile/writer/${part}.c)
endforeach()
add_module(site-namer site-namer-${hash} ${sources} ${messages} ../profile/id_table.c
           ../profile/initial_maps.c ../support/cxx_name.c)
target_include_directories(site-namer SYSTEM PRIVATE ${IBERTY_INCLUDE_DIR})
target_link_libraries(site-namer PRIVATE proto_headers PkgConfig::libdw ${IBERTY_LIBRARY})
target_link_options(site-namer PRIVATE LINKER:--exclude-libs,ALL)

# An archive, so that only an adapter that passes calls on gets next_function.c, and its dlclose().
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(interpose STATIC ${sources} ${messages} ../support/trusted_path.c)
build_unsanitized(interpose)
target_compile_definitions(interpose PRIVATE PC_NAMER_MODULE="pcclient/site-namer-${hash}.so")
target_link_libraries(interpose PRIVATE proto_headers ${CMAKE_DL_LIBS})
