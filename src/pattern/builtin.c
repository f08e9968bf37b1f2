/* The built-in patterns, as RLE text. */
#include "builtin.h"

#include "base/arithmetic.h"
#include "base/words.h"

static const struct {
    const char *name, *rle;
} builtins[] = {
    {"block", "2o$2o!"},
    {"beehive", "b2o$o2bo$b2o!"},
    {"blinker", "bob$bob$bob!"},
    {"toad", "b3o$3o!"},
    {"beacon", "2o$2o$2b2o$2b2o!"},
    {"pulsar",
     "2b3o3b3o2$o4bobo4bo$o4bobo4bo$o4bobo4bo$2b3o3b3o2$2b3o3b3o$o4bobo4bo$o4bobo4bo$o4bobo4bo2$2b3o3b3o!"},
    {"glider", "2bo$obo$b2o!"},
    {"lwss", "bo2bo$o$o3bo$4o!"},
    {"r-pentomino", "b2o$2o$bo!"},
    {"acorn", "bo$3bo$2o2b3o!"},
    {"diehard", "6bo$2o$bo3b3o!"},
    {"gosper-gun",
     "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$11bo3bo$12b2o!"},
};

const char *pattern_builtin_name(int index)
{
    return index < COUNT_OF(builtins) ? builtins[index].name : NULL;
}

const char *builtin_text(const char *name)
{
    for (int i = 0; i < COUNT_OF(builtins); i++)
        if (same_word(name, builtins[i].name))
            return builtins[i].rle;
    return NULL;
}

const char *builtin_suggestion(const char *typed)
{
    const char *nearest = NULL;
    int least = NOT_ALIKE;
    for (int i = 0; i < COUNT_OF(builtins); i++) {
        int distance = typing_distance(typed, builtins[i].name);
        if (distance < least) {
            least = distance;
            nearest = builtins[i].name;
        }
    }
    return nearest;
}
