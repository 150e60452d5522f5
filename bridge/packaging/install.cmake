# What cmake --install copies. The folders are fixed, and no file names the prefix: ferry finds its
# parts relative to itself, so an installation can be moved.

set(packaging ${CMAKE_CURRENT_LIST_DIR})
set(helpers ferry-diff ferry-inspect ferry-ledger ferry-pmix ferry-replay ferry-replay-save ferry-replay-vary
            ferry-prove ferry-sample ferry-tune)
if(FERRY_CLANG)
  list(APPEND helpers ferry-clang)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ferry/clang DESTINATION share/ferry)
endif()
set(stand_ins ferry_cpu_driver ferry_cpu_runtime12 ferry_cpu_runtime13)

# The programs remember where HDF5 and MPI were found, as a cluster's modules need. They are linked
# so from the start, or CMake would leave the working folder on the build tree's search path.
set(binaries ferry ferry_preload ferry_tracker ${helpers} ${stand_ins})
set_target_properties(${binaries} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                      BUILD_WITH_INSTALL_RPATH ON)

# CMake leaves folders of the project out of that, such as the build/conda of examples/setup.sh.
cmake_path(GET MPI_mpi_LIBRARY PARENT_PATH libraries)
cmake_path(IS_PREFIX PROJECT_SOURCE_DIR "${libraries}" in_source)
cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${libraries}" in_build)
if(in_source OR in_build)
  set_property(TARGET ${binaries} APPEND PROPERTY INSTALL_RPATH ${libraries})
  install(CODE "message(WARNING [[This ferry needs the libraries in ${libraries}. Keep that folder,
                                  or build ferry with libraries from outside its own tree.]])")
endif()

install(TARGETS ferry DESTINATION bin)
install(FILES ${PROJECT_BINARY_DIR}/bin/cargo-ferry DESTINATION bin)
install(TARGETS ${helpers} DESTINATION libexec/ferry)
install(TARGETS ferry_preload DESTINATION lib)
install(FILES ${PROJECT_BINARY_DIR}/lib/libferry_link.a DESTINATION lib)
install(TARGETS ferry_tracker DESTINATION lib/ferry)
install(TARGETS ${stand_ins} ferry_cpu_alias DESTINATION lib/ferry/cpu)
foreach(stand_in ${stand_ins})
  install(FILES $<TARGET_FILE_DIR:${stand_in}>/ferry-$<TARGET_FILE_NAME:${stand_in}>
          DESTINATION lib/ferry/cpu)
endforeach()
install(DIRECTORY bridge/include/ferry DESTINATION include)
if(FERRY_SHADOW)
  add_executable(ferry-relocate ${packaging}/relocate.c)
  target_link_libraries(ferry-relocate PRIVATE ferry_program)
  set_target_properties(ferry-relocate PROPERTIES RUNTIME_OUTPUT_DIRECTORY bridge)
  set(built ${PROJECT_BINARY_DIR}/share/ferry/shadow.ptx)
  add_custom_command(OUTPUT bridge/shadow.ptx DEPENDS ferry-relocate share_ferry_shadow_ptx ${built}
                     COMMAND ferry-relocate ${built} bridge/shadow.ptx ${PROJECT_SOURCE_DIR}/
                     VERBATIM)
  ferry_always_build(bridge/shadow.ptx)
  install(FILES ${PROJECT_BINARY_DIR}/bridge/shadow.ptx DESTINATION share/ferry)
endif()

# The two crates, in a workspace without the ports. Its lock file has to be exact, since cargo
# cannot correct one in a read-only prefix.
set(workspace ${PROJECT_BINARY_DIR}/bridge/workspace)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels/Cargo.toml kernels/Cargo.lock)
file(READ kernels/Cargo.toml manifest)
string(REGEX REPLACE "members = \\[[^]]*]" "members = [\"ferry\", \"ferry-macros\"]" manifest
       "${manifest}")
file(READ kernels/Cargo.lock whole_lock)
string(REGEX MATCH "^([^\n]+\n)+" lock "${whole_lock}")
foreach(crate ferry ferry-macros)
  string(REGEX MATCH "\n\\[\\[package]]\nname = \"${crate}\"\n([^\n]+\n)+" package "${whole_lock}")
  string(APPEND lock "${package}")
  install(FILES kernels/${crate}/Cargo.toml DESTINATION share/ferry/kernels/${crate})
  install(DIRECTORY kernels/${crate}/src DESTINATION share/ferry/kernels/${crate})
endforeach()
file(CONFIGURE OUTPUT ${workspace}/Cargo.toml CONTENT "${manifest}" @ONLY)
file(CONFIGURE OUTPUT ${workspace}/Cargo.lock CONTENT "${lock}" @ONLY)
install(DIRECTORY ${workspace}/ DESTINATION share/ferry/kernels)

# These work in the build tree too.
configure_file(${packaging}/ferry.pc.in lib/pkgconfig/ferry.pc @ONLY)
configure_file(${packaging}/ferry-link.pc.in lib/pkgconfig/ferry-link.pc @ONLY)
configure_file(${packaging}/modulefile.in share/ferry/modulefiles/ferry/${PROJECT_VERSION} @ONLY)
foreach(folder lib/cmake/ferry lib/pkgconfig share/bash-completion share/ferry/cudarc
               share/ferry/modulefiles share/man)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${folder}/ DESTINATION ${folder})
endforeach()

install(FILES LICENSE README.md DESTINATION share/doc/ferry)
install(DIRECTORY docs DESTINATION share/doc/ferry)
install(DIRECTORY examples/slurm DESTINATION share/doc/ferry/examples USE_SOURCE_PERMISSIONS)
