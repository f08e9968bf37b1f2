#include "config/request.h"
#include "pattern/builtin.h"
#include "table.h"

#include <string.h>

static const char usage[] =
    "Usage: mpirun -n RANKS life-mpi [CONFIG.ini] [section.key=value ...] [options]\n"
    "\n"
    "Runs the Game of Life, or any other B/S rule. The command line overrides the config\n"
    "file, which overrides a checkpoint, which overrides the defaults.\n"
    "\n"
    "Options:\n"
    "  --restart[=FILE]  continue from the newest checkpoint, or from FILE\n"
    "  --overwrite       replace the run in the output directory\n"
    "  --check[=RANKS]   check everything and print the plan; write nothing\n"
    "  --benchmark       run fixed, verified work and print its speed as JSON; settings\n"
    "                    after it change the work; see performance.md\n"
    "  --quiet           print only errors and warnings\n"
    "  --help            print this text\n"
    "  --version         print the versions, and the kernels that this CPU can run\n"
    "\n"
    "Settings, with their defaults. In a config file, write key = value under [section].\n";

static const char studies[] =
    "\n"
    "A study runs every combination of some lists, and writes one study.h5. A list may be\n"
    "given for run.generations, or any setting of [universe] or [start]:\n"
    "  study.start.seed=1..1000 'study.universe.size=256|512'\n"
    "  'study.start.density=0.1..0.5 by 0.1'\n";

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
        text_printf(&text, "  %s=%-*s %s\n", setting->name, room, setting->fallback, setting->help);
    }
    text_printf(&text,
                "\nThe cuda kernel has not yet run on a real GPU, so auto never chooses it; see gpu.md.\n");
    text_printf(&text, "%s", studies);
    text_printf(&text, "\nBuilt-in patterns:");
    for (int i = 0; pattern_builtin_name(i); i++)
        text_printf(&text, "%s%s", i % 8 ? " " : "\n  ", pattern_builtin_name(i));
    text_printf(&text,
                "\n\nExit status: 0 finished or stopped cleanly, 1 failed while running, 2 bad input.\n");
    return text_finish(&text, error);
}
