/* The common names of objects, such as "block". */
#pragma once

#include "model/universe.h"

/* Returns an object's name, or "" if it has none. Only the objects of Conway's Life have names. */
const char *common_name(const char *apgcode, const Rule *rule);
