/* Finds the user's terminal. Under mpirun, that is mpirun's own standard output, which is opened through
 * /proc. */
#include "console.h"

#include "base/text.h"
#include "base/words.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static const Console NO_CONSOLE = {.descriptor = -1};

static ShortText process_path(pid_t process, const char *name)
{
    return short_text("/proc/%ld/%s", (long)process, name);
}

/* The nearest mpirun above this process, or 0: there is none where rank 0 runs on another machine. */
static pid_t find_launcher(void)
{
    static const char *const names[] = {"(mpirun", "(mpiexec", "(orterun", "(prterun"};
    for (pid_t process = getppid(); process > 0;) {
        char line[256]; /* "pid (name) state parent ..." */
        FILE *file = fopen(process_path(process, "stat").text, "re");
        bool was_read = file && fgets(line, sizeof line, file);
        if (file)
            (void)fclose(file);
        const char *name = was_read ? strchr(line, '(') : NULL, *end = name ? strrchr(name, ')') : NULL;
        if (!end || strlen(end) < sizeof ") S 1" - 1)
            return 0;
        for (int i = 0; i < COUNT_OF(names); i++)
            if (starts_with(name, names[i]))
                return process;
        process = (pid_t)strtol(end + strlen(") S "), NULL, 10);
    }
    return 0;
}

static bool is_device(const struct stat *status, int descriptor)
{
    struct stat other;
    return S_ISCHR(status->st_mode) && fstat(descriptor, &other) == 0 && status->st_rdev == other.st_rdev;
}

static Console own_console(void)
{
    struct stat input;
    Console console = {fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), .job = getpgrp()};
    console.has_keys = fstat(STDIN_FILENO, &input) == 0 && is_device(&input, console.descriptor) &&
                       console_is_in_foreground(&console);
    return console;
}

static Console launcher_console(pid_t launcher)
{
    struct stat output, input, own_input;
    ShortText path = process_path(launcher, "fd/1");
    if (stat(path.text, &output) != 0 || !S_ISCHR(output.st_mode))
        return NO_CONSOLE;
    Console console = {open(path.text, O_WRONLY | O_NOCTTY | O_CLOEXEC), .is_relayed = true,
                       .job = getpgid(launcher)};
    if (!isatty(console.descriptor)) {
        console_close(&console);
        return NO_CONSOLE;
    }
    /* mpirun passes its input on through a pipe, and only while it is in the foreground. */
    console.has_keys = stat(process_path(launcher, "fd/0").text, &input) == 0 &&
                       is_device(&input, console.descriptor) && fstat(STDIN_FILENO, &own_input) == 0 &&
                       S_ISFIFO(own_input.st_mode) && console_is_in_foreground(&console);
    return console;
}

Console console_find(void)
{
    const char *kind = getenv("TERM");
    if (!isatty(STDOUT_FILENO) || (kind && strcmp(kind, "dumb") == 0))
        return NO_CONSOLE;
    if (!getenv("OMPI_COMM_WORLD_RANK") || tcgetsid(STDOUT_FILENO) == getsid(0))
        return own_console();
    pid_t launcher = find_launcher();
    return launcher ? launcher_console(launcher) : NO_CONSOLE;
}

bool console_is_in_foreground(const Console *console)
{
    return console->job > 0 && tcgetpgrp(console->descriptor) == console->job;
}

Extent console_size(const Console *console)
{
    struct winsize size;
    if (ioctl(console->descriptor, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0)
        return (Extent){24, 80};
    return (Extent){size.ws_row, size.ws_col};
}

void console_close(Console *console)
{
    if (console->descriptor >= 0)
        (void)close(console->descriptor);
    *console = NO_CONSOLE;
}
