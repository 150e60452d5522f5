file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(ferry_evidence STATIC ${sources})
target_link_libraries(ferry_evidence PUBLIC ferry_image ferry_record)

add_executable(ferry-ledger main.c)
target_link_libraries(ferry-ledger PRIVATE ferry_evidence)
set_target_properties(ferry-ledger PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/ferry)
