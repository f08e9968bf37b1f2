/* life-mpi --benchmark: fixed work, a verified result, and the machine, as JSON.
 * docs/reference/performance.md has the work and the keys. */
#pragma once

#include "job/program.h"

/* Collective. Only rank 0 has the request. */
bool benchmark_run(Program *program, Request *request, Error *error);
