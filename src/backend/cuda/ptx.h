/* The kernels as PTX, the assembly language that the driver compiles for whatever GPU it finds. */
#pragma once

#include "rule/stencil.h"

/* What nvcc made of kernels/kernels.cu. Both are empty in a build without nvcc. */
extern const char life_ptx[], circuit_ptx[];

/* Returns `circuit_ptx` with the gates of this rule's table written in. Pass the result to free(). Returns
 * NULL if memory is short. */
char *ptx_for_table(const bool next[NEIGHBOURHOODS], Error *error);
