/* Quantities as people read them. `format_time(ns).text` lasts until the statement ends. */
#ifndef TRACES_REPORT_UNITS_H
#define TRACES_REPORT_UNITS_H

typedef struct quantity {
    char text[40];
} quantity;

quantity format_time(double ns);        /* "12.3 us" */
quantity format_bytes(double bytes);    /* "1.50 MiB" */
quantity format_count(double count);    /* "1,234" */
quantity format_flops(double flops);    /* "2.15 G" */
quantity format_share(double fraction); /* "45.1%" */

static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

#endif
