// Conjugate gradients for Poisson's equation, with the rows of the grid shared among the ranks.
#ifndef CG_SOLVER_H
#define CG_SOLVER_H

#include <vector>

struct Solution {
    int first_row;
    std::vector<double> values;    // this rank's rows
    std::vector<double> residuals; // the norm after each iteration, over that of the right side
    double error;                  // the largest distance from the exact solution, in any rank
    bool used_nccl;
};

// Stops once the residual is below `tolerance`, or after `iterations`. Collective.
Solution solve(int size, int iterations, double tolerance, bool use_graph);

#endif
