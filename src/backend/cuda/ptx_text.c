/* Embeds the kernels' PTX in the program. The build writes the two included files, as lines of a string. */
#include "ptx.h"

const char life_ptx[] =
#include "LIFE.inc"
    "";

const char circuit_ptx[] =
#include "CIRCUIT.inc"
    "";
