// The exact solution of a shock tube whose gas starts at rest, with the higher pressure on the
// left.
#ifndef EULER2D_EXACT_H
#define EULER2D_EXACT_H

#include "solver.h"

#include <cmath>

class ShockTube
{
  public:
    explicit ShockTube(const hydro::Problem &problem)
        : gamma(problem.gas.gamma), left(problem.sides[0]), right(problem.sides[1]),
          sound(std::sqrt(gamma * left.p / left.rho))
    {
        // The rarefaction and the shock must leave the gas between them at one velocity.
        double low = right.p, high = left.p;
        for (int i = 0; i < 60; i++) {
            p = 0.5 * (low + high);
            u = 2 * sound / (gamma - 1) * (1 - std::pow(p / left.p, (gamma - 1) / (2 * gamma)));
            const double shocked =
                (p - right.p) *
                std::sqrt(2 / right.rho / ((gamma + 1) * p + (gamma - 1) * right.p));
            (shocked < u ? low : high) = p;
        }
    }

    // At the distance from the diaphragm that is `speed` times the time.
    double density(double speed) const
    {
        if (speed < u) {
            const double velocity = std::fmin(std::fmax(2 / (gamma + 1) * (sound + speed), 0), u);
            return left.rho * std::pow(1 - (gamma - 1) / 2 * velocity / sound, 2 / (gamma - 1));
        }
        const double shock = (p - right.p) / (right.rho * u);
        return speed < shock ? right.rho * shock / (shock - u) : right.rho;
    }

    double p, u; // between the rarefaction and the shock

  private:
    const double gamma;
    const hydro::Primitive left, right;
    const double sound;
};

#endif
