/* Finds where on the plane most cells are, so that a few escaping ships do not shrink the rest to a dot. */
#pragma once

#include "engine/subdomain.h"

typedef struct {
    Region bounds; /* of all cells */
    Region bulk;   /* of those that are not far from the majority */
    Cell median;   /* about half of the bulk's cells lie on each side of its row, and of its column */
} Focus;

/* Finds the focus of the present cells. It is collective. */
Focus focus_find(Subdomain *own, int64_t population);
