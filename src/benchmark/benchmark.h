/* life-mpi --benchmark computes a fixed amount of work, verifies the result, and prints the speed and the
 * machine as JSON. docs/reference/performance.md describes the work and the keys. */
#pragma once

#include "job/program.h"

/* Collective. Only rank 0 has the request. */
bool benchmark_run(Program *program, Request *request, Error *error);
