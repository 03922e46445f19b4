set(data ${CMAKE_INSTALL_DATADIR}/pcd)

install(FILES ../proto/pcd.proto DESTINATION ${data})
install(DIRECTORY grafana prometheus slurm DESTINATION ${data} USE_SOURCE_PERMISSIONS)
