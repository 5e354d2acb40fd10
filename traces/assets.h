/* Files that the build embeds, each as one string. */
#ifndef TRACES_ASSETS_H
#define TRACES_ASSETS_H

extern const char trace_asset_schema_sql[];

#endif
