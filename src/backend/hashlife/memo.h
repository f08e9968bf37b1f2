/* The memo remembers what has been counted in the squares of a tree, so that a square that occurs in many
 * places is looked at once. Each time that the memo runs out of memory it starts afresh, and leaves out one
 * more level of the smallest squares. Those are the most numerous, and the cheapest to count again. */
#pragma once

#include "base/memory.h"

/* A question about a square. Questions are compared as bytes, so the struct has no padding. A topic of 0
 * marks a free entry. */
typedef struct {
    uint32_t id;
    uint16_t level, topic;
    uint64_t details[2];
} Question;

typedef struct {
    Question question;
    int64_t answer;
} MemoEntry;

/* Start it as {0}, and set `most_bytes`. */
typedef struct {
    MemoEntry *entries; /* an open-addressed hash table */
    int64_t count, room, most_bytes;
    int lowest_level;    /* of the questions that it remembers */
    int64_t collections; /* the forest's count of those when the answers were found */
} Memo;

/* Returns the answer to a question, or -1 if it is not known. */
int64_t memo_recall(const Memo *memo, Question question);

/* Remembers an answer if there is room, and returns it. The answer must not be negative. */
int64_t memo_note(Memo *memo, Question question, int64_t answer);

/* Forgets everything, and gives its memory back. */
void memo_clear(Memo *memo);
