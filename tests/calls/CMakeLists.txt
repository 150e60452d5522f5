if(TARGET ferry-clang)
  ferry_nvcc(libraries libraries.cu -cudart shared)
  add_custom_command(OUTPUT port/target/port.ptx VERBATIM
                     DEPENDS libraries ferry ferry-inspect ferry-clang ${device_crates}
                     COMMAND ${CMAKE_COMMAND} -E rm -rf port
                     COMMAND ${CMAKE_COMMAND} -E env XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache
                             $<TARGET_FILE:ferry> port ./libraries -o port
                             --source ${CMAKE_CURRENT_SOURCE_DIR}/libraries.cu
                             --call gas::flux --call Table::at --call record
                             --call twice --call next_to --call raise)
  ferry_always_build(port/target/port.ptx)
endif()
