legacy_program(euler2d solver.cu main.cpp)
