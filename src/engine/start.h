/* Makes generation 0 from the soup, the pattern and the flips, which are the cells that start.flip inverts.
 * Calls are collective unless they say otherwise. */
#pragma once

#include "config/request.h"
#include "pattern/pattern.h"
#include "subdomain.h"

/* A checkpoint or a snapshot that is open on all ranks. Reading it is not collective. */
typedef struct {
    Universe universe;
    int64_t generation;
    CellSum sum;
    RegionReader reader;
    Region box;     /* the region that the state covers; on the plane, only a part of the reader's universe */
    Quadtree *tree; /* the tree that the reader reads, or NULL if the state has plain cells */
} SavedState;

/* How to read saved states. The engine knows no HDF5, so whoever does passes this in. */
typedef struct {
    bool (*recognises)(const char *path); /* not collective */
    bool (*open)(Team *team, const char *path, SavedState *state, Error *error);
    void (*close)(SavedState *state);
} StateFormat;

/* The pattern of start.pattern, which is a text or a saved state. Initialise it as {0}. */
typedef struct {
    enum { PATTERN_ABSENT, PATTERN_TEXT, PATTERN_STATE } kind;
    Pattern *text; /* on rank 0 */
    const StateFormat *format;
    SavedState state;
    Extent size;
    int64_t population;
    uint64_t digest;
    Cell corner; /* where its top-left cell goes */
} StartPattern;

/* Opens the pattern that `value` names or spells. Only rank 0 passes a value, and NULL there means no
 * pattern. With a NULL `format`, saved states are refused. Call start_pattern_close after a failure too. */
bool start_pattern_open(StartPattern *pattern, Team *team, const char *value, const StateFormat *format,
                        const Log *log, Error *error);
void start_pattern_close(StartPattern *pattern);

/* Not collective. Makes a pattern of a state that the caller has opened, and will close. */
void start_pattern_from_state(StartPattern *pattern, const SavedState *state);

/* On rank 0, before placing: whether a run that recorded `digest` started from this pattern. If so, it is
 * placed as it was in that run; see pattern_adopt_digest. */
bool start_pattern_adopt_digest(StartPattern *pattern, uint64_t digest);

/* On rank 0: finds the corner, and refuses a pattern that does not fit there. */
bool start_pattern_place(StartPattern *pattern, const Settings *settings, Error *error);

/* On rank 0: the settings of a new run, in which the pattern fills in what the request leaves open. It also
 * places the pattern. */
bool start_resolve(StartPattern *pattern, const Request *request, Settings *settings, Error *error);

/* Gives the other ranks rank 0's settings, without the pattern and the flips. */
void start_share_settings(Team *team, Settings *settings);

/* Not collective. The density of generation 0, as far as it is known: the soup's, or else that of a
 * pattern which covers over a quarter of the universe. A smaller one leaves empty space, however full it is.
 */
double start_density(const StartPattern *pattern, const Settings *settings);

/* Fills a subdomain whose cells are all dead. This and start_pattern_open fail with LIFE_INTERRUPTED if the
 * poll of start/stoppable.h stops them. */
bool start_fill(Subdomain *own, const StartSettings *start, StartPattern *pattern, Error *error);
