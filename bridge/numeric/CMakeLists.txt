ferry_library(ferry_numeric USES ferry_base)
# The loops that run over every value are written for the vectoriser.
set_source_files_properties(compare.c compare_number.c PROPERTIES COMPILE_OPTIONS -O3)
