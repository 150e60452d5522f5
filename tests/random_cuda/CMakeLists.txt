add_executable(random_cuda generator.c operators.c expressions.c calls.c statements.c loops.c
               declarations.c templates.c)
target_link_libraries(random_cuda PRIVATE ferry_base)
