ferry_library(ferry_ptx USES ferry_base)
