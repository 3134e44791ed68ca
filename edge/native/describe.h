/* From a frame and a shape to a feature vector; the twin of pupiledge/engine/kernels/describe.py. */
#pragma once

#include "frames.h"

enum {
    MAX_POINTS = 128,
    MAX_PATCHES = 128,
    MAX_PATCH_SIDE_Q8 = 4 << 8,
    MAX_FEATURES = MAX_PATCHES * (HOG_SIZE + TONES_SIZE),
    COORDINATE_LIMIT_Q8 = 1 << 22, /* bounds points and axes, and with them every product below */
    WINDOW_PAIRS = 32768,
    WINDOW_COUNT = 4,
};

/* One eye distance along the line of the eyes, in Q8 pixels; `hand` is -1 to see the picture mirrored, else 1. */
typedef struct {
    int32_t x, y, hand;
} Axis;

typedef struct {
    int32_t point, side_q8, has_tones;
} Patch;

/* A piece of one reduced level with the frame's edge repeated, so that sampling needs no bounds checks. */
typedef struct {
    int level;
    Box box;
} Window;

typedef struct {
    const Kernels *kernels;
    Frame frame;
    GreyCopy *copy;
    struct {
        int level;
        Box box;
    } expected[WINDOW_COUNT];
    Window windows[WINDOW_COUNT];
    /* Each window's, with room for `sample` to read past it. They lie apart, so that an unused one touches no page. */
    uint8_t pairs[WINDOW_COUNT][4 * WINDOW_PAIRS];
} Sampler;

/* Samplers of one frame may share `copy`. It may be NULL if the frame is plain. */
void sampler_begin(Sampler *sampler, const Kernels *kernels, Frame frame, GreyCopy *copy);

/* Says which patches will come, so that one window can be filled for them all. It changes no result.
   Requires the same as describe. */
void sampler_expect(Sampler *sampler, const Patch *patches, int patch_count, const int32_t *points_q8, Axis axis);
void sampler_expect_nothing(Sampler *sampler);

/* The number of features that the patches give, or -1 if one of them is out of range. */
int feature_count(const Patch *patches, int patch_count, int point_count);

/* Requires: feature_count accepts the patches; points and axis are within COORDINATE_LIMIT_Q8. */
void describe(Sampler *sampler, const Patch *patches, int patch_count, const int32_t *points_q8, Axis axis,
              uint8_t *features);

/* The same features, from those of a shape with the same axis and the other hand. Returns 0 unless that shape has a
   patch in each place, as the mirror image of an even one does. */
int describe_mirrored(const Patch *patches, int patch_count, const int32_t *points_q8, const int32_t *other_points_q8,
                      const uint8_t *other_features, uint8_t *features);
