include(packaging/package.cmake)
# No installed file names the folders that it was built in, even in its debug information.
add_compile_options("-ffile-prefix-map=${PROJECT_SOURCE_DIR}=."
                    "-ffile-prefix-map=${PROJECT_BINARY_DIR}=build")
foreach(layer core image record evidence diff toolchain generate swap cpu guard report verify cli)
  add_subdirectory(${layer})
endforeach()
