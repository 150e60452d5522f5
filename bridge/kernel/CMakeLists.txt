# The C++ demangler is one object of plain C in the compiler's libsupc++.a.
ferry_library(ferry_kernel USES ferry_ptx ferry_protocol ferry::cuda_headers -l:libsupc++.a)
