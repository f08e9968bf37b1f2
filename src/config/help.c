#include "config/request.h"
#include "pattern/builtin.h"
#include "table.h"

#include <string.h>

/* The man page is made from this text by help2man, which takes "Options:" and the like for headings. */
static const char usage[] =
    "Usage: life-mpi [CONFIG.ini] [section.key=value ...] [options]\n"
    "\n"
    "Evolves a random soup or a pattern under the Game of Life or a related rule, and writes\n"
    "checkpoints and statistics as HDF5. For several ranks, start it with mpirun or srun.\n"
    "The results depend only on the [universe] and [start] settings: ranks, kernels and\n"
    "restarts never change a bit. The command line overrides the config file, which\n"
    "overrides a checkpoint, which overrides the defaults.\n"
    "\n"
    "Options:\n"
    "  --restart[=FILE]  continue from the newest sound checkpoint, or from FILE; with no\n"
    "                    checkpoint, start at generation 0; a study computes its missing members\n"
    "  --overwrite       replace the run or the study in the output directory\n"
    "  --check[=RANKS]   check everything and print the plan, with the memory and disk that it\n"
    "                    needs; write nothing\n"
    "  --benchmark       run fixed, verified work and print its speed as JSON; settings\n"
    "                    after it change the work; see performance.md\n"
    "  --quiet           print only errors and warnings\n"
    "  --help            print this text\n"
    "  --version         print the versions, and the kernels that this CPU can run\n"
    "\n"
    "Settings:\n"
    "Each is shown with its default. In a config file, write key = value under [section].\n"
    "A duration is written as 90s, 23h30m or 2-12:00:00.\n";

static const char ending[] =
    "\n"
    "\n"
    "Studies:\n"
    "A study runs every combination of some lists. study.SECTION.KEY gives a list for\n"
    "run.generations or any setting of [universe] or [start], such as '256|512', 1..1000\n"
    "or '0.1..0.5 by 0.1'.\n"
    "\n"
    "Signals:\n"
    "SIGUSR1, SIGTERM or SIGINT on any rank ends the run with a checkpoint and status 0, and\n"
    "a second SIGINT quits at once. Send SIGUSR1 to mpirun: after the other two, it kills its\n"
    "ranks within two seconds.\n"
    "\n"
    "Files:\n"
    "These are in the output directory.\n"
    "\n"
    "  checkpoint-N.h5   the universe at generation N; only the newest stay\n"
    "  snapshot-N.h5     the same, but never removed\n"
    "  statistics.h5     population, births, deaths and the population map\n"
    "  study.h5          in place of those, the results of a study's members\n"
    "  study-copy.h5     with study.keep_members=no, a second copy of it\n"
    "  used.ini          every setting as used; as a config file it repeats the run\n"
    "  summary.json      how the last job ended\n"
    "  stop              make this file to checkpoint and stop\n"
    "\n"
    "Under the installation's prefix, share/life-mpi has config files and Slurm scripts, and\n"
    "share/doc/life-mpi has the manual.\n"
    "\n"
    "Exit status:\n"
    "0 finished or stopped cleanly, 1 failed while running, 2 bad input, with nothing written.\n"
    "\n"
    "Examples:\n"
    "  mpirun -n 64 life-mpi config.ini\n"
    "  mpirun -n 16 life-mpi config.ini --restart run.generations=10000\n"
    "  mpirun -n 64 life-mpi universe.size=256 study.start.seed=1..1000\n";

char *request_help(Error *error)
{
    enum { NAME_WIDTH = 30 };
    Text text = {0};
    text_printf(&text, "%s", usage);
    for (int i = 0; i < setting_count; i++) {
        const Setting *setting = &setting_table[i];
        if (i == 0 || strcmp(setting->section, setting[-1].section) != 0)
            text_printf(&text, "\n");
        int room = NAME_WIDTH - (int)strlen(setting->name) - 1;
        if (setting->help)
            text_printf(&text, "  %s=%-*s  %s\n", setting->name, room, setting->fallback, setting->help);
    }
    text_printf(&text,
                "\nThe cuda kernel has not yet run on a real GPU, so auto never chooses it; see gpu.md.\n");
    text_printf(&text, "\nPatterns:\nA file may hold RLE, plaintext, dbLife, Life 1.05 or 1.06, a macrocell, "
                       "MCell, a matrix,\n"
                       "NumPy's .npy or a saved state. These names are built in:");
    for (int i = 0; pattern_builtin_name(i); i++)
        text_printf(&text, "%s%s", i % 8 ? " " : "\n", pattern_builtin_name(i));
    text_printf(&text, "%s", ending);
    return text_finish(&text, error);
}
