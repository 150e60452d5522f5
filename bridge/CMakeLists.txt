foreach(layer core image record diff toolchain generate swap cpu verify cli)
  add_subdirectory(${layer})
endforeach()
