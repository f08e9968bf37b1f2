/* What a request is made of, for the files of this folder. */
#pragma once

#include "ini_file.h"

#include "resolve.h"

/* The layers, from the weakest to the strongest. DEFAULTS has what the program sets in place of the
 * table's defaults. STORED_STUDY has the used.ini of a study that is restarted. MEMBER has what a study
 * sets for one of its members. */
enum { DEFAULTS, STORED_STUDY, CONFIG_FILE, COMMAND_LINE, MEMBER, LAYER_COUNT };

struct Request {
    const Log *log;
    Options options;
    Layer layers[LAYER_COUNT];
    Provisional defaults, preview;
};

static inline Layers layers_of(const struct Request *request)
{
    return (Layers){request->layers, LAYER_COUNT, request->log};
}

/* Returns a request that has no settings in it, or NULL on failure. */
struct Request *request_create(const Log *log, Error *error);
