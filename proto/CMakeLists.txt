compile_schema(. pcd)

add_library(proto OBJECT pcd.pb-c.c cpuset.c error.c expr_evaluate.c expr_link.c expr_parse.c frame.c
            job_folder.c metric_file.c passing.c pause_folder.c records_folder.c text.c)
target_include_directories(proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(proto PUBLIC PkgConfig::libprotobuf-c)

# For programs that get the objects through a library.
add_library(proto_headers INTERFACE)
target_include_directories(proto_headers SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(proto_headers INTERFACE PkgConfig::libprotobuf-c)
add_dependencies(proto_headers proto)

# Apart, since the library must never end its program.
add_library(arena STATIC arena.c)
target_link_libraries(arena PUBLIC PkgConfig::libprotobuf-c)
