include(packaging/package.cmake)
foreach(layer core image record diff toolchain generate swap cpu guard report verify cli)
  add_subdirectory(${layer})
endforeach()
