/* Hands a study's missing members to the groups of ranks, and calls all ranks to their meetings. */
#pragma once

#include "comm/queue.h"
#include "roster.h"

/* Ranks with consecutive numbers form a group, which runs one member at a time. Those that are left over form
 * one more, which runs none. */
typedef struct {
    int64_t ranks, ranks_per_member;
} Groups;

static inline int64_t groups_working(Groups groups)
{
    return groups.ranks / groups.ranks_per_member;
}

typedef struct {
    MessageQueue *queue;
    int64_t rank;
    Groups groups;
    const StudyHeader *header;
    Scales scales;
    bool has_requested_meeting;

    /* On a group's first rank: its batch. */
    int64_t next, end, weight;
    double received; /* the time at which it came */
    bool is_waiting, has_run_out;

    /* On rank 0. */
    const StudyContents *contents; /* as the job found them */
    int64_t first_left, end_left;  /* the range from which the missing members are handed out at present */
    Spans postponed;               /* the ranges that come after it, in their order */
    int64_t left, batches, finished_groups;
    double next_meeting;
    bool is_calling;
} Dispatch;

/* Collective. The header and the contents must outlive it. Close it after a failure too. */
bool dispatch_open(Dispatch *dispatch, Team *team, Groups groups, const StudyHeader *header,
                   const StudyContents *contents, Error *error);
void dispatch_close(Dispatch *dispatch);

/* On a group's first rank: its next member, or -1 if there is none just now. */
int64_t dispatch_take(Dispatch *dispatch);

/* On a group's first rank, and often: reads its messages. True if the group is called to a meeting. */
bool dispatch_poll(Dispatch *dispatch);

/* On any rank: asks for a meeting soon. */
void dispatch_request_meeting(Dispatch *dispatch);

/* On all ranks, after a meeting that took so long. */
void dispatch_end_meeting(Dispatch *dispatch, double seconds);

/* On rank 0: whether every group has run out of members. */
static inline bool dispatch_is_over(const Dispatch *dispatch)
{
    return dispatch->finished_groups == groups_working(dispatch->groups);
}
