/* A layer is the settings that one place gives: a config file, the command line, the program, a pattern or
 * a checkpoint. resolve.h combines the layers. */
#pragma once

#include "base/log.h"
#include "table.h"

/* How and where a layer gives one setting. */
typedef struct {
    const Setting *written_as; /* the setting itself, or a shorthand for it; NULL where it is not given */
    char *text;                /* for messages; NULL from a pattern or a checkpoint */
    int64_t line;
} Given;

/* Start it as {0}, which stands for the command line. */
typedef struct {
    const Log *log;
    char *file;                 /* for messages */
    char *folder;               /* what its relative input paths start from, or NULL */
    bool is_from_program;       /* if so, a value replaces an earlier one, and messages name no place */
    bool is_from_library;       /* if so, messages name no place, and suggest no study */
    Provisional values;         /* the values of the settings that are given */
    Given given[MAX_SETTINGS];  /* indexed by the row in the table of settings */
    Given listed[MAX_SETTINGS]; /* a study's lists, which are checked when they are used */
} Layer;

/* layer_add parses a value and stores it. It refuses a bad value, and one that differs from a value that
 * the layer already has. layer_add_list only stores the text of a study's list. */
bool layer_add(Layer *layer, const Setting *setting, const char *text, int64_t line, Error *error);

bool layer_add_list(Layer *layer, const Setting *setting, const char *text, int64_t line, Error *error);

static inline bool layer_is_command_line(const Layer *layer)
{
    return !layer->file && !layer->is_from_program && !layer->is_from_library;
}

static inline const Given *layer_given(const Layer *layer, const Setting *setting)
{
    const Given *given = &layer->given[setting - setting_table];
    return given->written_as ? given : NULL;
}

/* Whether two layers that both give the setting give it the same value, however it is written. */
bool layers_give_same(const Layer *a, const Layer *b, const Setting *setting);

/* Puts the place, the name and the value of a given setting in front of the message. Always false. */
bool layer_blame(const Layer *layer, const Setting *setting, Error *error);
bool layer_blame_list(const Layer *layer, const Setting *setting, Error *error);

void given_free(Given *given);
void layer_free(Layer *layer);
