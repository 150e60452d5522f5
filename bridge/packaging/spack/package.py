# SPDX-License-Identifier: Apache-2.0

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import *


class Ferry(CMakePackage):
    """Moves a CUDA C++ simulation to Rust one kernel at a time, and checks that its numbers held."""

    license("Apache-2.0")

    # There is no download. It is built from a clone: spack dev-build ferry@0.1.0
    has_code = False
    version("0.1.0")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("cxx", type="build")  # for the demangler in libsupc++
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("cuda@12.5:13", type=("build", "run"))
    depends_on("rust@1.91:", type=("build", "run"))

    depends_on("mpi")
    depends_on("hdf5@1.10.7: +mpi")
    depends_on("netcdf-c +mpi")
    depends_on("elfutils")
    depends_on("jansson")
    depends_on("libdeflate")
    depends_on("liblzf")
    depends_on("libpng")
    depends_on("libyaml")
    depends_on("xxhash")
    depends_on("zlib-api")

    # These two become part of libferry.so.
    depends_on("lz4 libs=shared,static +pic")
    depends_on("zstd libs=shared,static cflags=-fPIC")

    sanity_check_is_file = ["bin/ferry", "lib/libferry.so", "share/ferry/shadow.ptx"]

    @run_before("cmake")
    def check_rust(self):
        if not self.spec["rust"].external:
            raise InstallError(
                "ferry needs a rustc with a shared libLLVM, and Spack links its own statically. "
                "Put one from rustup, Debian or conda-forge, with rust-src, on the PATH, and run: "
                "spack external find --not-buildable rust"
            )

    def cmake_args(self):
        return [
            self.define("FERRY_TESTS", False),
            self.define("FERRY_NVCC", self.spec["cuda"].prefix.bin.nvcc),
        ]
