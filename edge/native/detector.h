/* The face detector: a soft cascade of ferns over a picture pyramid; the twin of pupiledge/engine/kernels/detector.py. */
#pragma once

#include "describe.h"

enum {
    DETECTOR_WINDOW = 20,
    DETECTOR_BORDER = 5, /* repeated edge pixels, so that a face may hang over the frame */
    MAX_FERNS = 1024,    /* with votes within +-31, a score fits an int16 */
    MAX_HITS = 4096,
};

typedef struct {
    int32_t score, level, x, y;
} Hit;

typedef struct {
    int32_t x, y, left, top, right, bottom;
} Spared;

typedef struct {
    const Kernels *kernels;
    const uint8_t *tests; /* [fern][test][x1, y1, x2, y2], each under DETECTOR_WINDOW */
    const int16_t *gates;
    int16_t raised_gates[MAX_FERNS / FERNS_PER_GATE];
    Ferns ferns;
    int32_t offsets[MAX_FERNS * FERN_TESTS * 2];
    uint8_t *canvas; /* holds every level with one stride, so that `offsets` serves them all */
    int stride, rows;
    int hit_count;
    Hit hits[MAX_HITS];
} Detector;

/* Each fills `hits` with the first MAX_HITS windows that score over `threshold`, and returns 0 if out of memory.
   They allocate only when the picture's size changes. */
int scan_frame(Detector *detector, Frame frame, uint32_t part, Spared spared, int threshold);
int scan_picture(Detector *detector, Frame picture, int threshold);
