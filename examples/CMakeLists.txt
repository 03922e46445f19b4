function(add_example name)
  add_executable(example-${name} ${name}.c)
  target_link_libraries(example-${name} PRIVATE pcclient ${ARGN})
endfunction()

add_example(session)
