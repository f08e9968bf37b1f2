#include "job/census_command.h"

#include "census_destination.h"

#include "base/text.h"
#include "base/version.h"
#include "base/words.h"
#include "base/write.h"
#include "census/census.h"
#include "comm/launch.h"
#include "job/print.h"
#include "store/directory/directory.h"
#include "store/hdf/provenance.h"

#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "Usage: [mpirun -n RANKS] life-census STATE [--output FILE.csv]\n"
    "\n"
    "Counts the still lifes, oscillators and spaceships in a checkpoint or snapshot, under its own\n"
    "rule and boundary. A directory means its newest state. The rule must have Moore neighbours and\n"
    "no B0. The result is CSV: apgcode,name,period,count. The row `unsettled` counts the groups of\n"
    "cells that do not repeat within 64 generations.\n"
    "\n"
    "  -o, --output FILE  write to FILE, not to stdout; a run's census.csv appears in its report\n"
    "  -h, --help         show this text\n"
    "      --version      show the versions of the program, MPI and HDF5\n"
    "\n"
    "Exit status: 0 done, 1 a damaged state or a failed write, 2 bad input.\n";

static bool set_path(Path *path, const char *text, const char *role, Error *error)
{
    if (!text || !*text)
        return refuse(error, "%s needs a file name; see --help", role);
    if (*path->text)
        return refuse(error, "%s is given twice, as '%s' and as '%s'; see --help", role,
                      excerpt(path->text).text, excerpt(text).text);
    if (strlen(text) >= PATH_MAX)
        return refuse(error, "%s has too long a name: %s", role, excerpt(text).text);
    memcpy(path->text, text, strlen(text) + 1);
    return true;
}

static bool is_option(const char *argument, const char *brief, const char *full)
{
    return strcmp(argument, brief) == 0 || strcmp(argument, full) == 0;
}

static bool read_arguments(int argc, char **argv, CensusCommand *command, Error *error)
{
    static const char joined[] = "--output=";
    bool ok = true;
    for (int i = 1; ok && i < argc && !command->is_answered; i++) {
        const char *argument = argv[i];
        if (is_option(argument, "-h", "--help")) {
            command->is_answered = true;
            ok = print_whole(error, "%s", HELP);
        } else if (strcmp(argument, "--version") == 0) {
            command->is_answered = true;
            ok = print_whole(error, "life-census %s\nMPI:  %s\nHDF5: %s\n", SOFTWARE_VERSION,
                             launch_library().text, store_library());
        } else if (is_option(argument, "-o", "--output")) {
            bool has_value = i + 1 < argc && argv[i + 1][0] != '-';
            ok = set_path(&command->output, has_value ? argv[++i] : NULL, "--output", error);
        } else if (strncmp(argument, joined, strlen(joined)) == 0) {
            ok = set_path(&command->output, argument + strlen(joined), "--output", error);
        } else if (*argument == '-') {
            ok = refuse(error, "unknown option '%s'; there are --output, --help and --version",
                        excerpt(argument).text);
        } else {
            ok = set_path(&command->state, argument, "the state", error);
        }
    }
    return ok;
}

static bool choose_newest_if_directory(Path *path, Error *error)
{
    FileStatus status;
    if (!file_status(path->text, &status, error))
        return false;
    if (!status.is_directory)
        return true;
    Listing listing;
    if (!directory_list(path->text, &listing, error))
        return false;
    bool snapshot_is_newer =
        listing_newest(&listing, STATE_SNAPSHOT) > listing_newest(&listing, STATE_CHECKPOINT);
    StateKind kind = snapshot_is_newer ? STATE_SNAPSHOT : STATE_CHECKPOINT;
    int64_t generation = listing_newest(&listing, kind);
    listing_free(&listing);
    if (generation < 0)
        return refuse(error, "%s holds no checkpoint or snapshot; name a state, or a run's output directory",
                      path->text);
    *path = state_path(path->text, kind, generation);
    return true;
}

bool census_command_read(int argc, char **argv, CensusCommand *command, Error *error)
{
    *command = (CensusCommand){0};
    if (!read_arguments(argc, argv, command, error))
        return false;
    if (command->is_answered)
        return true;
    if (!*command->state.text)
        return refuse(error, "name a checkpoint, a snapshot or a run's output directory; see --help");
    return choose_newest_if_directory(&command->state, error) &&
           (!*command->output.text || destination_check(command->output.text, error));
}

bool census_command_write(const CensusCommand *command, const LifeCensus *census, Error *error)
{
    Text text = {0};
    text_printf(&text, "apgcode,name,period,count\n");
    census_write_rows(census, &text);
    char *csv = text_finish(&text, error);
    bool ok = csv && (*command->output.text ? file_write_text(command->output.text, csv, error)
                                            : print_whole(error, "%s", csv));
    free(csv);
    return ok;
}
