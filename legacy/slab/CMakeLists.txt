legacy_program(slab transport.cu main.cpp)
