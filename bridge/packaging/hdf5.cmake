# Finds MPI and HDF5, the parallel one where there are two, and sets ferry_hdf5_includes and
# ferry_hdf5_libraries.
#
# pkg-config comes first. CMake's own module asks h5pcc, which fails in a folder whose path has a
# space.

find_package(MPI REQUIRED COMPONENTS C)
pkg_search_module(FERRY_HDF5 hdf5-openmpi hdf5)
if(FERRY_HDF5_FOUND)
  set(ferry_hdf5_includes ${FERRY_HDF5_INCLUDE_DIRS})
  set(ferry_hdf5_libraries ${FERRY_HDF5_LINK_LIBRARIES})
else()
  set(HDF5_PREFER_PARALLEL ON)
  find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
  set(ferry_hdf5_includes ${HDF5_C_INCLUDE_DIRS})
  set(ferry_hdf5_libraries ${HDF5_C_LIBRARIES})
endif()
