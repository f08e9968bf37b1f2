/* A lone run of life-mpi, from the command line to the end of its log. */
#pragma once

#include "job/program.h"

/* Collective, with the same result on all ranks. Only rank 0 has the request. */
bool run_command(Program *program, const Request *request, Error *error);
