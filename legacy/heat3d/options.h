#ifndef HEAT3D_OPTIONS_H
#define HEAT3D_OPTIONS_H

#include <string>

struct Options {
    int size = 64;
    int steps = 100;
    int snapshots = 0;
    bool timing = false;
    bool no_output = false;
    std::string output = "heat.h5";
    std::string restart;
};

// Ends the program on --help or a mistake.
Options parse_options(int argc, char **argv);

#endif
