ferry_library(ferry_report USES ferry_evidence ferry_port_state)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS out/page.css)
file(READ out/page.css style HEX)
string(REGEX REPLACE "(..)" "0x\\1," style ${style})
file(CONFIGURE OUTPUT page.css.inc CONTENT "${style}\n")
target_include_directories(ferry_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
