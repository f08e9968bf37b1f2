/* life-census: counts the objects in a saved state. Rank 0 reads the arguments and writes the answer. */
#include "base/version.h"
#include "census/census.h"
#include "job/print.h"
#include "job/program.h"
#include "store/directory/directory.h"
#include "store/state/state.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

static const char HELP[] =
    "Usage: life-census STATE [--output FILE.csv]\n"
    "\n"
    "Splits a checkpoint or snapshot into still lifes, oscillators and spaceships, and prints CSV\n"
    "with the columns apgcode,name,period,count, commonest first. A directory means its newest\n"
    "state. Under mpirun, the ranks share the work.\n"
    "\n"
    "An object is a group of cells that evolves alone as it does in the universe, so a traffic\n"
    "light is four blinkers, and a beacon is one object. It has the same code in every phase, and\n"
    "an empty name if it has no known one. The row `unsettled` counts the groups that do not repeat\n"
    "within 64 generations.\n"
    "\n"
    "The state's rule may be non-totalistic. It must have two states, Moore neighbours, no B0 and\n"
    "no chance.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE  write to FILE, not to standard output. As census.csv in the run's\n"
    "                     directory, it appears in life-analysis report; census.csv.state then\n"
    "                     records which state was counted\n"
    "  -h, --help         show this text\n"
    "      --version      show the versions of the program, MPI and HDF5\n"
    "\n"
    "Exit status:\n"
    "  0  done\n"
    "  1  a damaged state, or a failed write\n"
    "  2  bad input\n";

/* Plain data, so that it can be broadcast. */
typedef struct {
    Path state;
    Path output;      /* empty for standard output */
    bool is_answered; /* by --help or --version */
} Arguments;

static bool set_path(Path *path, const char *text, const char *role, Error *error)
{
    if (!text || !*text)
        return refuse(error, "%s needs a file name; see --help", role);
    if (*path->text)
        return refuse(error, "%s is given twice, as '%s' and as '%s'; see --help", role,
                      excerpt(path->text).text, excerpt(text).text);
    if (strlen(text) >= PATH_MAX)
        return refuse(error, "%s has too long a name: %s", role, excerpt(text).text);
    *path = path_with_suffix(text, "");
    return true;
}

static bool read_arguments(int argc, char **argv, Arguments *arguments, Error *error)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, ":o:h", options, NULL)) != -1;) {
        arguments->is_answered = option == 'h' || option == 'V';
        if (option == 'h')
            return print_whole(error, "%s", HELP);
        if (option == 'V')
            return print_whole(error, "life-census %s\nMPI:  %s\nHDF5: %s\n", SOFTWARE_VERSION,
                               launch_library().text, store_library());
        if (option == '?')
            return refuse(error, "unknown option '%s'; there are --output, --help and --version",
                          optopt ? short_text("-%c", optopt).text : excerpt(argv[optind - 1]).text);
        TRY(set_path(&arguments->output, option == 'o' ? optarg : NULL, "--output", error));
    }
    for (int i = optind; i < argc; i++)
        TRY(set_path(&arguments->state, argv[i], "the state", error));
    return *arguments->state.text ||
           refuse(error, "name a checkpoint, a snapshot or a run's output directory; see --help");
}

static bool choose_newest_if_directory(Path *path, Error *error)
{
    FileStatus status;
    TRY(file_status(path->text, &status, error));
    if (!status.is_directory)
        return true;
    Directory directory = {0};
    bool is_listed = directory_list(&directory, path->text, error);
    int64_t checkpoint = directory_newest(&directory, NAME_CHECKPOINT);
    int64_t snapshot = directory_newest(&directory, NAME_SNAPSHOT);
    directory_close(&directory);
    TRY(is_listed);
    if (checkpoint < 0 && snapshot < 0)
        return refuse(error, "%s holds no checkpoint or snapshot; name a state, or a run's output directory",
                      path->text);
    *path = state_path(path->text, snapshot > checkpoint ? NAME_SNAPSHOT : NAME_CHECKPOINT,
                       max64(checkpoint, snapshot));
    return true;
}

/* By name as well as by content, since a damaged state may yet be saved, and a missing one be written. */
static bool check_replaceable(const char *path, Error *error)
{
    const char *ending = strstr(basename(path), ".h5");
    if (name_parse(basename(path), &(Name){0}) ||
        (ending && (!ending[3] || !strcmp(ending + 3, PARTIAL_SUFFIX))) || state_has_signature(path))
        return refuse(
            error, "--output would replace %s, which is a run's data or named like it; try census.csv", path);
    /* Renaming onto a link or a device would put a file in its place. */
    struct stat status;
    return lstat(path, &status) != 0 || S_ISREG(status.st_mode) ||
           refuse(error, "--output: %s is not a plain file; name one, or leave the option out for stdout",
                  path);
}

static bool check_output(const char *path, Error *error)
{
    TRY(check_replaceable(path, error));
    TRY(check_replaceable(path_partial(path).text, error));
    if (partial_reserve(path, 0, error))
        return file_remove(path_partial(path).text, error);
    if (errno_blames_path(errno))
        error->status = STATUS_BAD_INPUT;
    return false;
}

/* All that can be refused before the cells are verified, which takes a while in a huge state. */
static bool prepare(int argc, char **argv, Arguments *arguments, Error *error)
{
    TRY(read_arguments(argc, argv, arguments, error));
    if (arguments->is_answered)
        return true;
    TRY(choose_newest_if_directory(&arguments->state, error));
    TRY(!*arguments->output.text || check_output(arguments->output.text, error));
    StateHeader header;
    TRY(state_read_header(arguments->state.text, &header, error));
    bool ok = census_check(&header.provenance.universe, arguments->state.text, error);
    state_header_free(&header);
    return ok;
}

/* A run's census.csv outlives --overwrite and --restart. So the analysis is told which state was counted: its
 * generation and checksum, and the CRC-32 of the CSV, in case that is replaced by other means. */
static bool mark_state(const char *path, const char *csv, const SavedState *state, Error *error)
{
    if (strcmp(basename(path), "census.csv") != 0)
        return true;
    char line[64];
    (void)snprintf(line, sizeof line, "%" PRId64 " %s %08lx\n", state->generation,
                   checksum_text(state->sum, state->generation, &state->universe).text,
                   crc32_z(0, (const Bytef *)csv, strlen(csv)));
    return file_write_text(path_with_suffix(path, ".state").text, line, error);
}

static bool write_census(const char *path, const LifeCensus *census, const SavedState *state, Error *error)
{
    Text text = {0};
    text_printf(&text, "apgcode,name,period,count\n");
    census_write_rows(census, &text);
    char *csv = text_finish(&text, error);
    TRY(csv);
    bool ok = *path ? mark_state(path, csv, state, error) && file_write_text(path, csv, error)
                    : print_whole(error, "%s", csv);
    free(csv);
    return ok;
}

/* The cells stay in the file, so that a laptop can count a cluster's universe. */
static bool run(Launch *launch, int argc, char **argv, Error *error)
{
    Team *team = launch->team;
    Arguments arguments = {0};
    TRY(team_root_does(team, prepare(argc, argv, &arguments, error), error));
    team_broadcast(team, &arguments, sizeof arguments);
    if (arguments.is_answered)
        return true;
    SavedState state;
    TRY(state_format.open(team, arguments.state.text, &state, error));
    Stencil stencil;
    stencil_compile(&stencil, &state.universe);
    LifeCensus *census = census_take(team, &state.universe, &stencil, state.reader, error);
    /* A pager may hold up the printing for as long as its user likes. */
    launch_limit_stalls(launch, NEVER);
    bool ok =
        census && team_root_does(team, write_census(arguments.output.text, census, &state, error), error);
    state_format.close(&state);
    life_census_free(census);
    return ok;
}

int main(int argc, char **argv)
{
    Error error = {0};
    Program program;
    bool ok = program_start(&program, "life-census", &argc, &argv, &error) &&
              run(&program.launch, argc, argv, &error);
    program_exit(&program, ok ? NULL : &error);
}
