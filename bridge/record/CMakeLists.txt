ferry_library(ferry_record USES ferry_protocol ferry::zstd)
