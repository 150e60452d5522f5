# diff_fixtures is declared in unit/diff, which the sanitizer build has too.
foreach(tool write_file random_files)
  add_executable(diff_${tool} ${tool}.c)
  target_link_libraries(diff_${tool} PRIVATE diff_fixtures)
  set_target_properties(diff_${tool} PROPERTIES OUTPUT_NAME ${tool})
endforeach()
