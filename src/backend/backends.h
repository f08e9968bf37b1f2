/* The choice of a back end, and what can be asked of one before it has a block. */
#pragma once

#include "backend/types.h"

/* The fastest back end with this name, or of all for "auto", that can run the rule here. "cuda+cpu" is "cuda"
 * for as many of a node's ranks as it has GPUs, and "auto" for the others. NULL on failure. */
const Backend *backend_choose(const char *name, const Stencil *stencil, Error *error);

/* For planning a job that will run elsewhere: the back end of a device with this name, if it could run the
 * rule, whether or not this machine has the device. Otherwise NULL. */
const Backend *backend_of_absent_device(const char *name, const Stencil *stencil);

/* Has a device compile the rule and step a few cells beside the reference. Once that has gone well, it
 * returns at once for that rule. */
bool backend_check(const Backend *backend, const Stencil *stencil, Error *error);

const char *backend_name(const Backend *backend);
const char *backend_device(const Backend *backend); /* its name, or NULL if the cells are on the host */
bool backend_can_skip(const Backend *backend);
bool backend_leaps(const Backend *backend); /* see block_leap() */
bool backend_has_gpu_code(void);

/* All that this machine can run, from index 0 on, and then NULL. Several may have the same name. */
const Backend *backend_at(int index);

/* The names that "auto" chooses among on this machine, such as "avx2 portable". Scripts run real work on each
 * of them, so the reference is left out. */
Excerpt backend_names(void);

/* About how many times as long as under B3/S23 on a CPU a cell's update takes. It errs on the slow side. */
int64_t backend_update_cost(const Backend *backend, const Stencil *stencil);

/* The cell updates a second that one core or GPU would reach if it did nothing but the rule's logic, or 0 if
 * that is unknown. A core's is measured, so the call takes a moment. */
double backend_logic_peak(const Backend *backend, const Stencil *stencil);
