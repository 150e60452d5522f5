ferry_library(ferry_evidence EXCEPT main.c USES ferry_program ferry_record)
ferry_helper(ferry-ledger SOURCES main.c USES ferry_evidence)
