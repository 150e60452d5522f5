# The command, which ferry links, and the prover, which has a process of its own.
ferry_library(ferry_prove EXCEPT "(expr|execute|solve|part)/.*|prover.c" USES ferry_replay)
ferry_library(ferry_prover EXCEPT "(command|part)/.*" USES ferry_cpu_machine ferry_protocol m)
ferry_helper(ferry-prove SOURCES part/contents.c part/main.c USES ferry_prover ferry_replay_stage)
