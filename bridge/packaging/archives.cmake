# What cpack makes: a .tar.gz that unpacks anywhere and, where dpkg is at hand, a .deb for /usr.

set(CPACK_GENERATOR TGZ)
find_program(FERRY_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(FERRY_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_FILE_NAME ferry-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_VENDOR "ferry's maintainers")
set(CPACK_PACKAGE_CONTACT "ferry's maintainers" CACHE STRING "Who answers for the packages")
set(CPACK_PACKAGE_DESCRIPTION
    "ferry compiles a Rust kernel to PTX, swaps it in behind the C++ kernel's own
signature in the unmodified program, and checks that the numbers held.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(\\.git$|\\.git/|build/|kernels/target/)")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see a library that is loaded on demand.
file(REAL_PATH ${FERRY_NETCDF_LIBRARY} netcdf)
if(netcdf MATCHES "/libnetcdf_mpi\\.so\\.([0-9]+)")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libnetcdf-mpi-${CMAKE_MATCH_1})
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "rustc-web | rustc (>= 1.91), cargo-web | cargo, \
rust-web-src | rust-src, bash-completion")
if(FERRY_CLANG)
  # Clang's own headers, which dpkg-shlibdeps cannot see the need for.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libclang-common-${ferry_clang_release}-dev, g++")
endif()

include(CPack)
