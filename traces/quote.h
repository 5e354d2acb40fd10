/* Writing users' text so that it stays text. */
#ifndef TRACES_QUOTE_H
#define TRACES_QUOTE_H

#include <stdio.h>

/* A JSON string that is also safe inside an HTML script element. */
void quote_json(FILE *out, const char *text);

/* A CSV field. What a spreadsheet would take for a formula gets an apostrophe in front. */
void quote_csv(FILE *out, const char *text);

#endif
