/* Reads life-mpi's command line. */
#pragma once

#include "layer.h"

/* Sorts the command line into options, settings and the config file, which stays NULL if there is none. */
bool arguments_read(int argc, char **argv, Options *options, Layer *layer, const char **config, Error *error);

/* Adds one "section.key=value". */
bool arguments_read_setting(const char *argument, Layer *layer, Error *error);
