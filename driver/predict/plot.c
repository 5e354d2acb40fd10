/* Predicted against measured time, on logarithmic axes. */
#include <math.h>

#include "driver/predict/accuracy.h"

enum { LEFT = 70, TOP = 20, SIDE = 520, WIDTH = 810, HEIGHT = 600, LEGEND = LEFT + SIDE + 24 };

/* Okabe and Ito's, which readers with colour blindness can tell apart. */
static const char *const colours[FAMILIES] = {"#0072b2", "#56b4e9", "#009e73", "#e69f00", "#d55e00",
                                              "#cc79a7", "#666666", "#000000", "#8c564b"};

typedef struct axis {
    int low, high; /* powers of ten */
} axis;

static double along(axis range, double power)
{
    return (power - range.low) / (range.high - range.low) * SIDE;
}

static axis fit_axis(const comparison *rows, size_t count)
{
    double low = INFINITY, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = fmin(low, fmin(rows[i].measured_us, rows[i].simulated_us));
        high = fmax(high, fmax(rows[i].measured_us, rows[i].simulated_us));
    }
    return (axis){(int)floor(log10(low)), (int)floor(log10(high)) + 1};
}

static void draw_frame(axis range, byte_buffer *svg)
{
    for (int power = range.low; power <= range.high; power++) {
        double x = LEFT + along(range, power), y = TOP + SIDE - along(range, power);
        buffer_printf(svg,
                      "<path d=\"M%.1f %dv%dM%d %.1fh%d\" stroke=\"#ddd\"/>\n"
                      "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g</text>\n"
                      "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g</text>\n",
                      x, TOP, SIDE, LEFT, y, SIDE, x, TOP + SIDE + 18, pow(10, power), LEFT - 6,
                      y + 4, pow(10, power));
    }
    double twice = along(range, range.low + log10(2));
    buffer_printf(svg,
                  "<path d=\"M%d %dl%d %d\" stroke=\"#333\"/>\n"
                  "<path d=\"M%.1f %dl%.1f %.1fM%d %.1fl%.1f %.1f\" stroke=\"#999\" "
                  "stroke-dasharray=\"4 4\"/>\n",
                  LEFT, TOP + SIDE, SIDE, -SIDE, LEFT + twice, TOP + SIDE, SIDE - twice,
                  twice - SIDE, LEFT, TOP + SIDE - twice, SIDE - twice, twice - SIDE);
    buffer_printf(svg,
                  "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">measured (&#181;s)</text>\n"
                  "<text transform=\"translate(16 %d) rotate(-90)\" "
                  "text-anchor=\"middle\">predicted (&#181;s)</text>\n"
                  "<text x=\"%d\" y=\"%d\" fill=\"#666\">Dashed: off by a factor of 2</text>\n",
                  LEFT + SIDE / 2, HEIGHT - 16, TOP + SIDE / 2, LEGEND - 5, TOP + SIDE);
}

void accuracy_plot(const comparison *rows, size_t count, byte_buffer *svg)
{
    axis range = fit_axis(rows, count);
    buffer_printf(svg,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" width=\"%d\" "
                  "height=\"%d\" "
                  "font-family=\"sans-serif\" font-size=\"12\">\n<title>Predicted against measured "
                  "kernel time</title>\n"
                  "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                  WIDTH, HEIGHT, WIDTH, HEIGHT);
    draw_frame(range, svg);
    int legend_y = TOP;
    for (op_family family = 0; family < FAMILIES; family++) {
        size_t drawn = 0;
        buffer_printf(svg, "<g fill=\"%s\" fill-opacity=\"0.6\">\n", colours[family]);
        for (const comparison *row = rows; row < rows + count; row++) {
            if (row->family != family)
                continue;
            buffer_printf(svg, "<circle cx=\"%.0f\" cy=\"%.0f\" r=\"2.5\"/>\n",
                          LEFT + along(range, log10(row->measured_us)),
                          TOP + SIDE - along(range, log10(row->simulated_us)));
            drawn++;
        }
        buffer_printf(svg, "</g>\n");
        if (!drawn)
            continue;
        buffer_printf(svg,
                      "<rect x=\"%d\" y=\"%d\" width=\"10\" height=\"10\" rx=\"5\" fill=\"%s\"/>\n"
                      "<text x=\"%d\" y=\"%d\">%s (%zu)</text>\n",
                      LEGEND - 5, legend_y, colours[family], LEGEND + 11, legend_y + 9,
                      family_names[family], drawn);
        legend_y += 20;
    }
    buffer_printf(svg, "</svg>\n");
}
