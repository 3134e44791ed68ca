/* The inner loops. Every variant gives the same bits as the NumPy definition in pupiledge/engine/kernels. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    PATCH_SIDE = 16,
    PATCH_SAMPLES = PATCH_SIDE * PATCH_SIDE,
    HOG_SIZE = 128,
    HOG_FLOOR = 256, /* added to a patch's gradient energy, so that noise is not stretched to full scale */
    TONES_SIZE = 64,
    TONES_FLOOR = 512,
    TONES_GAIN_Q16 = (24 * TONES_SIZE) << 16, /* the mean deviation maps to 24 steps */
    FEATURE_MAX = 127,                        /* two products with an int8 weight then fit an int16 */
    NARROW_WEIGHT = 32,                       /* and eight products with such a weight do */
    FERN_TESTS = 4,
    FERNS_PER_GATE = 4, /* votes are within +-31, so four of them fit an int8 */
    SCAN_LANES = 32,
    ROWS_AHEAD = 12,     /* a new frame is in no cache, and its rows are too far apart for the processor to foresee */
    WEIGHTS_AHEAD = 512, /* in bytes. Between a camera's frames the weights leave the caches too */
};

/* A 16x16 grid of positions inside a window, in Q16 pixels. */
typedef struct {
    int32_t x, y, across_x, across_y, down_x, down_y;
} Grid;

typedef struct {
    int gate_count;
    const int32_t *offsets; /* [fern][test][2], from the window's top-left pixel */
    const int8_t *votes;    /* [fern][16] */
    const int16_t *gates;   /* [gate_count] */
} Ferns;

/* How eight pixels of a row are made from the 16 at `start`; the twin of GROUP in pupiledge/system/columns.py. */
typedef struct {
    uint8_t picks[16], weights_q6[16];
    int32_t start;
} Blend;

typedef struct {
    const char *name;

    /* out[i] = the grey of the three bytes at colours[3i]: blue, green and red, or with `red_first` the reverse.
       As it goes, it may ask the bytes that lie `ahead` into the cache. Asked for all at once, most would not come. */
    void (*grey_row)(const uint8_t *colours, int red_first, int count, ptrdiff_t ahead, uint8_t *out);

    /* The rounded means of `rows` by `count` squares of 2^level pixels; level >= 1. */
    void (*reduce)(const uint8_t *source, ptrdiff_t stride, int level, int count, int rows, uint8_t *out, ptrdiff_t out_stride);

    /* out[2i], out[2i+1] = upper[i], lower[i]; count is a multiple of 16. */
    void (*pair_rows)(const uint8_t *upper, const uint8_t *lower, int count, uint8_t *out);

    /* Bilinear samples in Q2 from paired rows, where one 32-bit load fetches all four taps.
       The whole grid lies inside the window, which has at most 32768 pairs, and its steps are at most two pixels.
       Its last row is paired with itself. May read, and ignores, two rows and 16 pairs past the window. */
    void (*sample)(const uint8_t *pairs, int width, const Grid *grid, int16_t *samples);

    /* May read, and ignores, one element before and one after `samples`. */
    void (*hog)(const int16_t *samples, uint8_t *out);

    void (*tones)(const int16_t *samples, uint8_t *out);

    /* sums = weights[rows][columns] . inputs, with inputs <= FEATURE_MAX. */
    void (*multiply)(const int8_t *weights, int rows, int columns, const uint8_t *inputs, int32_t *sums);

    /* The same for weights within +-NARROW_WEIGHT, which some processors multiply faster. */
    void (*multiply_narrow)(const int8_t *weights, int rows, int columns, const uint8_t *inputs, int32_t *sums);

    /* multiply_narrow for two inputs, with one pass through the weights. NULL where that is no quicker. */
    void (*multiply_pair)(const int8_t *weights, int rows, int columns, const uint8_t *const inputs[2], int32_t *const sums[2]);

    /* out[i] = scaled(sums[i], biases[i], gains_q24[i]), held from 0 to FEATURE_MAX. */
    void (*activate)(const int32_t *sums, const int32_t *biases, const int32_t *gains_q24, int count, uint8_t *out);

    /* Bilinear shrink by 256 <= step_q8 <= 448. May read and write 16 bytes past the end of a row. */
    void (*shrink)(const uint8_t *source, ptrdiff_t stride, int step_q8, int width, int height, uint8_t *out);

    /* Eight pixels for each of `blends`, of which there is an even `count`. */
    void (*blend_row)(const uint8_t *source, const Blend *blends, int count, uint8_t *out);

    /* Scores the 32 windows that start at picture[0..31] and are set in `alive`; returns those that pass every gate. */
    uint32_t (*scan)(const uint8_t *picture, const Ferns *ferns, uint32_t alive, int16_t *scores);
} Kernels;

extern const Kernels kernels_plain;

/* NULL where this build or this processor lacks the instructions. */
const Kernels *kernels_avx2(void);
const Kernels *kernels_vnni(void);
const Kernels *kernels_neon(void);
const Kernels *kernels_sdot(void);

enum { BLUE_Q15 = 3735, GREEN_Q15 = 19235, RED_Q15 = 9798 };

static inline uint8_t grey_of(int blue, int green, int red) {
    return (uint8_t)((blue * BLUE_Q15 + green * GREEN_Q15 + red * RED_Q15 + (1 << 14)) >> 15);
}

#ifdef __GNUC__
#define prefetch __builtin_prefetch
#else
#define prefetch(address) ((void)0)
#endif

/* An address to prefetch, which may lie outside the buffer. */
static inline const void *beyond(const uint8_t *place, ptrdiff_t bytes) { return (const void *)((uintptr_t)place + (uintptr_t)bytes); }

static inline int lesser(int first, int second) { return first < second ? first : second; }
static inline int greater(int first, int second) { return first > second ? first : second; }

static inline int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : value > high ? high : value;
}

static inline int64_t floor_divide(int64_t value, int64_t divisor) { return value / divisor - (value % divisor < 0); }

static inline int64_t scaled(int32_t sum, int32_t bias, int32_t gain_q24) {
    return (((int64_t)sum + bias) * gain_q24 + (1 << 23)) >> 24; /* under 2^63 */
}

/* cell * gain >> 13 in 16-bit lanes. A cell that is held at `fullest_cell` still gives FEATURE_MAX, and cannot overflow. */
typedef struct {
    uint16_t whole, fraction_q16, fullest_cell;
} HogGain;

static inline HogGain hog_gain(int32_t energy) {
    const int32_t gain = (1 << 30) / (energy + HOG_FLOOR);
    return (HogGain){(uint16_t)(gain >> 13), (uint16_t)(gain << 3), (uint16_t)((FEATURE_MAX * FEATURE_MAX << 13) / gain + 1)};
}

/* Where output pixel `index` of a shrunk picture lies in its source. */
static inline int shrink_position_q8(int index, int step_q8) { return index * step_q8 + (step_q8 - 256) / 2; }
