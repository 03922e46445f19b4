cmake_minimum_required(VERSION 3.18)
project(pcd VERSION 0.1.0 DESCRIPTION "CPU performance counters for shared machines" LANGUAGES C)

option(PCD_STATIC_LIBRARY "Also build and install libpcclient.a" OFF)
option(PCD_TESTS "Build the tests, examples and benchmarks" OFF)
option(PCD_WERROR "Treat compiler warnings as errors" OFF)
set(PCD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(PCD_UNIT_FOLDER lib/systemd/system CACHE STRING "Where systemd units are installed")
set(PCD_PYTHON_FOLDER lib/python3/dist-packages CACHE STRING "Where the Python package is installed")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include(CheckPIESupported)
check_pie_supported()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Whatever the umask, since no helper or module is loaded from a folder that a group can change.
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
foreach(module libprotobuf-c>=1.3 libevent_core>=2.1 libevent_extra>=2.1 libsystemd libcap>=2.32
               libseccomp>=2.5 inih jansson>=2.13 ncursesw libdw zlib)
  string(REGEX REPLACE ">=.*" "" name ${module})
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET ${module})
endforeach()
find_library(PFM_LIBRARY pfm REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(IBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)
find_program(PROTOC_C protoc-c REQUIRED)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE PC_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wformat=2 -Wno-format-nonliteral -fstack-protector-strong
                    $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>
                    $<$<BOOL:${PCD_WERROR}>:-Werror>)
# Older versions give this warning for designated initializers too, if they nest.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 12)
  add_compile_options(-Wno-missing-field-initializers)
endif()
add_link_options(LINKER:--as-needed LINKER:-z,relro,-z,now)
# These are part of libc from glibc 2.34 on, where naming them changes nothing.
link_libraries(pthread dl rt)
if(PCD_SANITIZE)
  add_compile_definitions(PC_SANITIZED)
  add_compile_options(-fsanitize=${PCD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PCD_SANITIZE})
endif()

# Makes NAME.pb-c.c and NAME.pb-c.h from FOLDER/NAME.proto.
function(compile_schema folder name)
  add_custom_command(
    OUTPUT ${name}.pb-c.c ${name}.pb-c.h
    COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR}/${folder} --c_out=. ${name}.proto
    DEPENDS ${folder}/${name}.proto)
endfunction()

add_subdirectory(proto)
add_subdirectory(daemon)
add_subdirectory(libclient)
add_subdirectory(cli)
add_subdirectory(systemd)
add_subdirectory(packaging)

if(PCD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
