# The same program as CMakeLists.txt makes. It can be built from any folder, with make -f and a path
# that has no space.
here := $(dir $(lastword $(MAKEFILE_LIST)))
VPATH = $(here)../../legacy/heat3d
CRATE = $(here)../../kernels/heat3d
OBJECTS = solver.o domain.o io.o options.o main.o

HDF5 := $(shell pkg-config --exists hdf5-openmpi && echo hdf5-openmpi || echo hdf5)
INCLUDES := $(shell pkg-config --cflags-only-I $(HDF5) ompi-c)
LIBS := $(shell pkg-config --libs-only-L --libs-only-l $(HDF5) ompi-c)
# ferry reads the kernels' parameters from what -g adds.
COMPILE = nvcc -O3 -g -DOMPI_SKIP_MPICXX $(INCLUDES) -c $< -o $@

heat3d: $(OBJECTS) port.c
	nvcc $(NVCCFLAGS) $^ $(LIBS) $(shell pkg-config --libs ferry-link) -o $@

port.c: port.ptx $(OBJECTS)
	ferry link --kernels $^ -o $@

port.ptx: $(CRATE)/Cargo.toml $(wildcard $(CRATE)/src/*.rs)
	ferry build $(CRATE) -o $@

%.o: %.cu
	$(COMPILE)

%.o: %.cpp
	$(COMPILE)
