/* The text of life-mpi --help. The lines about the settings come from table.c. The script
 * jobs/packaging/man-page makes the man page from this text. */
#include "config/request.h"
#include "pattern/builtin.h"
#include "table.h"

#include <string.h>

static const char usage[] =
    "Usage: life-mpi [CONFIG.ini] [section.key=value ...] [options]\n"
    "\n"
    "Evolves a random soup or a pattern under the Game of Life or a related rule, and writes\n"
    "checkpoints and statistics as HDF5. For several ranks, start it with mpirun or srun.\n"
    "The results depend only on the [universe] and [start] settings. The number of ranks, the\n"
    "kernel and restarts change nothing in them. The command line overrides the config file,\n"
    "which overrides a checkpoint, which overrides the defaults.\n"
    "\n"
    "Options:\n"
    "  --restart[=FILE]  continue from the newest intact checkpoint, or from FILE; if there is\n"
    "                    no checkpoint, start at generation 0; a study computes the members\n"
    "                    that it still lacks\n"
    "  --overwrite       replace the run or the study in the output directory\n"
    "  --check[=RANKS]   check everything and print the plan, with the memory and disk that it\n"
    "                    needs; write nothing\n"
    "  --benchmark       run fixed, verified work and print its speed as JSON; any\n"
    "                    settings that you give change the work\n"
    "  --quiet           print only errors and warnings\n"
    "  --help            print this text\n"
    "  --version         print the versions, and the kernels that this CPU can run\n"
    "\n"
    "Settings:\n"
    "Each is shown with its default. In a config file, write key = value under [section].\n"
    "A duration is written as 90s, 23h30m or 2-12:00:00.\n"
    "N per decade means N times for each tenfold rise of the generation.\n";

static const char ending[] =
    "\n"
    "\n"
    "Studies:\n"
    "A study runs many universes, its members, in one job. To make one, give a setting a list\n"
    "of values as study.SECTION.KEY=LIST. A list is written as '256|512', 1..1000 or\n"
    "'0.1..0.5 by 0.1'. The study has a member for every combination of the lists' values.\n"
    "You can list run.generations and any setting of [universe] or [start].\n"
    "\n"
    "Signals:\n"
    "SIGUSR1, SIGTERM or SIGINT on any rank ends the job with a checkpoint and status 0.\n"
    "A second SIGINT quits at once. If you signal mpirun, use SIGUSR1. After SIGTERM or\n"
    "SIGINT, mpirun kills its ranks within two seconds.\n"
    "\n"
    "Files:\n"
    "These are in the output directory.\n"
    "\n"
    "  checkpoint-N.h5   the universe at generation N; only the newest few are kept\n"
    "  snapshot-N.h5     the same as a checkpoint, but never removed\n"
    "  statistics.h5     population, births, deaths and the population map\n"
    "  study.h5          the results of a study's members, in place of the files above\n"
    "  study-copy.h5     a second copy of study.h5, with study.keep_members=no\n"
    "  used.ini          every setting as used; as a config file it repeats the run\n"
    "  summary.json      how the last job ended\n"
    "  stop              create this file to make the job write a checkpoint and stop\n"
    "\n"
    "Under the installation's prefix, share/life-mpi has config files and Slurm scripts, and\n"
    "share/doc/life-mpi has the manual.\n"
    "\n"
    "Exit status:\n"
    "The status is 0 if the job finished or stopped cleanly, and 1 if it failed while running.\n"
    "It is 2 for bad input, and then nothing has been written.\n"
    "\n"
    "Examples:\n"
    "  mpirun -n 64 life-mpi config.ini\n"
    "  mpirun -n 16 life-mpi config.ini --restart run.generations=10000\n"
    "  mpirun -n 64 life-mpi universe.size=256 study.start.seed=1..1000\n";

enum { NAME_WIDTH = 30, HELP_COLUMN = 2 + NAME_WIDTH + 2, HELP_WIDTH = 66 };

/* Writes a setting with its default. Its help follows in a column, which is wrapped at spaces. */
static void write_setting(Text *text, const Setting *setting)
{
    int room = NAME_WIDTH - (int)strlen(setting->name) - 1;
    text_printf(text, "  %s=%-*s  ", setting->name, room, setting->default_text);
    const char *rest = setting->help;
    while (strlen(rest) > HELP_WIDTH) {
        const char *space = memrchr(rest, ' ', HELP_WIDTH + 1);
        if (!space)
            break;
        text_printf(text, "%.*s\n%*s", (int)(space - rest), rest, HELP_COLUMN, "");
        rest = space + 1;
    }
    text_printf(text, "%s\n", rest);
}

char *request_help(Error *error)
{
    Text text = {0};
    text_printf(&text, "%s", usage);
    for (int i = 0; i < setting_count; i++) {
        const Setting *setting = &setting_table[i];
        if (i == 0 || strcmp(setting->section, setting[-1].section) != 0)
            text_printf(&text, "\n");
        if (setting->help)
            write_setting(&text, setting);
    }
    text_printf(&text, "\nThe cuda kernel has not yet run on a real GPU, so auto never chooses it.\n");
    text_printf(&text, "\nPatterns:\nA file may hold RLE, plaintext, dbLife, Life 1.05 or 1.06, a macrocell, "
                       "MCell, a matrix,\n"
                       "NumPy's .npy or a saved state. These names are built in:");
    for (int i = 0; pattern_builtin_name(i); i++)
        text_printf(&text, "%s%s", i % 8 ? " " : "\n", pattern_builtin_name(i));
    text_printf(&text, "%s", ending);
    return text_finish(&text, error);
}
