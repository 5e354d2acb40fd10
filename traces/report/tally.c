#include "traces/report/tally.h"

#include <math.h>
#include <stdlib.h>

void tally_add(tally *sums, tally_row part)
{
    const uint32_t key[] = {part.name, part.detail, part.place};
    uint32_t number = key_add(&sums->index, hash_bytes(key, sizeof key, 0));
    if (number < sums->rows_count) {
        tally_row *row = &sums->rows[number];
        row->count += part.count;
        row->total_ns += part.total_ns;
        row->min_ns = fmin(row->min_ns, part.min_ns);
        row->max_ns = fmax(row->max_ns, part.max_ns);
        row->squares += part.squares;
        row->amount += part.amount;
    } else if (number == sums->rows_count && APPEND(sums->rows)) {
        sums->rows[number] = part;
    } else {
        sums->failed = true;
    }
}

void tally_one(tally *sums, tally_row key, int64_t ns, int64_t amount)
{
    key.count = 1;
    key.total_ns = key.min_ns = key.max_ns = (double)ns;
    key.squares = (double)ns * (double)ns;
    key.amount = (double)amount;
    tally_add(sums, key);
}

static int by_time(const void *left, const void *right)
{
    const tally_row *a = left, *b = right;
    if (a->total_ns != b->total_ns)
        return COMPARE(b->total_ns, a->total_ns);
    return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->name, b->name);
}

void tally_sort(tally *sums)
{
    sort_array(sums->rows, sums->rows_count, sizeof *sums->rows, by_time);
}

void tally_free(tally *sums)
{
    key_index_free(&sums->index);
    free(sums->rows);
    *sums = (tally){0};
}
