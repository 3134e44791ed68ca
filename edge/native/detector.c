#include "detector.h"

#include <stdlib.h>
#include <string.h>

enum { BASE_LEVEL = 2, MAX_OCTAVES = 10, SMALLEST_SIDE = DETECTOR_WINDOW - 2 * DETECTOR_BORDER };

enum { SKIP_ROWS_BIT = 30, ALL_LEVELS = (1 << SKIP_ROWS_BIT) - 1 };

static const int STEPS_Q8[3] = {256, 323, 406}; /* the cube roots of two */

static int lowest_bit(uint32_t bits) {
    int index = 0;
    while (!(bits >> index & 1)) index++;
    return index;
}

static int reserve(Detector *detector, int width, int rows) {
    const int stride = width + SCAN_LANES; /* vectors run past the end of a row */
    if (stride == detector->stride && rows <= detector->rows) return 1;
    free(detector->canvas);
    detector->canvas = calloc((size_t)rows, (size_t)stride);
    detector->stride = detector->canvas ? stride : 0;
    detector->rows = rows;
    for (int i = 0; i < detector->ferns.gate_count * FERNS_PER_GATE * FERN_TESTS * 2; i++)
        detector->offsets[i] = detector->tests[2 * i + 1] * stride + detector->tests[2 * i];
    detector->ferns.offsets = detector->offsets;
    return detector->canvas != NULL;
}

static void repeat_edges(uint8_t *inside, ptrdiff_t stride, int width, int height) {
    for (uint8_t *line = inside; line < inside + height * stride; line += stride) {
        memset(line - DETECTOR_BORDER, line[0], DETECTOR_BORDER);
        memset(line + width, line[width - 1], DETECTOR_BORDER);
    }
    uint8_t *top = inside - DETECTOR_BORDER, *bottom = top + (height - 1) * stride;
    for (int i = 1; i <= DETECTOR_BORDER; i++) {
        memcpy(top - i * stride, top, (size_t)width + 2 * DETECTOR_BORDER);
        memcpy(bottom + i * stride, bottom, (size_t)width + 2 * DETECTOR_BORDER);
    }
}

static void begin(Detector *detector, int threshold) {
    const int count = detector->ferns.gate_count;
    const int64_t excess = clamp((int64_t)threshold - detector->gates[count - 1], 0, INT16_MAX);
    for (int i = 0; i < count; i++)
        detector->raised_gates[i] = (int16_t)clamp(detector->gates[i] + excess * 7 / 8, INT16_MIN, INT16_MAX);
    detector->ferns.gates = detector->raised_gates;
    detector->hit_count = 0;
}

/* From a pixel of the frame to one of the bordered level. */
static int64_t on_level(int64_t place, int level) {
    return floor_divide(place * 256, (int64_t)STEPS_Q8[level % 3] << (BASE_LEVEL + level / 3)) + DETECTOR_BORDER;
}

static uint32_t lanes_before(int64_t end) { return (uint32_t)((1ull << clamp(end, 0, SCAN_LANES)) - 1); }

static void scan_level(Detector *detector, const uint8_t *picture, int width, int height, int level, int threshold,
                       uint32_t part, Spared spared) {
    const int columns = width - DETECTOR_WINDOW + 1;
    const int64_t spared_x = on_level(spared.x, level), spared_y = on_level(spared.y, level);
    for (int y = 0; y <= height - DETECTOR_WINDOW && detector->hit_count < MAX_HITS; y++) {
        if (part >> (SKIP_ROWS_BIT + y % 2) & 1) continue;
        for (int x = 0; x < columns; x += SCAN_LANES) {
            int16_t scores[SCAN_LANES];
            uint32_t alive = lanes_before(columns - x);
            if (spared.top <= spared_y - y && spared_y - y < spared.bottom)
                alive &= lanes_before(spared_x - x - spared.right + 1) | ~lanes_before(spared_x - x - spared.left + 1);
            alive = detector->kernels->scan(picture + y * detector->stride + x, &detector->ferns, alive, scores);
            for (; alive && detector->hit_count < MAX_HITS; alive &= alive - 1) {
                const int lane = lowest_bit(alive);
                if (scores[lane] > threshold)
                    detector->hits[detector->hit_count++] = (Hit){scores[lane], level, x + lane, y};
            }
        }
    }
}

int scan_picture(Detector *detector, Frame picture, int threshold) {
    begin(detector, threshold);
    if (!reserve(detector, picture.width, picture.height)) return 0;
    read_level(detector->kernels, &picture, 0, (Box){0, 0, picture.width, picture.height}, detector->canvas, detector->stride);
    scan_level(detector, detector->canvas, picture.width, picture.height, 0, threshold, 0, (Spared){0});
    return 1;
}

int scan_frame(Detector *detector, Frame frame, uint32_t part, Spared spared, int threshold) {
    const int border = 2 * DETECTOR_BORDER, base_height = frame.height >> BASE_LEVEL;
    begin(detector, threshold);
    if (!reserve(detector, (frame.width >> BASE_LEVEL) + border, 3 * base_height + (MAX_OCTAVES + 1) * border + 1))
        return 0;
    const ptrdiff_t stride = detector->stride, inset = DETECTOR_BORDER * (stride + 1);
    uint8_t *shrunk = detector->canvas + inset, *next = shrunk + (base_height + border) * stride;

    Frame octaves[MAX_OCTAVES], source = frame;
    int count = 0;
    for (int level = BASE_LEVEL; count < MAX_OCTAVES && (part & ALL_LEVELS) >> 3 * count; level = 1) {
        const Frame octave = plain_frame(next, stride, source.width >> level, source.height >> level);
        if (octave.width < SMALLEST_SIDE || octave.height < SMALLEST_SIDE) break;
        read_level(detector->kernels, &source, level, (Box){0, 0, octave.width, octave.height}, next, stride);
        repeat_edges(next, stride, octave.width, octave.height);
        next += (octave.height + border) * stride;
        source = octaves[count++] = octave;
    }

    /* The largest faces come first, so a full list of hits leaves out only the smallest. */
    for (int level = 3 * count - 1; level >= 0; level--) {
        const Frame octave = octaves[level / 3];
        const int step_q8 = STEPS_Q8[level % 3];
        const int width = octave.width * 256 / step_q8, height = octave.height * 256 / step_q8;
        if (!(part >> level & 1) || width < SMALLEST_SIDE || height < SMALLEST_SIDE) continue;
        if (level % 3) {
            detector->kernels->shrink(octave.pixels, stride, step_q8, width, height, shrunk);
            repeat_edges(shrunk, stride, width, height);
        }
        const uint8_t *inside = level % 3 ? shrunk : octave.pixels;
        scan_level(detector, inside - inset, width + border, height + border, level, threshold, part, spared);
    }
    return 1;
}
