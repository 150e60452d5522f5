# Makes find_package(ferry) work on the build tree, as it does on an installation.

include(CMakePackageConfigHelpers)
set(package_folder ${PROJECT_BINARY_DIR}/lib/cmake/ferry)
configure_file(${CMAKE_CURRENT_LIST_DIR}/ferry-config.cmake ${package_folder}/ferry-config.cmake
               COPYONLY)
# No release breaks what was written for an earlier one.
write_basic_package_version_file(${package_folder}/ferry-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
