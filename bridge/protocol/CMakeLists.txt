ferry_find_library(ferry::jansson jansson.h jansson libjansson-dev)
ferry_library(ferry_protocol USES ferry_settings ferry::jansson)
