/* The version of this release. */
#pragma once

#define SOFTWARE_VERSION "1.3.0"
