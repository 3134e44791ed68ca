/* The NEON twins of kernels_plain.c, in instructions that ARMv7 and baseline ARMv8.0 share. */
#include "kernels.h"

#if defined(__aarch64__) || (defined(__arm__) && defined(__ARM_PCS_VFP) && !defined(__clang__))
#include <stdlib.h>
#include <string.h>

#ifdef __arm__
#include <sys/auxv.h>
/* The 32-bit Raspberry Pi OS compiles for ARMv6; only the code up to pop_options may go beyond that.
   Its -mfpu=vfp overrides the +simd of an architecture, so the unit is named too. */
#pragma GCC push_options
#pragma GCC target("arch=armv7-a+simd,fpu=neon")
#endif
#include <arm_neon.h>

/* The sums of neighbouring lanes of `first`, then those of `second`. */
static inline uint16x8_t add_neighbours(uint16x8_t first, uint16x8_t second) {
#ifdef __aarch64__
    return vpaddq_u16(first, second);
#else
    return vcombine_u16(vpadd_u16(vget_low_u16(first), vget_high_u16(first)),
                        vpadd_u16(vget_low_u16(second), vget_high_u16(second)));
#endif
}

static inline int32_t sum_lanes(int32x4_t value) {
#ifdef __aarch64__
    return vaddvq_s32(value);
#else
    const int32x2_t half = vadd_s32(vget_low_s32(value), vget_high_s32(value));
    return vget_lane_s32(vpadd_s32(half, half), 0);
#endif
}

/* The sum of each vector's lanes. */
static inline int32x4_t sum_each(const int32x4_t four[4]) {
#ifdef __aarch64__
    return vpaddq_s32(vpaddq_s32(four[0], four[1]), vpaddq_s32(four[2], four[3]));
#else
    int32x2_t halves[4];
    for (int i = 0; i < 4; i++) halves[i] = vadd_s32(vget_low_s32(four[i]), vget_high_s32(four[i]));
    return vcombine_s32(vpadd_s32(halves[0], halves[1]), vpadd_s32(halves[2], halves[3]));
#endif
}

/* Adds the products of the upper eight lanes. From two halves, GCC would copy each before it multiplies. */
static inline int16x8_t add_upper_products(int16x8_t sums, int8x16_t first, int8x16_t second) {
#ifdef __aarch64__
    return vmlal_high_s8(sums, first, second);
#else
    return vmlal_s8(sums, vget_high_s8(first), vget_high_s8(second));
#endif
}

static inline uint8x16_t look_up(uint8x16_t table, uint8x16_t index) {
#ifdef __aarch64__
    return vqtbl1q_u8(table, index);
#else
    const uint8x8x2_t halves = {{vget_low_u8(table), vget_high_u8(table)}};
    return vcombine_u8(vtbl2_u8(halves, vget_low_u8(index)), vtbl2_u8(halves, vget_high_u8(index)));
#endif
}

static inline uint16x4_t four_greys(uint16x4_t blue, uint16x4_t green, uint16x4_t red) {
    return vrshrn_n_u32(vmlal_n_u16(vmlal_n_u16(vmull_n_u16(blue, BLUE_Q15), green, GREEN_Q15), red, RED_Q15), 15);
}

static void grey_row(const uint8_t *colours, int red_first, int count, ptrdiff_t ahead, uint8_t *out) {
    int i = 0;
    for (; i + 8 <= count; i += 8) {
        prefetch(beyond(colours + 3 * i, ahead));
        const uint8x8x3_t pixels = vld3_u8(colours + 3 * i);
        const uint16x8_t blue = vmovl_u8(red_first ? pixels.val[2] : pixels.val[0]), green = vmovl_u8(pixels.val[1]);
        const uint16x8_t red = vmovl_u8(red_first ? pixels.val[0] : pixels.val[2]);
        vst1_u8(out + i, vmovn_u16(vcombine_u16(four_greys(vget_low_u16(blue), vget_low_u16(green), vget_low_u16(red)),
                                                four_greys(vget_high_u16(blue), vget_high_u16(green), vget_high_u16(red)))));
    }
    kernels_plain.grey_row(colours + 3 * i, red_first, count - i, ahead, out + i);
}

/* Eight rounded means of 2^level squares, or twice eight. Their sums are at most 256 * 255, so level <= 4. */
static inline __attribute__((always_inline)) void some_means(const uint8_t *source, ptrdiff_t stride, int level, int eights, uint8_t *out) {
    uint16x8_t sums[8];
    const int parts = eights << (level - 1);
#pragma GCC unroll 16
    for (int row = 0; row < 1 << level; row++, source += stride)
#pragma GCC unroll 8
        for (int part = 0; part < parts; part++) {
            if (part % 4 == 0 && parts >= 4) prefetch(beyond(source + 16 * part, ROWS_AHEAD * stride));
            sums[part] = row ? vpadalq_u8(sums[part], vld1q_u8(source + 16 * part)) : vpaddlq_u8(vld1q_u8(source + 16 * part));
        }
#pragma GCC unroll 4
    for (int halving = 1; halving < level; halving++)
#pragma GCC unroll 4
        for (int part = 0; part < parts >> halving; part++) sums[part] = add_neighbours(sums[2 * part], sums[2 * part + 1]);
    uint8x8_t means[2];
    for (int i = 0; i < eights; i++) /* a shift must be spelt as a constant */
        means[i] = level == 1 ? vrshrn_n_u16(sums[i], 2) : level == 2 ? vrshrn_n_u16(sums[i], 4) : level == 3 ? vrshrn_n_u16(sums[i], 6) : vrshrn_n_u16(sums[i], 8);
    if (eights == 2)
        vst1q_u8(out, vcombine_u8(means[0], means[1]));
    else
        vst1_u8(out, means[0]);
}

/* The mean of one square that is whole vectors wide. */
static uint8_t block_mean(const uint8_t *source, ptrdiff_t stride, int level) {
    uint64_t sum = 0;
    for (int column = 0; column < 1 << level; column += 32) {
        uint32x4_t strip = vdupq_n_u32(0);
        for (int row = 0; row < 1 << level; row++) {
            const uint8_t *line = source + row * stride + column;
            strip = vpadalq_u16(strip, vpadalq_u8(vpaddlq_u8(vld1q_u8(line)), vld1q_u8(line + 16)));
        }
        sum += (uint32_t)sum_lanes(vreinterpretq_s32_u32(strip));
    }
    return (uint8_t)((sum + (1u << (2 * level - 1))) >> (2 * level));
}

static inline __attribute__((always_inline)) void block_means(const uint8_t *source, ptrdiff_t stride, int level, int count,
                                                              int rows, uint8_t *out, ptrdiff_t out_stride) {
    const int eights = level < 3 ? 2 : 1, whole = count / (8 * eights), rest = count % (8 * eights);
    for (; rows; rows--, source += stride * (1 << level), out += out_stride) {
        const uint8_t *from = source;
        uint8_t *to = out;
        for (int left = whole; left; left--, from += 8 * eights << level, to += 8 * eights) some_means(from, stride, level, eights, to);
        if (rest > 8) some_means(from, stride, level, 1, to);
        if (rest) some_means(source + ((count - 8) << level), stride, level, 1, out + count - 8); /* it overlaps rather than overruns */
    }
}

static void reduce(const uint8_t *source, ptrdiff_t stride, int level, int count, int rows, uint8_t *out, ptrdiff_t out_stride) {
    if (level > 4)
        for (int row = 0; row < rows; row++)
            for (int i = 0; i < count; i++) out[row * out_stride + i] = block_mean(source + (row << level) * stride + (i << level), stride, level);
    else if (count < 8)
        kernels_plain.reduce(source, stride, level, count, rows, out, out_stride);
    else if (level == 1)
        block_means(source, stride, 1, count, rows, out, out_stride);
    else if (level == 2)
        block_means(source, stride, 2, count, rows, out, out_stride);
    else if (level == 3)
        block_means(source, stride, 3, count, rows, out, out_stride);
    else
        block_means(source, stride, 4, count, rows, out, out_stride);
}

static void pair_rows(const uint8_t *upper, const uint8_t *lower, int count, uint8_t *out) {
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < count; i += 16) {
        const uint8x16x2_t rows = {{vld1q_u8(upper + i), vld1q_u8(lower + i)}};
        vst2q_u8(out + 2 * i, rows);
    }
}

/* In Q2, from two sums in Q6. `fraction` is the position's lower 16 bits. Rounding down first changes no result. */
static inline int16x8_t between(uint16x8_t first, uint16x8_t second, uint16x8_t fraction) {
    const int16x8_t from = vreinterpretq_s16_u16(first), share_q15 = vreinterpretq_s16_u16(vshlq_n_u16(vshrq_n_u16(fraction, 10), 9));
    return vrshrq_n_s16(vaddq_s16(from, vqdmulhq_s16(vsubq_s16(vreinterpretq_s16_u16(second), from), share_q15)), 4);
}

/* Eight positions in Q16. val[0] holds their fractions and val[1] their whole pixels. */
static inline uint16x8x2_t positions(int32_t first, int32_t step) {
    static const int32_t counts[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    const int32x4_t low = vmlaq_n_s32(vdupq_n_s32(first), vld1q_s32(counts), step);
    const int32x4_t high = vmlaq_n_s32(vdupq_n_s32(first), vld1q_s32(counts + 4), step);
    return vuzpq_u16(vreinterpretq_u16_s32(low), vreinterpretq_u16_s32(high));
}

#ifdef __aarch64__
/* In one table, which is 32 bytes from each of two places. With intrinsics, GCC would copy it for each look. */
static inline uint8x16x2_t look_up_twice(const uint8_t *upper, const uint8_t *lower, uint8x16_t first, uint8x16_t second) {
    typedef const uint8_t Half[32];
    __asm__("ldp q28, q29, %2\n ldp q30, q31, %3\n tbl %0.16b, {v28.16b-v31.16b}, %0.16b\n tbl %1.16b, {v28.16b-v31.16b}, %1.16b"
            : "+w"(first), "+w"(second)
            : "Q"(*(Half *)upper), "Q"(*(Half *)lower)
            : "v28", "v29", "v30", "v31");
    return (uint8x16x2_t){{first, second}};
}

/* One byte of each lane, in both halves: for a sample's upper taps, and for its lower ones. */
static inline uint8x16_t low_bytes(uint16x8_t lanes) { return vuzp1q_u8(vreinterpretq_u8_u16(lanes), vreinterpretq_u8_u16(lanes)); }
static inline uint8x16_t high_bytes(uint16x8_t lanes) { return vuzp2q_u8(vreinterpretq_u8_u16(lanes), vreinterpretq_u8_u16(lanes)); }

/* Where in `pairs` each row of a grid begins. */
static inline void row_offsets(int32_t x, int32_t y, const Grid *grid, int width, uint16_t offsets[PATCH_SIDE]) {
    for (int row = 0; row < PATCH_SIDE; row += 8, x += 8 * grid->down_x, y += 8 * grid->down_y) {
        const uint16x8_t columns = positions(x, grid->down_x).val[1], rows = positions(y, grid->down_y).val[1];
        vst1q_u16(offsets + row, vshlq_n_u16(vmlaq_n_u16(columns, rows, (uint16_t)width), 1));
    }
}

/* For a grid that rises by at most two pixels in eight samples. Their taps then lie in a box of four rows of 16, which
   is one table. Positions count from the least x and y of the eight, so only their fractions change down the grid. */
static void sample_upright(const uint8_t *pairs, int width, const Grid *grid, int16_t *samples) {
    static const uint8_t row_places[16] = {0, 1, 32, 33}, is_lower[16] = {[8] = 1, 1, 1, 1, 1, 1, 1, 1};
    const int32_t least_x = lesser(7 * grid->across_x, 0), least_y = lesser(7 * grid->across_y, 0);
    const uint16x8x2_t inner_x = positions(-least_x, grid->across_x), inner_y = positions(-least_y, grid->across_y);
    const uint8x16_t columns = low_bytes(inner_x.val[1]) * 2, rows = low_bytes(inner_y.val[1]) + vld1q_u8(is_lower);
    const uint8x16_t level = look_up(vld1q_u8(row_places), rows) + columns, sunk = look_up(vld1q_u8(row_places), rows + 1) + columns;
    const uint16x8_t down_x = vdupq_n_u16((uint16_t)grid->down_x), down_y = vdupq_n_u16((uint16_t)grid->down_y);
    const uint8_t *lower_pairs = pairs + 4 * width;
    for (int half = 0; half < PATCH_SIDE; half += 8) {
        const int32_t left = grid->x + half * grid->across_x + least_x, top = grid->y + half * grid->across_y + least_y;
        uint16_t offsets[PATCH_SIDE];
        row_offsets(left, top, grid, width, offsets);
        uint16x8_t x = inner_x.val[0] + vdupq_n_u16((uint16_t)left), y = inner_y.val[0] + vdupq_n_u16((uint16_t)top);
#pragma GCC unroll 4
        for (int row = 0; row < PATCH_SIDE; row++, x += down_x, y += down_y) {
            /* A fraction that has wrapped round has carried into the next pixel. */
            const uint8x16_t carry_x = low_bytes(vcltq_u16(x, inner_x.val[0])), carry_y = low_bytes(vcltq_u16(y, inner_y.val[0]));
            const uint8x16_t places = vmlsq_u8(vbslq_u8(carry_y, sunk, level), carry_x, vdupq_n_u8(2));
            const uint8x16x2_t taps = look_up_twice(pairs + offsets[row], lower_pairs + offsets[row], places, places + 2);
            const uint8x16_t second_q6 = high_bytes(x) >> 2, first_q6 = vsubq_u8(vdupq_n_u8(64), second_q6);
            const uint16x8_t upper = vmlal_u8(vmull_u8(vget_low_u8(taps.val[0]), vget_low_u8(first_q6)), vget_low_u8(taps.val[1]), vget_low_u8(second_q6));
            const uint16x8_t lower = vmlal_high_u8(vmull_high_u8(taps.val[0], first_q6), taps.val[1], second_q6);
            vst1q_s16(samples + row * PATCH_SIDE + half, between(upper, lower, y));
        }
    }
}
#endif

static void sample(const uint8_t *pairs, int width, const Grid *grid, int16_t *samples) {
#ifdef __aarch64__
    if (7 * abs(grid->across_y) <= 2 << 16) {
        sample_upright(pairs, width, grid, samples);
        return;
    }
#endif
    /* NEON has no gather, so vectors make the addresses, a scalar loop fetches, and vectors blend. */
    static const int32_t columns[4] = {0, 1, 2, 3};
    uint16_t offsets[PATCH_SAMPLES], rights[PATCH_SAMPLES];
    uint8_t belows[PATCH_SAMPLES];
    uint32_t taps[PATCH_SAMPLES];
    const int32x4_t down_x = vdupq_n_s32(grid->down_x), down_y = vdupq_n_s32(grid->down_y);
    const int32x4_t four_x = vdupq_n_s32(4 * grid->across_x), four_y = vdupq_n_s32(4 * grid->across_y);
    for (int half = 0; half < PATCH_SIDE; half += 8) {
        int32x4_t x = vmlaq_n_s32(vdupq_n_s32(grid->x + half * grid->across_x), vld1q_s32(columns), grid->across_x);
        int32x4_t y = vmlaq_n_s32(vdupq_n_s32(grid->y + half * grid->across_y), vld1q_s32(columns), grid->across_y);
#pragma GCC unroll 4
        for (int i = half; i < PATCH_SAMPLES; i += PATCH_SIDE, x = vaddq_s32(x, down_x), y = vaddq_s32(y, down_y)) {
            /* val[0] holds the fractions and val[1] the whole pixels. */
            const uint16x8x2_t xs = vuzpq_u16(vreinterpretq_u16_s32(x), vreinterpretq_u16_s32(vaddq_s32(x, four_x)));
            const uint16x8x2_t ys = vuzpq_u16(vreinterpretq_u16_s32(y), vreinterpretq_u16_s32(vaddq_s32(y, four_y)));
            vst1q_u16(offsets + i, vshlq_n_u16(vmlaq_n_u16(xs.val[1], ys.val[1], (uint16_t)width), 1));
            vst1q_u16(rights + i, xs.val[0]);
            vst1_u8(belows + i, vmovn_u16(vshrq_n_u16(ys.val[0], 10)));
        }
    }
    for (size_t row = 0; row < PATCH_SAMPLES; row += 32) {
        const uint16_t *from = offsets + row;
        uint32_t *to = taps + row;
#pragma GCC unroll 16
        for (int i = 0; i < 32; i += 2) {
            uint32_t first, second;
            memcpy(&first, pairs + from[i], 4);
            memcpy(&second, pairs + from[i + 1], 4);
            to[i] = first;
            to[i + 1] = second;
        }
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < PATCH_SAMPLES; i += 8) {
        const uint8x8x4_t tap = vld4_u8((const uint8_t *)(taps + i));
        const uint8x8_t below = vld1_u8(belows + i), above = vsub_u8(vdup_n_u8(64), below);
        const uint16x8_t first = vmlal_u8(vmull_u8(tap.val[0], above), tap.val[1], below);
        const uint16x8_t second = vmlal_u8(vmull_u8(tap.val[2], above), tap.val[3], below);
        vst1q_s16(samples + i, between(first, second, vld1q_u16(rights + i)));
    }
}

/* Where an index is past the table's 64 entries, `otherwise` stands. */
static inline uint8x16_t look_up_wide(uint8x16_t otherwise, const uint8_t table[64], uint8x16_t index) {
#ifdef __aarch64__
    return vqtbx4q_u8(otherwise, vld1q_u8_x4(table), index);
#else
    for (int first = 0; first < 64; first += 32, index = vsubq_u8(index, vdupq_n_u8(32))) {
        const uint8x8x4_t part = {{vld1_u8(table + first), vld1_u8(table + first + 8), vld1_u8(table + first + 16), vld1_u8(table + first + 24)}};
        otherwise = vcombine_u8(vtbx4_u8(vget_low_u8(otherwise), part, vget_low_u8(index)), vtbx4_u8(vget_high_u8(otherwise), part, vget_high_u8(index)));
    }
    return otherwise;
#endif
}

/* Guesses that are at most 3 under the root: one for every 16 values under 1024, and one for every 256 from there on.
   The coarse stretches start 16 late, or the one that holds 36^2 would have five roots. */
enum { LATE = 16, HIGHEST_GUESS = FEATURE_MAX - 3 };
static const uint8_t fine_roots[64] = {
    0, 4, 5, 6, 8, 8, 9, 10, 11, 12, 12, 13, 13, 14, 14, 15, 16, 16, 16, 17, 17, 18, 18, 19, 19, 20, 20, 20, 21, 21, 21, 22,
    22, 22, 23, 23, 24, 24, 24, 24, 25, 25, 25, 26, 26, 26, 27, 27, 27, 28, 28, 28, 28, 29, 29, 29, 29, 30, 30, 30, 30, 31, 31, 31,
};
static const uint8_t coarse_roots[64] = {
    32, 32, 32, 32, 32, 36, 39, 42, 45, 48, 50, 53, 55, 57, 60, 62, 64, 66, 68, 69, 71, 73,
    75, 76, 78, 80, 81, 83, 84, 86, 87, 89, 90, 92, 93, 94, 96, 97, 98, 100, 101, 102, 103, 104,
    106, 107, 108, 109, 110, 112, 113, 114, 115, 116, 117, 118, 119, 120, 121, 122, 124, 124, 124, 124,
};

/* The roots of sixteen values, held at 127. */
static inline uint8x16_t square_root(uint16x8_t first, uint16x8_t second) {
    const uint16x8_t late = vdupq_n_u16(LATE);
    uint8x16_t root = look_up_wide(vdupq_n_u8(HIGHEST_GUESS), coarse_roots, vcombine_u8(vsubhn_u16(first, late), vsubhn_u16(second, late)));
    root = look_up_wide(root, fine_roots, vcombine_u8(vqshrn_n_u16(first, 4), vqshrn_n_u16(second, 4)));
    for (int step = 2; step; step--) {
        const uint8x16_t trial = vaddq_u8(root, vdupq_n_u8((uint8_t)step));
        const uint16x8_t low = vcleq_u16(vmull_u8(vget_low_u8(trial), vget_low_u8(trial)), first);
        const uint16x8_t high = vcleq_u16(vmull_u8(vget_high_u8(trial), vget_high_u8(trial)), second);
        root = vbslq_u8(vuzpq_u8(vreinterpretq_u8_u16(low), vreinterpretq_u8_u16(high)).val[0], trial, root);
    }
    return root;
}

static inline uint16x8_t share_of(uint16x8_t cells, HogGain gain) {
    cells = vminq_u16(cells, vdupq_n_u16(gain.fullest_cell));
    return vmlaq_n_u16(vreinterpretq_u16_s16(vqdmulhq_n_s16(vreinterpretq_s16_u16(cells), (int16_t)(gain.fraction_q16 >> 1))), cells, gain.whole);
}

static void hog(const int16_t *samples, uint8_t *out) {
    static const uint16_t edges[PATCH_SIDE] = {0xFFFF, [PATCH_SIDE - 1] = 0xFFFF};
    const uint16_t *values = (const uint16_t *)samples;
    uint16x8_t cells[16];
    uint32x4_t total = vdupq_n_u32(0);
    for (int band = 0; band < 4; band++, values += 4 * PATCH_SIDE) {
        uint16x8_t sums[2][8];
#pragma GCC unroll 2
        for (int half = 0; half < 2; half++) {
            const uint16x8_t edge = vld1q_u16(edges + 8 * half);
            for (int direction = 0; direction < 8; direction++) sums[half][direction] = vdupq_n_u16(0);
#pragma GCC unroll 4
            for (int row = 0; row < 4; row++) {
                const uint16_t *here = values + row * PATCH_SIDE + 8 * half;
                const uint16x8_t left = half ? vld1q_u16(here - 1) : vbslq_u16(edge, vld1q_u16(here), vld1q_u16(here - 1));
                const uint16x8_t right = half ? vbslq_u16(edge, vld1q_u16(here), vld1q_u16(here + 1)) : vld1q_u16(here + 1);
                const uint16x8_t above = vld1q_u16(row || band ? here - PATCH_SIDE : here);
                const uint16x8_t below = vld1q_u16(row < 3 || band < 3 ? here + PATCH_SIDE : here);
                const uint16x8_t east = vqsubq_u16(right, left), west = vqsubq_u16(left, right);
                const uint16x8_t south = vqsubq_u16(below, above), north = vqsubq_u16(above, below);
                const uint16x8_t parts[8] = {
                    east, west, south, north, vminq_u16(east, south), vminq_u16(west, south), vminq_u16(east, north), vminq_u16(west, north),
                };
                for (int direction = 0; direction < 8; direction++)
                    sums[half][direction] = vaddq_u16(sums[half][direction], parts[direction]);
            }
        }
        uint16x8_t *two = cells + 4 * band; /* each holds two directions */
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            two[i] = add_neighbours(add_neighbours(sums[0][2 * i], sums[1][2 * i]), add_neighbours(sums[0][2 * i + 1], sums[1][2 * i + 1]));
        /* An axis keeps what the diagonals on either side of it have not taken. */
        two[0] = vsubq_u16(two[0], vaddq_u16(two[2], two[3]));
        two[1] = vsubq_u16(two[1], vaddq_u16(vcombine_u16(vget_low_u16(two[2]), vget_low_u16(two[3])), vcombine_u16(vget_high_u16(two[2]), vget_high_u16(two[3]))));
        total = vpadalq_u16(total, vaddq_u16(vaddq_u16(two[0], two[1]), vaddq_u16(two[2], two[3])));
    }
    const HogGain gain = hog_gain(sum_lanes(vreinterpretq_s32_u32(total)));
#pragma GCC unroll 1 /* which keeps the tables of roots in registers */
    for (int i = 0; i < 16; i += 2) vst1q_u8(out + 8 * i, square_root(share_of(cells[i], gain), share_of(cells[i + 1], gain)));
}

static void tones(const int16_t *samples, uint8_t *out) {
    int16x8_t blocks[8], total = vdupq_n_s16(0), spread = total; /* eight values of at most 4080 fit an int16 */
    for (int i = 0; i < 8; i++) {
        const int16x8x2_t upper = vld2q_s16(samples + 2 * i * PATCH_SIDE);
        const int16x8x2_t lower = vld2q_s16(samples + (2 * i + 1) * PATCH_SIDE);
        blocks[i] = vaddq_s16(vaddq_s16(upper.val[0], upper.val[1]), vaddq_s16(lower.val[0], lower.val[1]));
        total = vaddq_s16(total, blocks[i]);
    }
    const int16x8_t mean = vdupq_n_s16((int16_t)(sum_lanes(vpaddlq_s16(total)) >> 6));
    for (int i = 0; i < 8; i++) {
        blocks[i] = vsubq_s16(blocks[i], mean);
        spread = vaddq_s16(spread, vabsq_s16(blocks[i]));
    }
    const int32_t gain = TONES_GAIN_Q16 / (sum_lanes(vpaddlq_s16(spread)) + TONES_FLOOR);
    for (int i = 0; i < 8; i++) {
        const int16x4_t low = vshrn_n_s32(vmulq_n_s32(vmovl_s16(vget_low_s16(blocks[i])), gain), 16);
        const int16x4_t high = vshrn_n_s32(vmulq_n_s32(vmovl_s16(vget_high_s16(blocks[i])), gain), 16);
        const uint8x8_t tone = vqmovun_s16(vaddq_s16(vcombine_s16(low, high), vdupq_n_s16(64)));
        vst1_u8(out + 8 * i, vmin_u8(tone, vdup_n_u8(FEATURE_MAX)));
    }
}

static void multiply_rest(const int8_t *weights, int rows, int columns, const uint8_t *inputs, int32_t *sums) {
    for (int row = 0; row < rows; row++, weights += columns) {
        int32x4_t total = vdupq_n_s32(0);
        ptrdiff_t column = 0;
        for (; column + 16 <= columns; column += 16) {
            const int8x16_t weight = vld1q_s8(weights + column), input = vld1q_s8((const int8_t *)inputs + column);
            total = vpadalq_s16(total, add_upper_products(vmull_s8(vget_low_s8(weight), vget_low_s8(input)), weight, input));
        }
        for (sums[row] = sum_lanes(total); column < columns; column++) sums[row] += weights[column] * inputs[column];
    }
}

static void multiply(const int8_t *weights, int rows, int columns, const uint8_t *inputs, int32_t *sums);

/* Four rows at a time, for `count` inputs. The products of `parts` vectors are summed in 16 bits before they are widened. */
static inline __attribute__((always_inline)) void multiply_each(const int8_t *weights, int rows, ptrdiff_t columns, int parts,
                                                                int count, const uint8_t *const *inputs, int32_t *const *sums) {
    enum { ROWS = 4 };
    const int whole_rows = columns % (16 * parts) ? 0 : rows - rows % ROWS;
    for (ptrdiff_t row = 0; row < whole_rows; row += ROWS, weights += ROWS * columns) {
        int32x4_t totals[2][ROWS];
        int16x8_t products[2][ROWS];
#pragma GCC unroll 8
        for (int i = 0; i < ROWS * count; i++) totals[i / ROWS][i % ROWS] = vdupq_n_s32(0);
        for (ptrdiff_t column = 0; column < columns; column += 16 * parts) {
#pragma GCC unroll 4
            for (int part = 0; part < parts; part++)
#pragma GCC unroll 8
                for (int i = 0; i < ROWS * count; i++) {
                    const int8x16_t weight = vld1q_s8(weights + i % ROWS * columns + column + 16 * part);
                    const int8x16_t input = vld1q_s8((const int8_t *)inputs[i / ROWS] + column + 16 * part);
                    int16x8_t *sum = &products[i / ROWS][i % ROWS];
                    *sum = part ? vmlal_s8(*sum, vget_low_s8(weight), vget_low_s8(input)) : vmull_s8(vget_low_s8(weight), vget_low_s8(input));
                    *sum = add_upper_products(*sum, weight, input);
                }
#pragma GCC unroll 8
            for (int i = 0; i < ROWS * count; i++) totals[i / ROWS][i % ROWS] = vpadalq_s16(totals[i / ROWS][i % ROWS], products[i / ROWS][i % ROWS]);
        }
        for (int k = 0; k < count; k++) vst1q_s32(sums[k] + row, sum_each(totals[k]));
    }
    for (int k = 0; k < count && whole_rows < rows; k++)
        (parts > 1 ? multiply : multiply_rest)(weights, rows - whole_rows, columns, inputs[k], sums[k] + whole_rows);
}

static void multiply(const int8_t *weights, int rows, int columns, const uint8_t *inputs, int32_t *sums) {
    multiply_each(weights, rows, columns, 1, 1, &inputs, &sums);
}

static void multiply_narrow(const int8_t *weights, int rows, int columns, const uint8_t *inputs, int32_t *sums) {
    multiply_each(weights, rows, columns, 4, 1, &inputs, &sums);
}

#ifdef __aarch64__
static void multiply_pair(const int8_t *weights, int rows, int columns, const uint8_t *const inputs[2], int32_t *const sums[2]) {
    multiply_each(weights, rows, columns, 4, 2, inputs, sums);
}
#else
#define multiply_pair NULL /* ARMv7 has too few registers */
#endif

static inline uint16x4_t activate_four(const int32_t *sums, const int32_t *biases, const int32_t *gains_q24) {
    const int32x4_t sum = vld1q_s32(sums), bias = vld1q_s32(biases), gain = vld1q_s32(gains_q24);
    const int64x2_t low = vmlal_s32(vmull_s32(vget_low_s32(sum), vget_low_s32(gain)), vget_low_s32(bias), vget_low_s32(gain));
    const int64x2_t high = vmlal_s32(vmull_s32(vget_high_s32(sum), vget_high_s32(gain)), vget_high_s32(bias), vget_high_s32(gain));
    return vqmovun_s32(vcombine_s32(vqrshrn_n_s64(low, 24), vqrshrn_n_s64(high, 24)));
}

static void activate(const int32_t *sums, const int32_t *biases, const int32_t *gains_q24, int count, uint8_t *out) {
    int i = 0;
    for (; i + 8 <= count; i += 8) {
        const uint16x8_t values = vcombine_u16(activate_four(sums + i, biases + i, gains_q24 + i),
                                               activate_four(sums + i + 4, biases + i + 4, gains_q24 + i + 4));
        vst1_u8(out + i, vmin_u8(vqmovn_u16(values), vdup_n_u8(FEATURE_MAX)));
    }
    if (i < count) kernels_plain.activate(sums + i, biases + i, gains_q24 + i, count - i, out + i);
}

static void shrink(const uint8_t *source, ptrdiff_t stride, int step_q8, int width, int height, uint8_t *out) {
    for (int column = 0; column < width; column += 8) {
        const int start = shrink_position_q8(column, step_q8) >> 8;
        uint8_t choices[16], rights[8];
        for (int i = 0; i < 8; i++) {
            const int x = shrink_position_q8(column + i, step_q8);
            choices[i] = (uint8_t)((x >> 8) - start);
            choices[i + 8] = choices[i] + 1;
            rights[i] = (x >> 2) & 63;
        }
        const uint8x16_t choice = vld1q_u8(choices);
        const uint8x8_t right = vld1_u8(rights), left = vsub_u8(vdup_n_u8(64), right);
        for (int row = 0; row < height; row++) {
            const int y = shrink_position_q8(row, step_q8);
            const uint16_t below = (y >> 2) & 63, above = 64 - below;
            uint16x8_t lines[2];
            for (int i = 0; i < 2; i++) {
                const uint8x16_t taps = look_up(vld1q_u8(source + ((y >> 8) + i) * stride + start), choice);
                lines[i] = vmlal_u8(vmull_u8(vget_low_u8(taps), left), vget_high_u8(taps), right);
            }
            const uint32x4_t low = vmlal_n_u16(vmull_n_u16(vget_low_u16(lines[0]), above), vget_low_u16(lines[1]), below);
            const uint32x4_t high =
                vmlal_n_u16(vmull_n_u16(vget_high_u16(lines[0]), above), vget_high_u16(lines[1]), below);
            vst1_u8(out + row * stride + column, vmovn_u16(vcombine_u16(vrshrn_n_u32(low, 12), vrshrn_n_u32(high, 12))));
        }
    }
}

static void blend_row(const uint8_t *source, const Blend *blends, int count, uint8_t *out) {
    for (const Blend *blend = blends; blend < blends + count; blend++, out += 8) {
        const uint8x16_t taps = look_up(vld1q_u8(source + blend->start), vld1q_u8(blend->picks)), weights = vld1q_u8(blend->weights_q6);
        const uint16x8_t sums = add_neighbours(vmull_u8(vget_low_u8(taps), vget_low_u8(weights)), vmull_u8(vget_high_u8(taps), vget_high_u8(weights)));
        vst1_u8(out, vrshrn_n_u16(sums, 6));
    }
}

static uint32_t scan_sixteen(const uint8_t *picture, const Ferns *ferns, uint32_t wanted, int16_t *scores) {
    static const uint16_t lanes[8] = {1, 2, 4, 8, 16, 32, 64, 128};
    const int32_t *offsets = ferns->offsets;
    const uint8_t *votes = (const uint8_t *)ferns->votes;
    int16x8_t low = vdupq_n_s16(0), high = low;
    uint16x8_t alive = vandq_u16(vdupq_n_u16((uint16_t)wanted), vmulq_n_u16(vld1q_u16(lanes), 0x101));
    for (int gate = 0; gate < ferns->gate_count; gate++) {
        int8x16_t sum = vdupq_n_s8(0);
        for (int fern = 0; fern < FERNS_PER_GATE; fern++, votes += 16) {
            uint8x16_t leaf = vdupq_n_u8(0);
            for (int test = 0; test < FERN_TESTS; test++, offsets += 2) {
                const uint8x16_t holds = vcgeq_u8(vld1q_u8(picture + offsets[0]), vld1q_u8(picture + offsets[1]));
                leaf = vbslq_u8(vdupq_n_u8((uint8_t)(1 << (FERN_TESTS - 1 - test))), holds, leaf);
            }
            sum = vaddq_s8(sum, vreinterpretq_s8_u8(look_up(vld1q_u8(votes), leaf)));
        }
        low = vaddw_s8(low, vget_low_s8(sum));
        high = vaddw_s8(high, vget_high_s8(sum));
        const int16x8_t limit = vdupq_n_s16(ferns->gates[gate]);
        /* Lane i of `alive` holds bit i for window i and bit i + 8 for window i + 8. */
        alive = vandq_u16(alive, vsliq_n_u16(vcgtq_s16(low, limit), vcgtq_s16(high, limit), 8));
        if (!vget_lane_u64(vreinterpret_u64_u8(vqmovn_u16(alive)), 0)) return 0;
    }
    vst1q_s16(scores, low);
    vst1q_s16(scores + 8, high);
    return (uint32_t)sum_lanes(vreinterpretq_s32_u32(vpaddlq_u16(alive)));
}

static uint32_t scan(const uint8_t *picture, const Ferns *ferns, uint32_t alive, int16_t *scores) {
    const uint32_t first = scan_sixteen(picture, ferns, alive & 0xFFFF, scores);
    return alive >> 16 ? first | scan_sixteen(picture + 16, ferns, alive >> 16, scores + 16) << 16 : first;
}

#ifdef __arm__
#pragma GCC pop_options
#endif

const Kernels *kernels_neon(void) {
    static const Kernels kernels = {"neon", grey_row, reduce, pair_rows, sample, hog, tones,
                                    multiply, multiply_narrow, multiply_pair, activate, shrink, blend_row, scan};
#ifdef __arm__
    if (!(getauxval(AT_HWCAP) & HWCAP_ARM_NEON)) return NULL;
#endif
    return &kernels;
}

#else
const Kernels *kernels_neon(void) { return NULL; }
#endif
