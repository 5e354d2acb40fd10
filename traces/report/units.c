#include "traces/report/units.h"

#include <math.h>
#include <stdio.h>

static quantity scaled(double value, double step, const char *const *units)
{
    const char *const *unit = units;
    for (; fabs(value) >= 999.5 && unit[1]; unit++)
        value /= step;
    int decimals = unit == units || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    quantity result;
    snprintf(result.text, sizeof result.text, "%.*f%s", decimals, value, *unit);
    return result;
}

quantity format_time(double ns)
{
    return scaled(ns, 1000, (const char *const[]){" ns", " us", " ms", " s", NULL});
}

quantity format_bytes(double bytes)
{
    return scaled(bytes, 1024, (const char *const[]){" B", " KiB", " MiB", " GiB", " TiB", NULL});
}

quantity format_flops(double flops)
{
    return scaled(flops, 1000, (const char *const[]){"", " k", " M", " G", " T", " P", NULL});
}

quantity format_count(double count)
{
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%.0f", fmin(fmax(count, 0), 1e19));
    quantity result = {""};
    for (int from = 0, to = 0; from < size; from++) {
        if (from && (size - from) % 3 == 0)
            result.text[to++] = ',';
        result.text[to++] = digits[from];
    }
    return result;
}

quantity format_share(double fraction)
{
    quantity result;
    snprintf(result.text, sizeof result.text, "%.1f%%", 100 * fraction);
    return result;
}
