#pragma once

#define SOFTWARE_VERSION "1.2.0"
