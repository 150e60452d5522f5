file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ferry_replay STATIC ${sources})
target_link_libraries(ferry_replay PUBLIC ferry_verify)

# The programs that stand in for the user's under ferry replay. Only the second links HDF5.
add_library(ferry_replay_stage STATIC stage/port.c stage/stage.c)
target_link_libraries(ferry_replay_stage PUBLIC ferry_image ferry_record ferry::cuda_headers
                      ${CMAKE_DL_LIBS})
add_executable(ferry-replay stage/main.c)
target_link_libraries(ferry-replay PRIVATE ferry_replay_stage)
add_executable(ferry-replay-save stage/save.c stage/views.c)
target_link_libraries(ferry-replay-save PRIVATE ferry_replay_stage ferry_diff_hdf5)
set_target_properties(ferry-replay ferry-replay-save PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/ferry)
