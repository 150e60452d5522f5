// du/dt = laplacian(u), by forward Euler and the 7-point stencil.
#ifndef HEAT3D_SOLVER_H
#define HEAT3D_SOLVER_H

#include "domain.h"

#include <vector>

// A rank's block on the host, ghosts included.
using Field = std::vector<double>;

class Solver
{
  public:
    explicit Solver(const Domain &domain);
    ~Solver();
    Solver(const Solver &) = delete;
    Solver &operator=(const Solver &) = delete;

    void start_from_modes();
    void start_from(const Field &field);
    void advance();

    double time_step() const;
    // The mean of u squared over the whole cube. Collective.
    double energy();
    Field field() const;

  private:
    void exchange_halos();

    const Domain &domain;
    double *u, *next;
    double *partial;
    // All six faces, one after another; face 2 * axis + side begins at face_start of that index.
    int face_start[7];
    double *faces;
    std::vector<double> outgoing, incoming;
};

#endif
