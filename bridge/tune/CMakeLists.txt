# The command, which ferry links, and the search, which has a process of its own for each kernel.
ferry_library(ferry_tune EXCEPT "part/.*" USES ferry_compile ferry_replay)
add_library(ferry_tune_search STATIC part/bench.c part/candidates.c part/search.c part/times.c)
target_link_libraries(ferry_tune_search PUBLIC ferry_replay_stage ferry_protocol)
ferry_helper(ferry-tune SOURCES part/main.c USES ferry_tune_search)
