/* The observer that shows a running job to its user: frames on a display, or else its progress. */
#pragma once

#include "job/states.h"
#include "view/progress.h"
#include "view/viewer.h"

typedef struct {
    Printer *printer;
    bool is_quiet;
    States *states;     /* saves the snapshots that the viewer asks for, or NULL */
    Viewer *viewer;     /* on rank 0, with a display */
    Progress *progress; /* on rank 0, without one */
    int64_t next_frame; /* a generation, or FOREVER without a display */
    int64_t known_checkpoint;
    int64_t focused_generation; /* on the plane, the last whose focus the viewer was told, or -1 */
    bool viewer_has_quit;
} Watch;

/* Collective. A display may fail to open, so this comes before anything is written. */
bool watch_open(Watch *watch, const Job *job, Printer *printer, bool is_quiet, Error *error);

/* It should be the last observer, as a frame lasts as long as the viewer likes. */
void watch_observe(Watch *watch, Job *job, States *states);

/* Gives the screen back. It may be called again, and on a watch of all zeros. */
void watch_close(Watch *watch);
