#include "traces/quote.h"

#include <stdbool.h>
#include <string.h>

void quote_json(FILE *out, const char *text)
{
    putc_unlocked('"', out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c == '"' || *c == '\\' || *c == '<')
            fprintf(out, "\\u%04x", *c);
        else
            putc_unlocked(*c, out);
    }
    putc_unlocked('"', out);
}

void quote_csv(FILE *out, const char *text)
{
    bool quoted = text[strcspn(text, ",\"\r\n")] != '\0';
    if (quoted)
        putc_unlocked('"', out);
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@\t\r", first))
        putc_unlocked('\'', out);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', out);
        putc_unlocked(*text, out);
    }
    if (quoted)
        putc_unlocked('"', out);
}
