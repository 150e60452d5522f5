ferry_library(ferry_verify USES ferry_guard ferry_report)
