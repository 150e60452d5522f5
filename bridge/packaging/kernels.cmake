# Building kernel files with the ferry that is being built.

# Makes OUTPUT, in the current build folder, part of the default build.
function(ferry_always_build output)
  file(RELATIVE_PATH target ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_BINARY_DIR}/${output})
  string(MAKE_C_IDENTIFIER ${target} target)
  add_custom_target(${target} ALL DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${output})
endfunction()

# ferry_rust_kernels(OUTPUT SOURCE FLAG...): one call of ferry build, on a crate or a .rs file.
file(GLOB_RECURSE device_crates CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/ferry/src/*
     ${PROJECT_SOURCE_DIR}/kernels/ferry-macros/src/*.rs)
function(ferry_rust_kernels output source)
  cmake_path(ABSOLUTE_PATH source)
  set(inputs ${source})
  if(IS_DIRECTORY ${source})
    file(GLOB_RECURSE inputs ${source}/src/*.rs)
  endif()
  add_custom_command(OUTPUT ${output} DEPENDS ferry ${inputs} ${device_crates} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E env XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache
                             $<TARGET_FILE:ferry> build ${source} -o ${output} ${ARGN})
  ferry_always_build(${output})
endfunction()
