# NAME.o and NAME: the program; `rebuilt` has other host code and moved lines, `changed` another kernel.
foreach(name first rebuilt changed)
  string(TOUPPER ${name} macro)
  ferry_cuda_program(${name} app.cu -D${macro})
endforeach()

# evidence_port(NAME FACTOR OTHER): ports.rs.in with those filled in.
function(evidence_port name FACTOR OTHER)
  configure_file(ports.rs.in ${name}.rs @ONLY)
  ferry_rust_kernels(${name}.ptx ${CMAKE_CURRENT_BINARY_DIR}/${name}.rs)
endfunction()
evidence_port(right 1.5 "a[i] = 0.0")
evidence_port(close 1.500000001 "a[i] = 0.0")
evidence_port(close_edited 1.500000001 "assert!(a[i] > 0.0);\n    a[i] = a[i].sqrt()")
evidence_port(wrong 1.75 "a[i] = 0.0")
