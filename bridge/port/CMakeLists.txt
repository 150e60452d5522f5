# Reports and migrations read what was translated, and need no translator.
add_library(ferry_port_state STATIC crate/state.c)
target_link_libraries(ferry_port_state PUBLIC ferry_kernel ferry_protocol)

ferry_library(ferry_port EXCEPT crate/state.c USES ferry_generate ferry_port_state)
