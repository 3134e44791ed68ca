/* Plain C. The equations are with the NumPy definition; the vector twins keep these names. */
#include <stdlib.h>

#include "kernels.h"

static void grey_row(const uint8_t *colours, int red_first, int count, ptrdiff_t ahead, uint8_t *out) {
    (void)ahead;
    for (int i = 0; i < count; i++, colours += 3) out[i] = grey_of(colours[2 * red_first], colours[1], colours[2 - 2 * red_first]);
}

static uint8_t block_mean(const uint8_t *source, ptrdiff_t stride, int level) {
    uint64_t sum = 0;
    for (int row = 0; row < 1 << level; row++) {
        uint32_t row_sum = 0;
        for (int column = 0; column < 1 << level; column++) row_sum += source[row * stride + column];
        sum += row_sum;
    }
    return (uint8_t)((sum + (1u << (2 * level - 1))) >> (2 * level));
}

static void reduce(const uint8_t *source, ptrdiff_t stride, int level, int count, int rows, uint8_t *out, ptrdiff_t out_stride) {
    for (int row = 0; row < rows; row++)
        for (int i = 0; i < count; i++) out[row * out_stride + i] = block_mean(source + (row << level) * stride + (i << level), stride, level);
}

static void pair_rows(const uint8_t *upper, const uint8_t *lower, int count, uint8_t *out) {
    for (int i = 0; i < count; i++) {
        out[2 * i] = upper[i];
        out[2 * i + 1] = lower[i];
    }
}

static void sample(const uint8_t *pairs, int width, const Grid *grid, int16_t *samples) {
    const Grid at = *grid;
    for (int row = 0; row < PATCH_SIDE; row++) {
        int32_t x = at.x + row * at.down_x, y = at.y + row * at.down_y;
        for (int column = 0; column < PATCH_SIDE; column++, x += at.across_x, y += at.across_y) {
            const uint8_t *taps = pairs + 2 * ((y >> 16) * width + (x >> 16));
            const int right = (x >> 10) & 63, below = (y >> 10) & 63;
            const int first = taps[0] * (64 - below) + taps[1] * below;
            const int second = taps[2] * (64 - below) + taps[3] * below;
            *samples++ = (int16_t)((first * (64 - right) + second * right + 512) >> 10);
        }
    }
}

static uint8_t square_root(int value) {
    int root = 0;
    for (int bit = 64; bit; bit >>= 1)
        if ((root | bit) * (root | bit) <= value) root |= bit;
    return (uint8_t)root;
}

static void hog(const int16_t *samples, uint8_t *out) {
    int32_t cells[HOG_SIZE] = {0}, total = HOG_FLOOR;
    for (int row = 0; row < PATCH_SIDE; row++) {
        const int16_t *here = samples + row * PATCH_SIDE;
        const int16_t *above = row ? here - PATCH_SIDE : here, *below = row < 15 ? here + PATCH_SIDE : here;
        for (int column = 0; column < PATCH_SIDE; column++) {
            const int gx = here[lesser(column + 1, 15)] - here[greater(column - 1, 0)];
            const int gy = below[column] - above[column];
            const int ax = abs(gx), ay = abs(gy);
            const int axis = ax > ay ? (gx < 0) : 2 + (gy < 0), diagonal = 4 + (gx < 0) + 2 * (gy < 0);
            int32_t *cell = cells + (row / 4) * 32 + column / 4;
            cell[4 * axis] += abs(ax - ay);
            cell[4 * diagonal] += lesser(ax, ay);
        }
    }
    for (int i = 0; i < HOG_SIZE; i++) total += cells[i];
    const int32_t gain = (1 << 30) / total;
    for (int i = 0; i < HOG_SIZE; i++) out[i] = square_root((cells[i] * gain) >> 13);
}

static void tones(const int16_t *samples, uint8_t *out) {
    int32_t blocks[TONES_SIZE], total = 0, spread = TONES_FLOOR;
    for (int i = 0; i < TONES_SIZE; i++) {
        const int16_t *corner = samples + (i / 8) * 2 * PATCH_SIDE + (i % 8) * 2;
        total += blocks[i] = corner[0] + corner[1] + corner[PATCH_SIDE] + corner[PATCH_SIDE + 1];
    }
    for (int i = 0; i < TONES_SIZE; i++) spread += abs(blocks[i] -= total >> 6);
    const int32_t gain = TONES_GAIN_Q16 / spread;
    for (int i = 0; i < TONES_SIZE; i++) out[i] = (uint8_t)clamp(64 + ((blocks[i] * gain) >> 16), 0, FEATURE_MAX);
}

static void multiply(const int8_t *weights, int rows, int columns, const uint8_t *inputs, int32_t *sums) {
    for (int row = 0; row < rows; row++, weights += columns) {
        int32_t sum = 0;
        for (int column = 0; column < columns; column++) sum += weights[column] * inputs[column];
        sums[row] = sum;
    }
}

/* The signs are as good as random, so the clamp must not branch. */
static void activate(const int32_t *sums, const int32_t *biases, const int32_t *gains_q24, int count, uint8_t *out) {
    for (int i = 0; i < count; i++) {
        const int64_t value = scaled(sums[i], biases[i], gains_q24[i]), positive = value & ~(value >> 63);
        out[i] = (uint8_t)(positive < FEATURE_MAX ? positive : FEATURE_MAX);
    }
}

static void shrink(const uint8_t *source, ptrdiff_t stride, int step_q8, int width, int height, uint8_t *out) {
    for (int row = 0; row < height; row++) {
        const int y = shrink_position_q8(row, step_q8), below = (y >> 2) & 63;
        for (int column = 0; column < width; column++) {
            const int x = shrink_position_q8(column, step_q8), right = (x >> 2) & 63;
            const uint8_t *taps = source + (y >> 8) * stride + (x >> 8);
            const int upper = taps[0] * (64 - right) + taps[1] * right;
            const int lower = taps[stride] * (64 - right) + taps[stride + 1] * right;
            out[row * stride + column] = (uint8_t)((upper * (64 - below) + lower * below + 2048) >> 12);
        }
    }
}

static void blend_row(const uint8_t *source, const Blend *blends, int count, uint8_t *out) {
    for (const Blend *blend = blends; blend < blends + count; blend++) {
        const uint8_t *from = source + blend->start;
        for (int i = 0; i < 16; i += 2)
            *out++ = (uint8_t)((from[blend->picks[i]] * blend->weights_q6[i] + from[blend->picks[i + 1]] * blend->weights_q6[i + 1] + 32) >> 6);
    }
}

static int passes(const uint8_t *window, const Ferns *ferns, int16_t *result) {
    const int32_t *offsets = ferns->offsets;
    const int8_t *votes = ferns->votes;
    int score = 0;
    for (int gate = 0; gate < ferns->gate_count; gate++) {
        for (int fern = 0; fern < FERNS_PER_GATE; fern++, votes += 16) {
            int leaf = 0;
            for (int test = 0; test < FERN_TESTS; test++, offsets += 2)
                leaf = 2 * leaf + (window[offsets[0]] >= window[offsets[1]]);
            score += votes[leaf];
        }
        if (score <= ferns->gates[gate]) return 0;
    }
    *result = (int16_t)score;
    return 1;
}

static uint32_t scan(const uint8_t *picture, const Ferns *ferns, uint32_t alive, int16_t *scores) {
    for (int lane = 0; lane < SCAN_LANES; lane++)
        if ((alive >> lane & 1) && !passes(picture + lane, ferns, scores + lane)) alive &= ~(1u << lane);
    return alive;
}

const Kernels kernels_plain = {"plain", grey_row, reduce, pair_rows, sample, hog, tones, multiply, multiply, NULL, activate, shrink, blend_row, scan};
