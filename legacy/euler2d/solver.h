// The Euler equations of an ideal gas in the unit square, between walls.
#ifndef EULER2D_SOLVER_H
#define EULER2D_SOLVER_H

#include <memory>
#include <vector>

namespace hydro
{

struct Gas {
    double gamma;
};

struct Primitive {
    double rho, u, v, p;
};

// One rank's rows.
struct Grid {
    int nx, ny;
    int first_row;
    double dx, dy;
};

// The line a x + b y = c.
struct Diaphragm {
    double a, b, c;
};

struct Problem {
    const char *name;
    Gas gas;
    Diaphragm diaphragm;
    Primitive sides[2]; // below the line, and above it
};

// One rank's rows of the conserved variables. Momentum has x and y for each cell.
struct Fields {
    std::vector<double> rho, momentum, energy;
};

// All calls are collective.
class Solver
{
  public:
    Solver(const Problem &problem, Grid grid);
    ~Solver();

    // Takes the longest step that is stable, up to `limit`, and returns its length.
    double advance(double limit);
    Fields fields() const;

  private:
    double stable_step();
    void exchange_rows(int first_row, int to, int first_ghost, int from);
    template <int AXIS> void sweep();

    const Grid grid;
    struct Arrays;
    std::unique_ptr<Arrays> device;
    bool x_first = true;
};

} // namespace hydro

#endif
