// Lennard-Jones particles of unit mass in a periodic cube, in reduced units.
#ifndef MD_SYSTEM_H
#define MD_SYSTEM_H

#include <vector>

constexpr double CUTOFF = 2.5;

struct Vector {
    double x, y, z;
};

struct Energy {
    double kinetic, potential; // for each particle, on average
};

// Positions are never folded back into the cube.
struct Particles {
    std::vector<Vector> position, velocity, force;
};

// Every rank has all the particles, and finds the forces from its share of the pairs. All calls are
// collective.
class System
{
  public:
    // The side must be at least three cutoffs.
    System(const Particles &start, double side);
    ~System();
    System(const System &) = delete;
    System &operator=(const System &) = delete;

    void advance(double dt);
    Energy energy() const;
    // Only this rank's share.
    Particles particles() const;

    // This rank's share of the particles.
    const int total, first, count;

  private:
    void find_forces();

    const double side;
    const int cells; // along each side
    Vector *position, *velocity, *force;
    double *potential;
    int *members;
};

#endif
