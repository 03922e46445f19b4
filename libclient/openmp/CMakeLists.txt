enable_language(ASM)
add_adapter(openmp)
target_sources(regions-openmp PRIVATE call_with_array.S)
