ferry_find_library(ferry::yaml yaml.h yaml libyaml-dev)
ferry_library(ferry_settings USES ferry_numeric ferry::yaml)
