/* Reading a frame of any layout; the twin of pupiledge/engine/kernels/frames.py. */
#pragma once

#include "kernels.h"

enum { MAX_FRAME_SIDE = 8192, POINTS_ACROSS = 32, CACHE_LINE = 64 };

/* Each step is in bytes and may be negative, so a turned or mirrored view needs no copy. */
typedef struct {
    const uint8_t *pixels;
    ptrdiff_t stride;
    int width, height;
    ptrdiff_t step;         /* to the next pixel of a row */
    int is_colour;
    ptrdiff_t channel_step; /* from blue to green, and from green to red */
} Frame;

typedef struct {
    int left, top, width, height;
} Box;

typedef struct {
    uint16_t first, end;
} Span;

/* The parts of one frame that have been made grey, so that windows which overlap do not make them again.
   It starts as zeros, and its owner frees `spans`. A run is a row, or a column of a turned frame. */
typedef struct {
    Span *spans; /* what is filled in of each run; the pixels follow them in memory */
    size_t capacity;
    int first_run, end_run;
} GreyCopy;

static inline Frame plain_frame(const uint8_t *pixels, ptrdiff_t stride, int width, int height) {
    return (Frame){pixels, stride, width, height, 1, 0, 0};
}

static inline int is_plain(const Frame *frame) { return frame->step == 1 && !frame->is_colour; }

static inline uint8_t grey_at(const Frame *frame, int x, int y) {
    const uint8_t *pixel = frame->pixels + y * frame->stride + x * frame->step;
    return frame->is_colour ? grey_of(pixel[0], pixel[frame->channel_step], pixel[2 * frame->channel_step]) : *pixel;
}

/* Writes a box of the grey frame, reduced by 2^level. Requires: the box lies inside that level. */
void read_level(const Kernels *kernels, const Frame *frame, int level, Box box, uint8_t *out, ptrdiff_t stride);

/* Call before each new frame. */
void forget_copy(GreyCopy *copy);

/* A view with the frame's grey pixels in `box`, and anything elsewhere. Requires: the box lies inside the frame. */
Frame grey_part(const Kernels *kernels, const Frame *frame, Box box, GreyCopy *copy);

/* `grid` has POINTS_ACROSS rows of as many bytes. `spared` is left, top, right and bottom. */
int count_changes(const Frame *frame, uint8_t *grid, const int32_t spared[4], long least_change);
