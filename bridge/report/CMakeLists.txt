file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ferry_report STATIC ${sources})
target_link_libraries(ferry_report PUBLIC ferry_evidence)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.css)
file(READ page.css style HEX)
string(REGEX REPLACE "(..)" "0x\\1," style ${style})
file(CONFIGURE OUTPUT page.css.inc CONTENT "${style}\n")
target_include_directories(ferry_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
