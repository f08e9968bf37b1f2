/* The choice of a back end, and what can be asked of one before it has a block. */
#pragma once

#include "backend/types.h"

/* Returns the fastest back end with this name that can run the rule on this machine. The name "auto" stands
 * for any of the automatic back ends. The name "cuda+cpu" means "cuda" for as many of a node's ranks as the
 * node has GPUs, and "auto" for the others. Returns NULL if the back end refuses the rule or cannot run
 * here. */
const Backend *backend_choose(const char *name, const Stencil *stencil, Error *error);

/* Serves to plan a job that will run on another machine. If the name is that of a device's back end which
 * could run the rule, this returns that back end, even if this machine lacks the device. Otherwise it returns
 * NULL. */
const Backend *backend_of_absent_device(const char *name, const Stencil *stencil);

/* Tests a device: it compiles the rule, steps a few cells, and must get what the reference back end gets.
 * Once a rule has passed, later calls return at once. A back end without a device always passes. */
bool backend_check(const Backend *backend, const Stencil *stencil, Error *error);

const char *backend_name(const Backend *backend);
const char *backend_device(const Backend *backend); /* its name, or NULL if the cells are on the host */
/* Whether the back end can pass over empty or settled regions. */
bool backend_can_skip(const Backend *backend);
bool backend_leaps(const Backend *backend); /* see block_leap() */
/* Whether this build has the CUDA kernels, which needs nvcc at build time. */
bool backend_has_gpu_code(void);

/* Lists the back ends that this machine can run, from index 0 on. Returns NULL after the last. Several may
 * have the same name. */
const Backend *backend_at(int index);

/* The names that "auto" chooses among on this machine, such as "avx2 portable". Scripts run real work on each
 * of them, so the reference is left out. */
Excerpt backend_names(void);

/* Estimates how many times longer a cell's update takes than under B3/S23 on a CPU. The estimate errs on the
 * slow side. */
int64_t backend_update_cost(const Backend *backend, const Stencil *stencil);

/* Returns the cell updates a second that one core or GPU would reach if it did nothing but the rule's logic,
 * or 0 if that is unknown. A core's figure is measured, so the call takes a moment. */
double backend_logic_peak(const Backend *backend, const Stencil *stencil);
