file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ferry_image STATIC ${sources})
# The C++ demangler is one object of plain C in the compiler's libsupc++.a.
target_link_libraries(ferry_image PUBLIC ferry_core -l:libsupc++.a)

file(GLOB extras CONFIGURE_DEPENDS *.cmake)
foreach(extra ${extras})
  include(${extra})
endforeach()

add_subdirectory(program)
