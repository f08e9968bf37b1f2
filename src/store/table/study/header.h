/* The structure of study.h5, for the code that reads and writes its members. */
#pragma once

#include "store/table/table.h"
#include "study_file.h"

/* The censuses differ in length. They lie one after another in a table of bytes, and a member's row says
 * where its own is. */
enum { TABLE_MEMBERS, TABLE_CENSUS };

TableFile study_layout(const StudyHeader *header);

/* On this rank alone: writes a draft with room for all members and none in it. */
bool study_header_write(const FileDraft *draft, const StudyHeader *header, Error *error);
