// The part of the gas's physics that is still C++.
#pragma once

struct Sutherland {
    double scale, offset;
};

__device__ inline double viscosity(const Sutherland &law, double temperature)
{
    return law.scale * sqrt(temperature) / (1 + law.offset / temperature);
}
