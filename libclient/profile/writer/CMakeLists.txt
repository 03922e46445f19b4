# The code that needs libdw, libiberty and zlib. ../load_writer.h says why it is apart.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX /module.c$)
compile_schema(. pprof)
add_library(writer_objects OBJECT ${sources} pprof.pb-c.c)
target_include_directories(writer_objects SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}
                           PRIVATE ${IBERTY_INCLUDE_DIR})
target_link_libraries(writer_objects PUBLIC PkgConfig::libprotobuf-c PkgConfig::libdw PkgConfig::zlib)

set(writer_libraries ${libdw_LINK_LIBRARIES} ${zlib_LINK_LIBRARIES} ${IBERTY_LIBRARY})

# The module's name changes with these headers, which must hold all that passes between it and the
# library.
set(interface "")
foreach(header ../profile_data.h pprof_writer.h)
  file(READ ${header} text)
  string(APPEND interface "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
endforeach()
string(SHA256 hash "${interface}")
string(SUBSTRING ${hash} 0 8 hash)

add_library(profile-writer MODULE module.c ../id_table.c ${PROJECT_SOURCE_DIR}/proto/text.c)
target_link_libraries(profile-writer PRIVATE writer_objects ${writer_libraries})
target_link_options(profile-writer PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(profile-writer PROPERTIES PREFIX "" OUTPUT_NAME profile-writer-${hash}
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pcclient)
install(TARGETS profile-writer DESTINATION ${CMAKE_INSTALL_LIBDIR}/pcclient)

set(writer_module pcclient/profile-writer-${hash}.so PARENT_SCOPE)
set(writer_libraries ${writer_libraries} PARENT_SCOPE)
