/* Switches the terminal to its alternate screen and to reading single keys, and switches it back. */
#include "takeover.h"

#include "base/write.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, with no cursor and no wrapping of lines. */
static const char ENTER[] = "\033[?1049h\033[?25l\033[?7l", LEAVE[] = "\033[?7h\033[?25h\033[?1049l";

static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
static struct sigaction earlier_actions[COUNT_OF(signals)];
static int watched_signals;

static Console terminal;
static struct termios found_modes, own_modes;

/* Atomic, as a signal may be handled on one of MPI's threads. */
enum { GIVEN_BACK, TAKEN, BEING_WRITTEN };
static atomic_int state;
static atomic_bool has_ended;

/* To the terminal a rank under mpirun is a background job, which SIGTTOU would stop. */
static bool set_terminal(const struct termios *modes, const char *text, size_t length)
{
    sigset_t stop, before;
    if (sigemptyset(&stop) != 0 || sigaddset(&stop, SIGTTOU) != 0 ||
        pthread_sigmask(SIG_BLOCK, &stop, &before) != 0)
        return false;
    bool ok = !modes || !terminal.has_keys || tcsetattr(terminal.descriptor, TCSANOW, modes) == 0;
    ok = write_whole(terminal.descriptor, text, length) && ok;
    return pthread_sigmask(SIG_SETMASK, &before, NULL) == 0 && ok;
}

/* Safe in a signal handler. If it fails, the terminal is gone. */
static void give_back_from(int expected)
{
    if (atomic_compare_exchange_strong(&state, &expected, GIVEN_BACK))
        (void)set_terminal(&found_modes, LEAVE, sizeof LEAVE - 1);
}

static void give_back(void)
{
    give_back_from(TAKEN);
}

static void before_message(void *unused)
{
    (void)unused;
    give_back();
}

static void on_signal(int number, siginfo_t *information, void *context)
{
    int saved_errno = errno, index = 0;
    while (signals[index] != number)
        index++;
    const struct sigaction *earlier = &earlier_actions[index];
    /* After a first request to stop, a frame that is being written is finished first. */
    bool is_urgent = atomic_exchange(&has_ended, true) || (number != SIGINT && number != SIGTERM);
    give_back();
    if (is_urgent)
        give_back_from(BEING_WRITTEN);
    if (earlier->sa_flags & SA_SIGINFO)
        earlier->sa_sigaction(number, information, context);
    else if (earlier->sa_handler != SIG_DFL)
        earlier->sa_handler(number);
    else if (sigaction(number, earlier, NULL) == 0)
        (void)raise(number);
    errno = saved_errno;
}

static bool watch_signals(void)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (sigemptyset(&action.sa_mask) != 0)
        return false;
    for (; watched_signals < COUNT_OF(signals); watched_signals++) {
        int number = signals[watched_signals];
        struct sigaction *earlier = &earlier_actions[watched_signals];
        if (sigaction(number, NULL, earlier) != 0 ||
            (earlier->sa_handler != SIG_IGN && sigaction(number, &action, NULL) != 0))
            return false;
    }
    return true;
}

bool takeover_begin(const Console *console, Printer *printer, Error *error)
{
    terminal = *console;
    if (terminal.has_keys && tcgetattr(terminal.descriptor, &found_modes) != 0)
        return fail_errno(error, "cannot read the terminal's modes");
    own_modes = found_modes;
    own_modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    own_modes.c_cc[VMIN] = 1;
    own_modes.c_cc[VTIME] = 0;
    own_modes.c_cc[VSUSP] = _POSIX_VDISABLE; /* it would hand the shell a borrowed terminal */
    /* mpirun answers Ctrl-C by killing the ranks, too soon for a checkpoint. So it comes as a key. */
    if (terminal.is_relayed)
        own_modes.c_cc[VINTR] = _POSIX_VDISABLE;
    printer->before_message = before_message;
    return watch_signals() || fail_errno(error, "cannot handle signals for the terminal");
}

bool takeover_write(const char *text, size_t length)
{
    if (atomic_load(&has_ended))
        return true;
    bool is_taken = atomic_exchange(&state, BEING_WRITTEN) == TAKEN;
    bool ok =
        (is_taken || set_terminal(&own_modes, ENTER, sizeof ENTER - 1)) && set_terminal(NULL, text, length);
    int expected = BEING_WRITTEN;
    atomic_compare_exchange_strong(&state, &expected, TAKEN);
    if (atomic_load(&has_ended))
        give_back();
    return ok;
}

void takeover_end(Printer *printer)
{
    give_back();
    printer->before_message = NULL;
    for (; watched_signals > 0; watched_signals--)
        (void)sigaction(signals[watched_signals - 1], &earlier_actions[watched_signals - 1], NULL);
}
