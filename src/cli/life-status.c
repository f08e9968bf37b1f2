/* life-status: says how the last job in an output directory ended, in a sentence for people and in the exit
 * status for job scripts. It reads only summary.json and never starts MPI, so it runs outside a launcher. */
#include "base/version.h"
#include "job/summary.h"
#include "view/printer.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Scripts rely on these numbers. 1 and 2 are failures, as in the other programs. */
typedef enum {
    RUN_COMPLETE = 0,
    RUN_OUT_OF_TIME = 3,
    RUN_TERMINATED = 4,
    RUN_STOPPED = 5,
    RUN_STUCK = 6,
    RUN_WITHOUT_ENDING = 7
} Answer;

typedef struct {
    Answer answer;
    const char *what;   /* what happened; the generation is printed after it */
    const char *sequel; /* the end of the sentence, which may be empty */
} Explanation;

static const char USAGE[] =
    "Usage: life-status [--] DIRECTORY\n"
    "\n"
    "Says in one sentence how the last job of life-mpi in an output directory ended. The sentence\n"
    "starts with \"The run is complete\" or \"The run is not complete\". A run is complete if it has\n"
    "reached the end that its last job's settings asked for. life-status reads only summary.json,\n"
    "changes nothing, and runs without mpirun or srun.\n"
    "\n"
    "Options:\n"
    "  -h, --help     show this text\n"
    "      --version  show the version\n"
    "\n"
    "Exit status:\n"
    "  0  the run is complete\n"
    "  1  summary.json cannot be read\n"
    "  2  the arguments are not valid, or the directory does not exist\n"
    "  3  run.walltime or SIGUSR1 stopped the job, and another job would get further\n"
    "  4  SIGTERM stopped the job, as it does after scancel or preemption\n"
    "  5  the stop file or SIGINT stopped the job\n"
    "  6  run.walltime or SIGUSR1 stopped the job, but it computed nothing or left no checkpoint,\n"
    "     so another job with the same settings would get no further\n"
    "  7  no ending is recorded: a job is running, was killed or failed, or summary.json is corrupt\n"
    "\n"
    "Examples:\n"
    "  life-status output; if [ $? = 3 ]; then qsub job.sh; fi\n";

static const char *what_completed(StopReason reason)
{
    switch (reason) {
    case STOP_SETTLED:
        return "it had settled, and ended";
    case STOP_STEADY:
        return "its population had become steady, and it ended";
    case STOP_GROWING:
        return "its growth would not stop, and it ended";
    case STOP_MEMBERS:
        return "it is a study, and has all its members";
    case STOP_VIEWER:
        return "it was ended from the view";
    default:
        return "it ended";
    }
}

static Explanation explain(const Summary *summary)
{
    Stop stop = summary->stop;
    if (summary->condition == SUMMARY_ABSENT)
        return (Explanation){RUN_WITHOUT_ENDING, "there is no summary.json",
                             ", so a job is running, was killed, failed or has not begun"};
    if (summary->condition == SUMMARY_CORRUPT)
        return (Explanation){RUN_WITHOUT_ENDING, "summary.json is corrupt", "; a restart writes it anew"};
    if (summary->is_complete)
        return (Explanation){RUN_COMPLETE, what_completed(stop.reason), ""};
    if (stop.reason == STOP_SIGNAL && stop.signal == SIGTERM)
        return (Explanation){RUN_TERMINATED, "SIGTERM stopped it", ""};
    if (stop.reason == STOP_SIGNAL && stop.signal == SIGINT)
        return (Explanation){RUN_STOPPED, "SIGINT stopped it", ""};
    if (stop.reason != STOP_SIGNAL && stop.reason != STOP_WALLTIME)
        return (Explanation){RUN_STOPPED,
                             stop.reason == STOP_FILE ? "the stop file stopped it" : "it stopped", ""};

    const char *what = stop.reason == STOP_SIGNAL ? "SIGUSR1 stopped it" : "run.walltime stopped it";
    if (!summary->has_progressed)
        return (Explanation){RUN_STUCK, what, ", and no generation was computed; give the job more time"};
    if (!summary->has_checkpoint)
        return (Explanation){RUN_STUCK, what,
                             ", with no checkpoint to go on from; leave out output.checkpoint_every=never"};
    return (Explanation){RUN_OUT_OF_TIME, what, ""};
}

static bool check_directory(const char *directory, Error *error)
{
    struct stat status;
    if (stat(directory, &status) == 0)
        return S_ISDIR(status.st_mode) || refuse(error, "%s is not a directory", directory);
    if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG)
        return refuse(error, "there is no directory %s", directory);
    return fail_errno(error, "cannot read %s", directory);
}

static bool describe(const char *directory, Answer *answer, Error *error)
{
    Summary summary;
    TRY(check_directory(directory, error));
    TRY(summary_read(directory, &summary, error));
    Explanation explanation = explain(&summary);
    *answer = explanation.answer;
    ShortText when =
        summary.generation < 0 ? (ShortText){""} : short_text(" at generation %" PRId64, summary.generation);
    return print_whole(error, "The run is %s: %s%s%s.\n", summary.is_complete ? "complete" : "not complete",
                       explanation.what, when.text, explanation.sequel);
}

static bool run(int argc, char **argv, Answer *answer, Error *error)
{
    if (argc == 3 && strcmp(argv[1], "--") == 0)
        return describe(argv[2], answer, error);
    if (argc != 2)
        return refuse(error, "give one output directory, as in: life-status output");
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        return print_whole(error, "%s", USAGE);
    if (strcmp(argv[1], "--version") == 0)
        return print_whole(error, "life-status %s\n", SOFTWARE_VERSION);
    if (argv[1][0] == '-')
        return refuse(error, "unknown option %s. See life-status --help", argv[1]);
    return describe(argv[1], answer, error);
}

int main(int argc, char **argv)
{
    Error error = {0};
    Answer answer = RUN_COMPLETE;
    if (run(argc, argv, &answer, &error))
        return (int)answer;
    (void)fprintf(stderr, "life-status: error: %s\n", error.message);
    return (int)error.status;
}
