ferry_library(ferry_replay EXCEPT "(stage|vary)/.*" USES ferry_verify)

# The programs that stand in for the user's under ferry replay. Only the second links HDF5.
add_library(ferry_replay_stage STATIC stage/port.c stage/stage.c stage/views.c vary/port_launch.c)
target_link_libraries(ferry_replay_stage PUBLIC ferry_program ferry_record)
ferry_helper(ferry-replay SOURCES stage/main.c USES ferry_replay_stage)
ferry_helper(ferry-replay-save SOURCES stage/save.c USES ferry_replay_stage ferry_diff_hdf5)
file(GLOB vary CONFIGURE_DEPENDS vary/*.c)
list(FILTER vary EXCLUDE REGEX port_launch)
ferry_helper(ferry-replay-vary SOURCES ${vary} USES ferry_replay_stage m)
