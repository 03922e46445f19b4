# The units name the programs by their full paths, which are known only as they are installed.
foreach(unit pcd.service pcd-exporter.service pcd-job-records.service)
  install(CODE "
    set(bindir ${CMAKE_INSTALL_BINDIR})
    get_filename_component(bindir \${bindir} ABSOLUTE BASE_DIR \${CMAKE_INSTALL_PREFIX})
    configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/${unit}.in\" \"${CMAKE_CURRENT_BINARY_DIR}/${unit}\" @ONLY)")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${unit} DESTINATION ${PCD_UNIT_FOLDER})
endforeach()

install(FILES pcd.socket pcd-job-records.timer DESTINATION ${PCD_UNIT_FOLDER})
install(FILES pcd.sysusers DESTINATION lib/sysusers.d RENAME pcd.conf)
install(FILES pcd.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/pcd)
