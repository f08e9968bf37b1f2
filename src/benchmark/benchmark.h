/* life-mpi --benchmark: fixed work, a verified result, and the machine, as JSON. docs/performance.md has the
 * work and the keys. */
#pragma once

#include "job/program.h"

/* Both are collective. */
bool benchmark_is_asked_for(const Program *program, int argc, char **argv);

/* Fails, after printing the JSON, if the result is not verified. */
bool benchmark_run(Program *program, int argc, char **argv, Error *error);
