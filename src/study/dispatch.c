/* Rank 0 keeps the list of members, and also runs members like any other rank. It answers messages after
 * each of its own members, and at a running member's polls, which in a study come about a hundred times a
 * second.
 *
 * A group that is free asks for as much work as it has lately done in half a second, so waiting for the
 * answer costs it about 1%. Long members therefore go out one at a time, to whichever group is free. Towards
 * the end the batches shrink, so that all groups finish together. */
#include "dispatch.h"

#include "base/arithmetic.h"
#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    /* WANT_BATCH and WANT_MEETING go to rank 0. BATCH and MEET come from rank 0. */
    enum { WANT_BATCH, WANT_MEETING, BATCH, MEET } kind;
    /* WANT_BATCH has the weight that the group wants. BATCH has its first member and the one after its last.
     */
    int64_t values[2];
} DispatchMessage;

static const double BATCH_SECONDS = 0.5;

/* In a search, the combinations take turns at being handed out. A turn lasts this many batches for each
 * group. Shorter turns would cost time, because a group that changes its combination forgets the objects that
 * it has met. */
enum { BATCHES_PER_TURN = 20 };

/* A kill loses what was computed since the last meeting, so meetings should be frequent. They get 1% of the
 * time, but are between 1 and 30 seconds apart. */
static const double MEETING_SHARE = 0.01, LEAST_GAP_SECONDS = 1, MOST_GAP_SECONDS = 30;

bool dispatch_open(Dispatch *dispatch, Team *team, Groups groups, const StudyHeader *header,
                   const StudyContents *contents, Error *error)
{
    *dispatch = (Dispatch){.queue = queue_open(team, sizeof(DispatchMessage), error),
                           .rank = team->rank,
                           .groups = groups,
                           .header = header,
                           .scales = roster_scales(&header->lists),
                           .has_run_out = team->rank / groups.ranks_per_member == groups_working(groups),
                           .contents = contents,
                           .end_left = header->members,
                           .left = header->members - contents->done};
    dispatch_end_meeting(dispatch, 0);
    return dispatch->queue != NULL;
}

void dispatch_close(Dispatch *dispatch)
{
    queue_close(dispatch->queue);
    free(dispatch->postponed.items);
    *dispatch = (Dispatch){0};
}

static void post(Dispatch *dispatch, int64_t to, DispatchMessage message)
{
    queue_send(dispatch->queue, to, &message);
}

int64_t dispatch_take(Dispatch *dispatch)
{
    if (dispatch->next < dispatch->end) {
        dispatch->weight += roster_weight(dispatch->header, &dispatch->scales, dispatch->next);
        return dispatch->next++;
    }
    if (dispatch->is_waiting || dispatch->has_run_out)
        return -1;
    double pace = (double)dispatch->weight / fmax(clock_seconds() - dispatch->received, 1e-6);
    post(dispatch, 0,
         (DispatchMessage){WANT_BATCH, {(int64_t)fmin(pace * BATCH_SECONDS, (double)STUDY_WEIGHT)}});
    dispatch->is_waiting = true;
    return -1;
}

/* Postpones the remaining seeds of the present combination. A search may have more seeds than it will ever
 * finish, so its combinations take turns. If there is no memory to note the postponed seeds, the present
 * combination just goes on. */
static void end_turn(Dispatch *dispatch)
{
    int64_t rest = roster_seeds_left(dispatch->header, dispatch->first_left);
    NumberSpan seeds = {(uint64_t)dispatch->first_left, (uint64_t)(dispatch->first_left + rest - 1)};
    if (spans_add(&dispatch->postponed, seeds, &(Error){0}))
        dispatch->first_left += rest;
}

/* On rank 0. Returns the next range of members that study.h5 lacks. Once the present range is used up, the
 * first postponed range takes its place. At least one member must be left. */
static NumberSpan next_missing(Dispatch *dispatch)
{
    for (Spans *postponed = &dispatch->postponed;;) {
        NumberSpan gap;
        spans_next_gap(&dispatch->contents->members, (uint64_t)dispatch->first_left, &gap);
        if (gap.first < (uint64_t)dispatch->end_left)
            return gap;
        dispatch->first_left = (int64_t)postponed->items->first;
        dispatch->end_left = (int64_t)postponed->items->last + 1;
        postponed->count--;
        memmove(postponed->items, postponed->items + 1, (size_t)postponed->count * sizeof(NumberSpan));
    }
}

/* On rank 0: makes a batch of about the `wanted` weight. It has at least one member, and beyond that at most
 * a quarter of a group's share of what is left. An empty batch tells the group that no member is left. */
static DispatchMessage next_batch(Dispatch *dispatch, int64_t wanted)
{
    if (!dispatch->left) {
        dispatch->finished_groups++;
        return (DispatchMessage){BATCH, {0, 0}};
    }
    NumberSpan gap = next_missing(dispatch);
    int64_t first = (int64_t)gap.first, end = first, groups = groups_working(dispatch->groups);
    int64_t limit = min64(first + max64(1, dispatch->left / (4 * groups)), dispatch->end_left);
    limit = gap.last < (uint64_t)limit ? (int64_t)gap.last + 1 : limit;
    for (int64_t more = 1; more && end < limit; end += more) {
        int64_t weight = roster_weight(dispatch->header, &dispatch->scales, end);
        more = clamp64(wanted / weight, end == first,
                       min64(roster_seeds_left(dispatch->header, end), limit - end));
        wanted -= more * weight;
    }
    dispatch->first_left = end;
    dispatch->left -= end - first;
    if (dispatch->header->provenance.has_tally && ++dispatch->batches % (BATCHES_PER_TURN * groups) == 0 &&
        end < dispatch->end_left)
        end_turn(dispatch);
    return (DispatchMessage){BATCH, {first, end}};
}

static void call_meeting(Dispatch *dispatch)
{
    for (int64_t rank = 0; !dispatch->has_called_meeting && rank < dispatch->groups.ranks;
         rank += dispatch->groups.ranks_per_member)
        post(dispatch, rank, (DispatchMessage){.kind = MEET});
    dispatch->has_called_meeting = true;
}

bool dispatch_poll(Dispatch *dispatch)
{
    DispatchMessage message;
    for (int64_t from;;) {
        if (dispatch->rank == 0 && (dispatch_is_over(dispatch) || clock_seconds() >= dispatch->next_meeting))
            call_meeting(dispatch);
        if (!queue_receive(dispatch->queue, &message, &from))
            return false;
        switch (message.kind) {
        case WANT_BATCH:
            post(dispatch, from, next_batch(dispatch, message.values[0]));
            break;
        case WANT_MEETING:
            call_meeting(dispatch);
            break;
        case BATCH:
            dispatch->next = message.values[0];
            dispatch->end = message.values[1];
            dispatch->weight = 0;
            dispatch->received = clock_seconds();
            dispatch->is_waiting = false;
            dispatch->has_run_out = dispatch->next == dispatch->end;
            break;
        default:
            return true;
        }
    }
}

void dispatch_request_meeting(Dispatch *dispatch)
{
    if (!dispatch->has_requested_meeting)
        post(dispatch, 0, (DispatchMessage){.kind = WANT_MEETING});
    dispatch->has_requested_meeting = true;
}

void dispatch_end_meeting(Dispatch *dispatch, double seconds)
{
    dispatch->has_called_meeting = dispatch->has_requested_meeting = false;
    dispatch->next_meeting =
        clock_seconds() + fmin(fmax(seconds / MEETING_SHARE, LEAST_GAP_SECONDS), MOST_GAP_SECONDS);
}
