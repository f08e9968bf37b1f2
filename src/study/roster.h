/* Which member has which values. Nothing here is collective. */
#pragma once

#include "config/study_request.h"
#include "config/together.h"
#include "store/table/study/study_file.h"

bool roster_check_size(const Lists *lists, bool keeps_members, Error *error);

/* Numbers the members of the header's lists. With an `earlier` header, whose values its lists begin with, the
 * members that were there keep their numbers. */
bool roster_number(StudyHeader *header, const StudyHeader *earlier, Error *error);

/* A member's index into each list. */
typedef struct {
    int64_t of[MOST_LISTS];
} Choices;

Choices roster_choices(const StudyHeader *header, int64_t member);

/* Whether each index lies within its list. */
bool roster_has(const Lists *lists, const Choices *choices);

/* The reverse of roster_choices. */
int64_t roster_member(const StudyHeader *header, const Choices *choices);

/* How many members, from this one on, differ only in start.seed. */
int64_t roster_run(const StudyHeader *header, int64_t member);

/* The indices into all lists but that of start.seed, with spaces between them. */
typedef struct {
    char text[MOST_LISTS * 9];
} Combination;

Combination roster_combination(const Lists *lists, const Choices *choices);

/* The reverse, with the first seed. It reads the text as far as that is a combination. */
Choices roster_parse_combination(const char *text);

/* Of a setting's list, or 0 if it has none. */
int64_t roster_choice(const Lists *lists, const Choices *choices, const Setting *setting);

/* It chooses in the lists that are tied to that one too. It does nothing if the setting has no list. */
void roster_choose(const Lists *lists, Choices *choices, const Setting *setting, int64_t index);

/* How many rules each pattern is run with. */
int64_t roster_rules_per_pattern(const Lists *lists);

/* The index into the header's models. */
int64_t roster_model(const Lists *lists, const Choices *choices);

/* Whether two members have the same settings but for the seed. */
bool roster_differ_by_seed(const Lists *lists, const Choices *first, const Choices *second);

/* Gives the request these values. The preview follows at request_refresh. */
bool roster_apply(const Lists *lists, const Choices *choices, Request *request, Error *error);

/* Such as "universe.size = 256, start.seed = 7". */
Excerpt roster_describe(const Lists *lists, const Choices *choices);

/* The work in a member, on any scale: its cells times its generations, as far as the lists vary them. */
typedef struct {
    int powers[MOST_LISTS];
    double scale;
} Scales;

/* The whole study weighs this much. */
#define STUDY_WEIGHT INT64_C(1000000000000000)

Scales roster_scales(const Lists *lists);
int64_t roster_weight(const StudyHeader *header, const Scales *scales, int64_t member);
