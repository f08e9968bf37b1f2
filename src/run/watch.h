/* The observer that shows a running job to its user: frames on a display, or else its progress. */
#pragma once

#include "job/states.h"
#include "view/progress.h"
#include "view/viewer.h"

typedef struct {
    Printer *printer;
    bool is_quiet;
    States *states;             /* saves the snapshots that the viewer asks for, or NULL */
    Viewer *viewer;             /* on rank 0, with a display */
    Progress *progress;         /* on rank 0, without a display */
    int64_t next_frame;         /* a generation, or FOREVER without a display */
    int64_t known_checkpoint;   /* the last checkpoint that the viewer has announced */
    int64_t focused_generation; /* on the plane: when the viewer was last told where the cells are, or -1 */
    bool viewer_has_quit;
} Watch;

/* Collective. Opens the display, if the settings ask for one. That may fail, so call this before anything is
 * written. */
bool watch_open(Watch *watch, const Job *job, Printer *printer, bool is_quiet, Error *error);

/* Add this observer last. A frame lasts as long as the user likes, and the other observers should not wait
 * for it. */
void watch_observe(Watch *watch, Job *job, States *states);

/* Closes the display or the report of progress. It may be called twice, and on a watch of all zeros. */
void watch_close(Watch *watch);
