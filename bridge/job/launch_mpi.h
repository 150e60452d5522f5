/* Getting ferry's environment to the ranks that Open MPI starts on other nodes. srun and MPICH pass
 * on all of it by themselves. */
#ifndef FERRY_JOB_LAUNCH_MPI_H
#define FERRY_JOB_LAUNCH_MPI_H

#include "base/text.h"

/* Warns of a command that keeps ferry from doing so. */
void ferry_launch_mpi_check(const ferry_strings *command);

/* Adds the changes under which mpirun forwards each variable that `changes` sets. */
void ferry_launch_mpi_forward(const ferry_strings *command, ferry_strings *changes);

#endif
