ferry_library(ferry_replay EXCEPT "(stage|vary)/.*" USES ferry_verify)

# The programs that stand in for the user's under ferry replay. Only the second links HDF5.
set(stage stage/port.c stage/stage.c)
ferry_helper(ferry-replay SOURCES ${stage} stage/main.c USES ferry_program ferry_record)
ferry_helper(ferry-replay-save SOURCES ${stage} stage/save.c stage/views.c
             USES ferry_program ferry_record ferry_diff_hdf5)
file(GLOB vary CONFIGURE_DEPENDS vary/*.c)
ferry_helper(ferry-replay-vary SOURCES ${stage} stage/views.c ${vary}
             USES ferry_program ferry_record m)
