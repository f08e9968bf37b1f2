/* The JSON that life-mpi --benchmark prints. */
#pragma once

#include "job/program.h"

typedef struct {
    Outcome outcome;
    Plan plan;
    bool has_block;
    int64_t counted_population; /* by the kernels, where the outcome's comes with the checksum */
} JobResult;

enum { BENCHMARK_CASES = 2 };

typedef struct {
    const char *name;
    Settings settings;
    JobResult result;
    bool is_verified;
} BenchmarkCase;

/* Collective; rank 0 prints. The first case gives the headline figures. */
bool benchmark_report(const Program *program, const BenchmarkCase cases[BENCHMARK_CASES], Error *error);
