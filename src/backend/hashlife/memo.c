/* The hash table behind memo.h. */
#include "memo.h"

#include "base/arithmetic.h"
#include "base/heartbeat.h"
#include "leaf.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_ROOM = 256 };

/* Returns the entry with this question, or the free entry where the question would go. */
static MemoEntry *entry_for(const Memo *memo, Question question)
{
    uint64_t square = (uint64_t)question.topic << 32 | question.id;
    for (uint64_t index = mix64(square + mix64(question.details[0] + 3 * question.details[1]));; index++) {
        MemoEntry *entry = &memo->entries[index & (uint64_t)(memo->room - 1)];
        if (!entry->question.topic || memcmp(&entry->question, &question, sizeof question) == 0)
            return entry;
    }
}

int64_t memo_recall(const Memo *memo, Question question)
{
    const MemoEntry *entry = memo->entries ? entry_for(memo, question) : NULL;
    return entry && entry->question.topic ? entry->answer : -1;
}

static bool grow(Memo *memo)
{
    Memo larger = *memo;
    larger.room = max64(2 * memo->room, FIRST_ROOM);
    TRY(larger.room * (int64_t)sizeof(MemoEntry) <= memo->most_bytes);
    TRY(larger.entries = memory_allocate(larger.room, sizeof(MemoEntry), &(Error){0}));
    heartbeat();
    for (int64_t i = 0; i < memo->room; i++)
        if (memo->entries[i].question.topic)
            *entry_for(&larger, memo->entries[i].question) = memo->entries[i];
    free(memo->entries);
    *memo = larger;
    return true;
}

int64_t memo_note(Memo *memo, Question question, int64_t answer)
{
    if (question.level < memo->lowest_level)
        return answer;
    if (memo->count >= memo->room / 4 * 3 && !grow(memo)) {
        int lowest_level = (int)max64(memo->lowest_level, LEAF_LEVEL + 1) + 1;
        memo_clear(memo);
        memo->lowest_level = lowest_level;
        return answer;
    }
    *entry_for(memo, question) = (MemoEntry){question, answer};
    memo->count++;
    return answer;
}

void memo_clear(Memo *memo)
{
    free(memo->entries);
    memo->entries = NULL;
    memo->count = memo->room = 0;
    memo->lowest_level = 0;
}
