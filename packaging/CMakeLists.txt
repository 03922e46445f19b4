set(data ${CMAKE_INSTALL_DATADIR}/pcd)

install(FILES ../proto/pcd.proto DESTINATION ${data})
install(DIRECTORY grafana prometheus slurm DESTINATION ${data} USE_SOURCE_PERMISSIONS)
install(FILES pcctl.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME pcctl)

find_program(SCDOC scdoc REQUIRED)
set(pages pcctl.1 pcclient.3 pcd.conf.5 pcd.8)
foreach(page ${pages})
  set(source ${PROJECT_SOURCE_DIR}/docs/man/${page}.scd)
  string(REGEX MATCH [0-9]$ section ${page})
  add_custom_command(OUTPUT ${page} COMMAND ${SCDOC} <${source} >${page} DEPENDS ${source})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})

# Each function's name leads to the library's page.
file(STRINGS ${PROJECT_SOURCE_DIR}/libclient/pcclient.map functions REGEX "pc_[a-z]+_[a-z_]+;")
foreach(line ${functions})
  string(REGEX MATCH pc_[a-z_]+ function ${line})
  file(CONFIGURE OUTPUT ${function}.3 CONTENT ".so man3/pcclient.3\n")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${function}.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)
endforeach()
