#pragma once

#include "config/values/number.h"
