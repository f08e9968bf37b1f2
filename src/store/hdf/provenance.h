/* What every file says about the run that it belongs to. */
#pragma once

#include "model/universe.h"

typedef struct {
    Universe universe;
    uint64_t pattern_digest; /* 0 without a pattern */
    char *config;            /* the text of used.ini; only rank 0 has it */
    bool has_tally;          /* a study with keep_members = no */
    bool is_version_4; /* the file holds a tree, or a study that earlier format versions cannot describe */
} Provenance;

/* Frees the config. Calling it twice is harmless. */
void provenance_free(Provenance *provenance);

/* The result of reading a file. A file is corrupt only if its content was read and fails a check. An error
 * from the system or from MPI makes it unreadable, which may pass, and says nothing about the content. A
 * foreign file is some other kind of HDF5 file. */
typedef enum { FILE_UNREADABLE, FILE_GOOD, FILE_CORRUPT, FILE_FOREIGN, FILE_TOO_NEW } Verdict;

/* On rank 0: the most that a file takes on disk besides its datasets. */
int64_t provenance_bytes(const Provenance *provenance);

/* Such as "HDF5 1.10.8". Needs no MPI. */
const char *store_library(void);

/* For a program that is about to end. HDF5 leaks what it had read of a corrupt header, and would otherwise
 * print "infinite loop closing library" as it shuts down. */
void store_silence_library(void);

/* Whether a file is stuck open after a failure. Shutting MPI down in order could hang on it. */
bool store_has_open_files(void);
