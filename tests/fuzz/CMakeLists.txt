# These exist only in the build that tests/fuzz/run configures.
if(NOT CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
  return()
endif()

foreach(name capture fatbin manifest ptx)
  add_executable(fuzz_${name} ${name}.c fuzz.c)
  target_link_libraries(fuzz_${name} PRIVATE ferry_program)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_libraries(fuzz_capture PRIVATE ferry_record)
target_link_libraries(fuzz_ptx PRIVATE ferry_cpu_machine)
target_sources(fuzz_capture PRIVATE words.c)
target_sources(fuzz_ptx PRIVATE words.c)
target_sources(fuzz_manifest PRIVATE words.c)

file(COPY seeds/capture seeds/manifest DESTINATION seeds)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/seeds/ptx ${CMAKE_CURRENT_BINARY_DIR}/seeds/fatbin)

function(fuzz_seed target name)
  ferry_nvcc(seeds/${target}/${name} seeds/kernels.cu -arch=compute_75 ${ARGN})
  add_dependencies(fuzz_${target} tests_fuzz_seeds_${target}_${name})
endfunction()

fuzz_seed(ptx plain -ptx)
fuzz_seed(ptx lines -ptx -lineinfo)
fuzz_seed(fatbin plain -fatbin -no-compress)
fuzz_seed(fatbin packed -fatbin -Xfatbin=-compress-all)
execute_process(COMMAND ${FERRY_NVCC} --help OUTPUT_VARIABLE nvcc_help)
if(nvcc_help MATCHES "--compress-mode")
  fuzz_seed(fatbin lz4 -fatbin --compress-mode=speed)
endif()

add_executable(fuzz_text text.c fuzz.c)
target_link_libraries(fuzz_text PRIVATE ferry_diff)
target_link_options(fuzz_text PRIVATE -fsanitize=fuzzer)
file(COPY seeds/text DESTINATION seeds)

# Of verify, only the part that judges, since the whole would build libferry.so too.
set(judging judge/ports judge/shadow judge/trial verdict/shadow_text verdict/verdict verdict/json
    verdict/coverage verdict/text ../guard/wording)
list(TRANSFORM judging REPLACE ".+" "${PROJECT_SOURCE_DIR}/bridge/verify/\\0.c")
add_executable(fuzz_record record.c fuzz.c words.c ${judging})
target_link_libraries(fuzz_record PRIVATE ferry_report ferry::jansson)
target_link_options(fuzz_record PRIVATE -fsanitize=fuzzer)
add_executable(record_seed record_seed.c)
target_link_libraries(record_seed PRIVATE ferry_record)
add_custom_command(TARGET record_seed POST_BUILD COMMAND record_seed seeds/record)
add_dependencies(fuzz_record record_seed)
