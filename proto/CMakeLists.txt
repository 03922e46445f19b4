add_custom_command(
  OUTPUT pcd.pb-c.c pcd.pb-c.h
  COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --c_out=. pcd.proto
  DEPENDS pcd.proto)

add_library(proto OBJECT pcd.pb-c.c cpuset.c error.c frame.c job_folder.c passing.c text.c)
target_include_directories(proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(proto PUBLIC PkgConfig::libprotobuf-c)

# For programs that get the objects through a library.
add_library(proto_headers INTERFACE)
target_include_directories(proto_headers SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(proto_headers INTERFACE PkgConfig::libprotobuf-c)
add_dependencies(proto_headers proto)
