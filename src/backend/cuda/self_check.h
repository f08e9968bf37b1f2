/* The test that a GPU must pass before it is used for a rule. */
#pragma once

#include "backend/backend.h"
#include "backend/block.h"

/* Fails unless the back end gives what the reference gives, under this rule, on some small soups. */
bool self_check(const Backend *backend, const Stencil *stencil, Error *error);
