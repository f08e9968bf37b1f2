#pragma once

#include "layer.h"

/* Adds a config file. */
bool layer_read_file(Layer *layer, const char *path, Error *error);

/* Adds config text; `name` is for messages. */
bool layer_read_text(Layer *layer, const char *text, const char *name, Error *error);
