/* Times added up by name. */
#ifndef TRACES_REPORT_TALLY_H
#define TRACES_REPORT_TALLY_H

#include "traces/intern.h"

typedef struct tally_row {
    text_id name, detail;
    uint32_t place; /* a device, if the user of the tally needs one */
    double count, total_ns, min_ns, max_ns, squares, amount;
} tally_row;

/* Starts as all zeros. */
typedef struct tally {
    key_index index;
    ARRAY(tally_row, rows);
    bool failed;
} tally;

/* Adds to the row with the same name, detail and place. */
void tally_add(tally *sums, tally_row part);
void tally_one(tally *sums, tally_row key, int64_t ns, int64_t amount);
void tally_sort(tally *sums); /* longest first; nothing can be added afterwards */
void tally_free(tally *sums);

#endif
