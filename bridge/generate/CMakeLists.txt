ferry_library(ferry_generate USES ferry_program)

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/bridge/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

foreach(part checks.rs launch.rs)
  configure_file(cudarc/${part} ${PROJECT_BINARY_DIR}/share/ferry/cudarc/${part} COPYONLY)
endforeach()
