// What each of the lab's MPI programs needs.
#ifndef COMMON_JOB_H
#define COMMON_JOB_H

#include <mpi.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

// The program's name, which it defines.
extern const char PROGRAM[];

// Prints the message and ends the whole job with status 1.
[[noreturn]] __attribute__((format(printf, 1, 2))) inline void die(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    std::fprintf(stderr, "%s: %s\n", PROGRAM, message);
    MPI_Abort(MPI_COMM_WORLD, 1);
    std::exit(1);
}

inline int world_rank()
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

inline int world_size()
{
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks;
}

// Where a rank's even share of `total` things begins.
inline int share_start(int total, int rank, int ranks)
{
    return int(long(total) * rank / ranks);
}

#endif
