foreach(layer core image record diff toolchain swap cpu verify cli)
  add_subdirectory(${layer})
endforeach()
