pkg_check_modules(LIBDW IMPORTED_TARGET GLOBAL libdw libelf)
if(NOT LIBDW_FOUND)
  message(FATAL_ERROR "libdw was not found. Install it (on Debian: libdw-dev), or add its prefix "
                      "to CMAKE_PREFIX_PATH.")
endif()
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ferry_program STATIC ${sources})
target_link_libraries(ferry_program PUBLIC ferry_image PRIVATE PkgConfig::LIBDW ferry::jansson
                      ${CMAKE_DL_LIBS})
