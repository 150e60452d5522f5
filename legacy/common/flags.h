// Command lines of the form --flag value. All ranks read the same one, so all stop together.
#ifndef COMMON_FLAGS_H
#define COMMON_FLAGS_H

#include "job.h"

#include <string>

class Flags
{
  public:
    Flags(int argc, char **argv, const char *usage) : at(argv), end(argv + argc), usage(usage)
    {
    }

    // Moves on to the next flag, if there is one.
    bool next()
    {
        if (++at == end) {
            return false;
        }
        flag = *at;
        return true;
    }

    bool is(const char *name) const
    {
        return flag == name;
    }

    std::string text()
    {
        if (++at == end) {
            stop(flag + " needs a value");
        }
        return *at;
    }

    int whole_number(long least, long most = 100000000)
    {
        const std::string value = text();
        char *rest;
        const long number = std::strtol(value.c_str(), &rest, 10);
        if (value.empty() || *rest || number < least || number > most) {
            stop(flag + " takes a whole number from " + std::to_string(least) + " to " +
                 std::to_string(most) + ", not '" + value + "'");
        }
        return int(number);
    }

    double positive_number()
    {
        const std::string value = text();
        char *rest;
        const double number = std::strtod(value.c_str(), &rest);
        if (*rest || !(number > 0 && number < 1e100)) {
            stop(flag + " takes a positive number, not '" + value + "'");
        }
        return number;
    }

    // For a flag that the program does not know, which may be --help.
    [[noreturn]] void reject() const
    {
        stop(is("--help") ? "" : "unknown flag " + flag);
    }

    // With no problem, this is --help.
    [[noreturn]] void stop(const std::string &problem) const
    {
        if (world_rank() == 0 && problem.empty()) {
            std::fputs(usage, stdout);
        } else if (world_rank() == 0) {
            std::fprintf(stderr, "%s: %s\n%s", PROGRAM, problem.c_str(), usage);
        }
        MPI_Finalize();
        std::exit(problem.empty() ? 0 : 2);
    }

  private:
    char **at, **end;
    const char *usage;
    std::string flag;
};

#endif
