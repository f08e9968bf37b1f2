/* Implements the calls of engine/team.h with MPI. Transfers are split into parts that MPI's counts can
 * hold. */
#include "mpi_team.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/heartbeat.h"
#include "base/memory.h"
#include "parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const int64_t MOST_PER_CALL = 1 << 27; /* MPI counts are ints */

/* Each channel of an exchange has a tag of its own, from TAG_FIRST_CHANNEL on. No tag depends on a rank or a
 * generation, because MPI promises only 32,768 tags. */
enum { TAG_TRADE, TAG_FIRST_CHANNEL };

typedef struct {
    Team team;
    MPI_Comm ranks;
    MPI_Comm agreements; /* for team_agree alone, since a failure may leave a call on `ranks` unfinished */
    MPI_Comm node;       /* the ranks on this node; made when it is first needed */
    TeamHooks hooks;
    int first_failed;  /* the result of the latest agreement; see agree */
    bool is_whole_job; /* the team has all ranks, so its numbers are those that a user knows */
} MpiTeam;

typedef struct {
    Message message;
    MPI_Request request;
} PostedMessage;

struct Exchange {
    int count;
    PostedMessage transfers[]; /* with the sends first, so that they travel while the receives are posted */
};

static MpiTeam *mpi(Team *team)
{
    return (MpiTeam *)team;
}

bool mpi_succeeded(int result, const char *call, Error *error)
{
    if (result == MPI_SUCCESS)
        return true;
    char cause[MPI_MAX_ERROR_STRING] = "unknown cause";
    int length;
    (void)MPI_Error_string(result, cause, &length);
    return fail(error, "%.*s failed: %s", (int)strcspn(call, "("), call, cause);
}

static void report(Team *team, const Error *error)
{
    TeamHooks hooks = mpi(team)->hooks;
    if (hooks.on_failure)
        hooks.on_failure(hooks.context, error);
}

bool mpi_team_report_failure(Team *team)
{
    report(team, &team->failure);
    return false;
}

/* Waits for a request. `rank` is the rank that is waited for, or -1 if there is no single one. A program
 * tests the request in a loop, so that it can give heartbeats. That costs nothing, because MPI_Wait would
 * spin too. */
static void wait_for(Team *team, MPI_Request *request, int64_t rank)
{
    if (!mpi(team)->hooks.on_failure)
        (void)CHECKED(team, MPI_Wait(request, MPI_STATUS_IGNORE));
    else
        for (int done = 0; CHECKED(team, MPI_Test(request, &done, MPI_STATUS_IGNORE)) && !done;)
            heartbeat_waiting(mpi(team)->is_whole_job ? rank : -1);
    heartbeat();
}

/* Makes a collective call. A program uses the nonblocking form, so that it can give heartbeats while it
 * waits. */
#define COLLECTIVE(team, blocking, nonblocking, ...)                \
    do {                                                            \
        MPI_Request request;                                        \
        if (!mpi(team)->hooks.on_failure)                           \
            (void)CHECKED(team, blocking(__VA_ARGS__));             \
        else if (CHECKED(team, nonblocking(__VA_ARGS__, &request))) \
            wait_for(team, &request, -1);                           \
    } while (0)

/* Making a communicator blocks, and gives no heartbeats. So the ranks first wait for each other here. */
static void barrier(Team *team)
{
    COLLECTIVE(team, MPI_Barrier, MPI_Ibarrier, mpi(team)->ranks);
}

static int part_of(int64_t count, int64_t done)
{
    return (int)clamp64(count - done, 0, MOST_PER_CALL);
}

static void reduce(Team *team, void *values, int64_t count, Reduction reduction)
{
    MPI_Datatype type = reduction >= REDUCE_SUM_OF_DOUBLES ? MPI_DOUBLE : MPI_UINT64_T;
    MPI_Op operation = reduction == REDUCE_MAX_OF_DOUBLES ? MPI_MAX : MPI_SUM;
    MPI_Comm ranks = mpi(team)->ranks, *node = &mpi(team)->node;
    if (reduction == REDUCE_SUM_OF_DOUBLES_ON_NODE) {
        if (*node == MPI_COMM_NULL) {
            barrier(team);
            (void)CHECKED(team, MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, node));
        }
        ranks = *node;
    }
    for (int64_t done = 0; done < count; done += MOST_PER_CALL) {
        void *part = (char *)values + 8 * done;
        int items = part_of(count, done);
        if (reduction != REDUCE_SUM_AT_ROOT)
            COLLECTIVE(team, MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, part, items, type, operation,
                       ranks);
        else if (team_is_root(team))
            COLLECTIVE(team, MPI_Reduce, MPI_Ireduce, MPI_IN_PLACE, part, items, type, operation, 0, ranks);
        else
            COLLECTIVE(team, MPI_Reduce, MPI_Ireduce, part, NULL, items, type, operation, 0, ranks);
    }
}

static void broadcast(Team *team, void *data, int64_t bytes)
{
    for (int64_t done = 0; done < bytes; done += MOST_PER_CALL)
        COLLECTIVE(team, MPI_Bcast, MPI_Ibcast, (char *)data + done, part_of(bytes, done), MPI_BYTE, 0,
                   mpi(team)->ranks);
}

static void trade(Team *team, const void *sent, int64_t sent_bytes, int64_t to, void *received,
                  int64_t received_bytes, int64_t from)
{
    for (int64_t done = 0; done < max64(sent_bytes, received_bytes); done += MOST_PER_CALL) {
        MPI_Request receive = MPI_REQUEST_NULL, send = MPI_REQUEST_NULL;
        if (done < received_bytes)
            (void)CHECKED(team, MPI_Irecv((char *)received + done, part_of(received_bytes, done), MPI_BYTE,
                                          (int)from, TAG_TRADE, mpi(team)->ranks, &receive));
        if (done < sent_bytes)
            (void)CHECKED(team, MPI_Isend((const char *)sent + done, part_of(sent_bytes, done), MPI_BYTE,
                                          (int)to, TAG_TRADE, mpi(team)->ranks, &send));
        wait_for(team, &receive, from);
        wait_for(team, &send, to);
    }
}

/* A rank that has failed waits here for ranks that may be stuck in another call. After some seconds it gives
 * up, and reports its own error. Lower ranks give up sooner, so that usually only one message is printed. */
static void wait_or_give_up(Team *team, MPI_Request *request, const Error *error)
{
    double deadline = clock_seconds() + 5 + 3 * log2((double)team->rank + 1);
    for (int done = 0; CHECKED(team, MPI_Test(request, &done, MPI_STATUS_IGNORE)) && !done; clock_sleep(1e-4))
        if (clock_seconds() > deadline) {
            team->failure = *error;
            mpi_team_report_failure(team);
        }
}

/* Finds the lowest rank that has failed, and gives its error to all ranks. It returns true if no rank has
 * failed. */
static bool agree(Team *team, bool ok, bool others_may_be_stuck, Error *error)
{
    /* A reduction that was given up may still write its result later, so the result is kept in the team. */
    int *first_failed = &mpi(team)->first_failed;
    *first_failed = (int)(ok ? team->size : team->rank);
    MPI_Request agreement;
    MPI_Comm agreements = mpi(team)->agreements;
    if (CHECKED(team,
                MPI_Iallreduce(MPI_IN_PLACE, first_failed, 1, MPI_INT, MPI_MIN, agreements, &agreement)) &&
        !ok && others_may_be_stuck)
        wait_or_give_up(team, &agreement, error);
    wait_for(team, &agreement, -1);
    if (*first_failed < team->size)
        COLLECTIVE(team, MPI_Bcast, MPI_Ibcast, error, sizeof *error, MPI_BYTE, *first_failed, agreements);
    return *first_failed == team->size;
}

static Exchange *exchange_create(Team *team, const Message *messages, int count, Error *error)
{
    (void)team;
    Exchange *exchange =
        memory_allocate(1, (int64_t)(sizeof *exchange + count * sizeof(PostedMessage)), error);
    for (int receives = 0; exchange && receives <= 1; receives++)
        for (int i = 0; i < count; i++)
            if (messages[i].is_received == receives)
                exchange->transfers[exchange->count++] = (PostedMessage){messages[i], MPI_REQUEST_NULL};
    return exchange;
}

/* Persistent requests would be slower: Open MPI sends a small message at once only from MPI_Isend, and
 * otherwise waits for the receiver to hand its buffer back. */
static void exchange_start(Team *team, Exchange *exchange)
{
    MPI_Comm ranks = mpi(team)->ranks;
    for (PostedMessage *transfer = exchange->transfers; transfer < exchange->transfers + exchange->count;
         transfer++) {
        Message message = transfer->message;
        int count = (int)message.count, rank = (int)message.rank, tag = TAG_FIRST_CHANNEL + message.channel;
        MPI_Request *request = &transfer->request;
        team->sent_bytes += message.is_received ? 0 : 8 * message.count;
        if (message.is_received)
            (void)CHECKED(team, MPI_Irecv(message.words, count, MPI_UINT64_T, rank, tag, ranks, request));
        else
            (void)CHECKED(team, MPI_Isend(message.words, count, MPI_UINT64_T, rank, tag, ranks, request));
    }
}

static void exchange_wait(Team *team, Exchange *exchange)
{
    for (int i = 0; i < exchange->count; i++)
        wait_for(team, &exchange->transfers[i].request, exchange->transfers[i].message.rank);
}

static Team *create(MPI_Comm ranks, bool is_own, TeamHooks hooks, Error *error);

static Team *duplicate(Team *team, Error *error)
{
    barrier(team);
    return team_is_sound(team, error) ? create(mpi(team)->ranks, true, mpi(team)->hooks, error) : NULL;
}

static void free_team(Team *team)
{
    MPI_Comm *all[] = {&mpi(team)->ranks, &mpi(team)->agreements, &mpi(team)->node};
    for (int i = 0; i < COUNT_OF(all); i++)
        if (*all[i] != MPI_COMM_NULL)
            (void)CHECKED(team, MPI_Comm_free(all[i]));
    /* After a failure, MPI may still hold a request that points into the team, so the memory is not freed. */
    if (team->failure.status == STATUS_OK)
        free(team);
}

static const TeamCalls calls = {reduce,         broadcast,     trade,     agree,     exchange_create,
                                exchange_start, exchange_wait, duplicate, free_team, report};

bool mpi_check_running(Error *error)
{
    int has_started = 0, has_ended = 0;
    return MPI_TRY(MPI_Initialized(&has_started), error) && MPI_TRY(MPI_Finalized(&has_ended), error) &&
           ((has_started && !has_ended) || refuse(error, "MPI is not running; call MPI_Init first"));
}

/* Makes the team's communicators. A caller's communicator is split, because a duplicate would inherit its
 * topology. A split is costly, though, as every rank gathers an entry from every rank. So a communicator of
 * our own, which has no topology, is duplicated. */
static bool join(MpiTeam *joined, MPI_Comm ranks, bool is_own)
{
    Team *team = &joined->team;
    int rank = 0, size = 0, job_size = 0;
    bool ok = (is_own ? CHECKED(team, MPI_Comm_dup(ranks, &joined->ranks))
                      : CHECKED(team, MPI_Comm_split(ranks, 0, 0, &joined->ranks))) &&
              CHECKED(team, MPI_Comm_set_errhandler(joined->ranks, MPI_ERRORS_RETURN)) &&
              CHECKED(team, MPI_Comm_dup(joined->ranks, &joined->agreements)) &&
              CHECKED(team, MPI_Comm_rank(joined->ranks, &rank)) &&
              CHECKED(team, MPI_Comm_size(joined->ranks, &size)) &&
              CHECKED(team, MPI_Comm_size(MPI_COMM_WORLD, &job_size));
    joined->is_whole_job = size == job_size;
    team->rank = rank;
    team->size = size;
    return ok;
}

Team *mpi_team_create(MPI_Comm ranks, TeamHooks hooks, Error *error)
{
    int is_between_groups = 0;
    if (!mpi_check_running(error) ||
        (ranks != MPI_COMM_NULL && !MPI_TRY(MPI_Comm_test_inter(ranks, &is_between_groups), error)))
        return NULL;
    if (ranks == MPI_COMM_NULL || is_between_groups) {
        error_set(error, STATUS_BAD_INPUT,
                  "the communicator is null, or joins two groups; give an ordinary one");
        return NULL;
    }
    return create(ranks, false, hooks, error);
}

/* `is_own` says that the communicator is one that this file has made. */
static Team *create(MPI_Comm ranks, bool is_own, TeamHooks hooks, Error *error)
{
    MpiTeam joined = {{.calls = &calls}, MPI_COMM_NULL, MPI_COMM_NULL, MPI_COMM_NULL, hooks, 0, false};
    if (!join(&joined, ranks, is_own)) {
        *error = joined.team.failure;
        return NULL;
    }
    MpiTeam *team = memory_allocate(1, sizeof *team, error);
    uint64_t lacking = !team;
    team_sum(&joined.team, &lacking, 1);
    bool is_sound = team_is_sound(&joined.team, error);
    if (is_sound && lacking)
        error_set(error, STATUS_FAILED, "a rank is out of memory");
    if (is_sound && !lacking && team) {
        *team = joined;
        return &team->team;
    }
    (void)MPI_Comm_free(&joined.ranks);
    (void)MPI_Comm_free(&joined.agreements);
    free(team);
    return NULL;
}

Team *mpi_team_split(Team *team, int64_t part, Error *error)
{
    MPI_Comm ranks;
    barrier(team);
    if (!CHECKED(team, MPI_Comm_split(mpi(team)->ranks, (int)part, 0, &ranks))) {
        *error = team->failure;
        return NULL;
    }
    Team *result = create(ranks, true, mpi(team)->hooks, error);
    (void)CHECKED(team, MPI_Comm_free(&ranks));
    return result;
}

int64_t mpi_team_sum_before(Team *team, int64_t value)
{
    int64_t through_own = value;
    COLLECTIVE(team, MPI_Scan, MPI_Iscan, &value, &through_own, 1, MPI_INT64_T, MPI_SUM, mpi(team)->ranks);
    return through_own - value;
}

MPI_Comm mpi_team_communicator(const Team *team)
{
    return team->calls ? ((const MpiTeam *)team)->ranks : MPI_COMM_SELF;
}
