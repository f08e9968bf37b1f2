/* Hands a study's missing members to the groups of ranks, and calls all ranks to their meetings. */
#pragma once

#include "comm/queue.h"
#include "roster.h"

/* How a study's ranks are divided. Ranks with consecutive numbers form a group, which runs one member at a
 * time. Any ranks that are left over form one more group, which runs no members. */
typedef struct {
    int64_t ranks, ranks_per_member;
} Groups;

static inline int64_t groups_working(Groups groups)
{
    return groups.ranks / groups.ranks_per_member;
}

/* One rank's part in handing out the members. Rank 0 gives them out in batches, and a batch is a range of
 * members' numbers. A member's weight is its estimated share of the study's work; see roster_weight. */
typedef struct {
    MessageQueue *queue;
    int64_t rank;
    Groups groups;
    const StudyHeader *header;
    Scales scales;
    bool has_requested_meeting;

    /* On a group's first rank: the members of its batch that it has not taken yet, from `next` up to but not
     * including `end`, and the weight of the members that it has taken. */
    int64_t next, end, weight;
    double received;  /* when the batch came, by clock_seconds */
    bool is_waiting;  /* it has asked for a batch, and has no answer yet */
    bool has_run_out; /* no more members will come to this group */

    /* On rank 0. */
    const StudyContents *contents; /* what study.h5 had when the job began */
    int64_t first_left, end_left;  /* the range from which the missing members are handed out at present */
    Spans postponed;               /* the ranges of members that wait for their turn, in order */
    /* How many members are still to be handed out, how many batches a search has handed out, and how many
     * groups have been told that no member is left. */
    int64_t left, batches, finished_groups;
    double next_meeting;
    bool has_called_meeting; /* and that meeting has not ended yet */
} Dispatch;

/* Collective. Opens the queue of messages between rank 0 and the groups. The header and the contents must
 * outlive the dispatch. Call dispatch_close after a failure too. */
bool dispatch_open(Dispatch *dispatch, Team *team, Groups groups, const StudyHeader *header,
                   const StudyContents *contents, Error *error);
void dispatch_close(Dispatch *dispatch);

/* On a group's first rank: returns the next member of its batch. If the batch is used up, it asks rank 0 for
 * another and returns -1. The answer comes in a later dispatch_poll. */
int64_t dispatch_take(Dispatch *dispatch);

/* A group's first rank must call this often. It reads the messages that have come, and on rank 0 it answers
 * them. It returns true if the group has been called to a meeting. */
bool dispatch_poll(Dispatch *dispatch);

/* On any rank: asks for a meeting soon. */
void dispatch_request_meeting(Dispatch *dispatch);

/* All ranks call this after a meeting. The `seconds` that the meeting took decide when the next one is
 * due. */
void dispatch_end_meeting(Dispatch *dispatch, double seconds);

/* On rank 0: whether every group has run out of members. */
static inline bool dispatch_is_over(const Dispatch *dispatch)
{
    return dispatch->finished_groups == groups_working(dispatch->groups);
}
