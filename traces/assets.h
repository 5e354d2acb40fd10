/* Files that the build embeds, each as one string. */
#ifndef TRACES_ASSETS_H
#define TRACES_ASSETS_H

extern const char trace_asset_schema_sql[];
extern const char trace_asset_page_html[], trace_asset_page_css[];
extern const char trace_asset_widgets_js[], trace_asset_lanes_js[], trace_asset_timeline_js[],
    trace_asset_charts_js[], trace_asset_main_js[];

#endif
