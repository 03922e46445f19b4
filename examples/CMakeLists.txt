find_package(OpenMP REQUIRED)

function(add_example name)
  add_executable(example-${name} ${name}.c)
  target_link_libraries(example-${name} PRIVATE pcclient ${ARGN})
endfunction()

add_example(numbers)
add_example(session)
add_example(matrix)
add_example(fibers)
add_example(solver OpenMP::OpenMP_C)
add_example(particles OpenMP::OpenMP_C m)

add_library(example-epoll-wrapper MODULE epoll_wrapper.c)
target_link_libraries(example-epoll-wrapper PRIVATE pcclient)
