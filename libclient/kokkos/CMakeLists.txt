add_adapter(kokkos)
