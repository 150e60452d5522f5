ferry_library(ferry_profile USES ferry_verify)
