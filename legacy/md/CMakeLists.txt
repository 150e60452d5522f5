legacy_program(md system.cu main.cpp)
