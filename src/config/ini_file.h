/* Reads a config file into a layer of settings. */
#pragma once

#include "layer.h"

/* Adds the file's settings to the layer. Messages about a setting name the file and the line. */
bool layer_read_file(Layer *layer, const char *path, Error *error);

/* The same for a config in memory. Messages use `name` in place of a file's name. */
bool layer_read_text(Layer *layer, const char *text, const char *name, Error *error);
