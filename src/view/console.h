/* Finds the terminal that the user sees standard output on. Under mpirun a rank's own output is always a
 * pseudo-terminal of no size, whether mpirun's goes to a screen or to a log. */
#pragma once

#include "model/geometry.h"

#include <sys/types.h>

typedef struct {
    int descriptor;  /* open for writing; -1 unless output is known to reach a screen */
    bool is_relayed; /* standard input and output go through mpirun */
    bool has_keys;   /* what is typed there arrives on standard input */
    pid_t job;       /* the process group that the shell started */
} Console;

Console console_find(void);

/* Whether the job is in the terminal's foreground. It is false if there is no terminal. */
bool console_is_in_foreground(const Console *console);

/* The terminal's size in characters, or 24 x 80 if that is not known. */
Extent console_size(const Console *console);

void console_close(Console *console);
