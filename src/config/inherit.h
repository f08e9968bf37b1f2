/* What a new run takes from its pattern, and a restart from its checkpoint. Each is one more layer, below all
 * that the user gives. */
#pragma once

#include "resolve.h"

/* Merges the layers into `provisional`, the settings that are not yet checked, over what is inherited (see
 * provisional_merge). It warns where the settings overrule the pattern, and refuses those that contradict the
 * checkpoint. */
bool provisional_inherit(Provisional *provisional, Layers layers, const Inheritance *inherited, Error *error);
