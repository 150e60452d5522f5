# The launchers need only a manifest. The rest reads programs, and goes into ferry-inspect.
set(launchers ${CMAKE_CURRENT_SOURCE_DIR}/c_types.c ${CMAKE_CURRENT_SOURCE_DIR}/launchers.c)
add_library(ferry_generate STATIC ${launchers})
target_link_libraries(ferry_generate PUBLIC ferry_image)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${launchers})
add_library(ferry_stubs STATIC ${sources})
target_link_libraries(ferry_stubs PUBLIC ferry_program)

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/bridge/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
