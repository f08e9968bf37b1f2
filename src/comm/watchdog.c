/* A thread counts the ticks since the main thread's last heartbeat, and ends the process at the limit. It
 * never calls MPI: even under MPI_THREAD_MULTIPLE, Open MPI corrupts its heap if one thread calls MPI while
 * another is in MPI-IO. Ticks are counted in place of seconds, so the time for which a job was suspended
 * counts as one tick.
 *
 * A rank that waits for another has no progress of its own, yet the job is healthy while the other works, as
 * rank 0 does when it reads a huge pattern. So the ranks form a binary tree, and once a tick each main thread
 * sends its parent and children a pulse. A pulse says whether any rank on the sender's side of the tree has
 * worked since the last pulse. Such news counts as progress for a rank that waits. If a rank's pulses
 * cease, it has been stopped or cut off, and its parent names it in the error message. */
#include "watchdog.h"

#include "base/heartbeat.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/ticker.h"
#include "queue.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A tick is a hundredth of the limit. News takes a tick for each step through the tree, which makes up to 40
 * ticks with a million ranks. */
static const double TICKS_PER_LIMIT = 100, SHORTEST_TICK = 0.005, LONGEST_TICK = 3600;

/* Several ranks notice a stall. Those that know less about its cause wait for these further seconds, so that
 * the best message comes first, and is usually the only one. */
static const double DELAY_OF_PARENT = 0.5, DELAY_OF_OTHERS = 4;

typedef struct {
    bool brings_news;
    char host[HOST_NAME_MAX + 1];
} Pulse;

/* This rank's parent or child in the tree. */
typedef struct {
    int64_t rank;
    bool is_owed_news; /* there has been progress that this peer has not been told of */
    Pulse last_pulse;
    _Atomic int64_t silent_ticks;
} Peer;

struct Watchdog {
    HeartbeatListener listener; /* first, so that a pointer to it is also a pointer to the watchdog */
    Team *team;
    void (*end_process)(void *context, const Error *error);
    void *context;
    double limit;
    Ticker ticker;
    MessageQueue *queue; /* NULL for a lone rank */
    Pulse pulse;
    int peer_count;
    Peer peers[3];

    /* The thread counts these up, and the main thread sets them back to 0. */
    _Atomic int64_t ticks_without_heartbeat; /* since the main thread last worked, or waited for a rank */
    _Atomic int64_t ticks_without_progress;  /* since this rank last worked, or had news that another did */
    _Atomic int64_t ticks_without_pulse;     /* since the main thread last exchanged pulses */

    /* What the main thread was last doing, for the message. */
    _Atomic int64_t awaited_rank;
    _Atomic bool is_at_file; /* it was working on the file in `path` */
    pthread_mutex_t mutex;   /* for the path and the peers' last pulses */
    char path[ERROR_MESSAGE_SIZE / 2];
};

/* This is much cheaper than an ordinary atomic store, which matters because every pass gives a heartbeat. */
#define store_relaxed(place, value) atomic_store_explicit(place, value, memory_order_relaxed)

/* `source` is the peer that the news came from, or NULL for this rank's own work. */
static void note_progress(Watchdog *watchdog, const Peer *source)
{
    store_relaxed(&watchdog->ticks_without_progress, 0);
    for (int i = 0; i < watchdog->peer_count; i++)
        watchdog->peers[i].is_owed_news |= &watchdog->peers[i] != source;
}

static void receive_pulses(Watchdog *watchdog)
{
    Pulse pulse;
    for (int64_t from; queue_receive(watchdog->queue, &pulse, &from);) {
        Peer *peer = watchdog->peers;
        while (peer->rank != from)
            peer++;
        peer->silent_ticks = 0;
        (void)pthread_mutex_lock(&watchdog->mutex);
        peer->last_pulse = pulse;
        (void)pthread_mutex_unlock(&watchdog->mutex);
        if (pulse.brings_news)
            note_progress(watchdog, peer);
    }
}

/* On the main thread. Resets the count of ticks, and exchanges pulses if a tick has passed since the last
 * exchange. */
static void note_heartbeat(Watchdog *watchdog, int64_t awaited_rank)
{
    store_relaxed(&watchdog->ticks_without_heartbeat, 0);
    store_relaxed(&watchdog->awaited_rank, awaited_rank);
    store_relaxed(&watchdog->is_at_file, false);
    if (!watchdog->ticks_without_pulse || !watchdog->queue)
        return;
    receive_pulses(watchdog);
    watchdog->ticks_without_pulse = 0;
    for (Peer *peer = watchdog->peers; peer < watchdog->peers + watchdog->peer_count; peer++) {
        watchdog->pulse.brings_news = peer->is_owed_news;
        peer->is_owed_news = false;
        queue_send(watchdog->queue, peer->rank, &watchdog->pulse);
    }
}

static void on_wait(HeartbeatListener *listener, int64_t rank)
{
    note_heartbeat((Watchdog *)listener, rank);
}

static void on_work(HeartbeatListener *listener, const char *path)
{
    Watchdog *watchdog = (Watchdog *)listener;
    note_progress(watchdog, NULL);
    note_heartbeat(watchdog, -1);
    if (!path)
        return;
    (void)pthread_mutex_lock(&watchdog->mutex);
    (void)snprintf(watchdog->path, sizeof watchdog->path, "%s", path);
    (void)pthread_mutex_unlock(&watchdog->mutex);
    watchdog->is_at_file = true;
}

/* Adds a tick to a counter, and returns whether the ticks before it make up the limit plus `delay`
 * seconds. */
static bool passes_limit(const Watchdog *watchdog, _Atomic int64_t *ticks, double delay)
{
    return (double)(*ticks)++ * watchdog->ticker.seconds >= watchdog->limit + delay;
}

/* On the watchdog's thread, once a tick. It fails after a stall, and the error says who has stalled. */
static bool check_progress(Watchdog *watchdog, Error *error)
{
    ShortText self = short_text("rank %" PRId64, watchdog->team->rank);
    const char *host = watchdog->pulse.host;
    if (passes_limit(watchdog, &watchdog->ticks_without_heartbeat, 0))
        return watchdog->is_at_file
                   ? fail(error, "%s on %s has waited for %s", self.text, host, watchdog->path)
                   : fail(error, "%s on %s has made no progress", self.text, host);
    /* If the main thread has not read its pulses since the last tick, some may be waiting. No other rank is
     * blamed then. */
    bool has_all_pulses = watchdog->ticks_without_pulse++ == 0;
    for (Peer *peer = watchdog->peers; peer < watchdog->peers + watchdog->peer_count; peer++)
        if (passes_limit(watchdog, &peer->silent_ticks,
                         peer->rank > watchdog->team->rank ? DELAY_OF_PARENT : DELAY_OF_OTHERS) &&
            has_all_pulses)
            return fail(error, "rank %" PRId64 " on %s has not answered %s on %s", peer->rank,
                        peer->last_pulse.host, self.text, host);
    int64_t awaited = watchdog->awaited_rank;
    return !passes_limit(watchdog, &watchdog->ticks_without_progress, DELAY_OF_OTHERS) || !has_all_pulses ||
           fail(error, "%s on %s has waited for %s", self.text, host,
                awaited < 0 ? "the other ranks" : short_text("rank %" PRId64, awaited).text);
}

static void tick(void *context)
{
    Watchdog *watchdog = context;
    Error error;
    (void)pthread_mutex_lock(&watchdog->mutex);
    bool ok = check_progress(watchdog, &error);
    (void)pthread_mutex_unlock(&watchdog->mutex);
    if (ok)
        return;
    error_set(
        &error, STATUS_FAILED,
        "%s for %g s, which is run.stall_limit. A process may be stopped, or a node, a link or the file "
        "system may be down. Continue with --restart",
        error.message, watchdog->limit);
    watchdog->end_process(watchdog->context, &error);
}

/* Finds this rank's parent and children, and trades the first pulses, which tell each rank its peers'
 * hosts. */
static void find_peers(Watchdog *watchdog)
{
    Team *team = watchdog->team;
    int64_t ranks[] = {team->rank ? (team->rank - 1) / 2 : team->size, 2 * team->rank + 1,
                       2 * team->rank + 2};
    for (int i = 0; i < 3; i++) {
        if (ranks[i] >= team->size)
            continue;
        Peer *peer = &watchdog->peers[watchdog->peer_count++];
        peer->rank = ranks[i];
        team_trade(team, &watchdog->pulse, sizeof(Pulse), peer->rank, &peer->last_pulse, sizeof(Pulse),
                   peer->rank);
    }
}

Watchdog *watchdog_start(Team *team, void (*end_process)(void *context, const Error *error), void *context,
                         Error *error)
{
    Watchdog *watchdog = memory_allocate(1, sizeof *watchdog, error);
    if (!watchdog)
        return NULL;
    *watchdog = (Watchdog){.listener = {on_work, on_wait},
                           .team = team,
                           .end_process = end_process,
                           .context = context,
                           .mutex = PTHREAD_MUTEX_INITIALIZER};
    (void)gethostname(watchdog->pulse.host, HOST_NAME_MAX); /* messages can do without it */
    find_peers(watchdog);
    if (team->size > 1)
        watchdog->queue = queue_open(team, sizeof(Pulse), error);
    if (team->size > 1 && !watchdog->queue) {
        free(watchdog);
        return NULL;
    }
    heartbeat_set_listener(&watchdog->listener);
    return watchdog;
}

bool watchdog_set_limit(Watchdog *watchdog, double seconds, Error *error)
{
    /* The ranks agree on the limit first, so that none expects pulses faster than another sends them. */
    team_max(watchdog->team, &seconds, 1);
    ticker_stop(&watchdog->ticker);
    watchdog->limit = seconds;
    for (int i = 0; i < watchdog->peer_count; i++)
        watchdog->peers[i].silent_ticks = 0;
    heartbeat();
    double tick_seconds = fmin(fmax(seconds / TICKS_PER_LIMIT, SHORTEST_TICK), LONGEST_TICK);
    return seconds == 0 || ticker_start(&watchdog->ticker, tick_seconds, tick, watchdog, error);
}

void watchdog_stop(Watchdog *watchdog)
{
    MessageQueue *queue = watchdog->queue;
    watchdog->queue = NULL;
    queue_close(queue);
    heartbeat_set_listener(NULL);
    ticker_stop(&watchdog->ticker);
    free(watchdog);
}
