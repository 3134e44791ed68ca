#include "svr.h"

#include <math.h>
#include <stdlib.h>

enum {
    AREA_SIDE = TEMPLATE_SIDE + PLACES - 1,
    PADDED_SIDE = 32, /* a template's row is padded with zeros to whole vectors */
    AREA_STRIDE = PLACES - 1 + PADDED_SIDE,
    SPREAD_FLOOR = (TEMPLATE_SIDE * TEMPLATE_SIDE * 4) * (TEMPLATE_SIDE * TEMPLATE_SIDE * 4),
};

typedef int16_t Area[AREA_SIDE][AREA_STRIDE];

/* In Q16: the middle, and the steps of one column and one row. */
typedef struct {
    int64_t middle[2], across[2], down[2];
} Lattice;

static Lattice lattice_of(const int32_t *hexagon, int hand) {
    Lattice lattice;
    for (int i = 0; i < 2; i++) {
        lattice.middle[i] = ((int64_t)hexagon[i] + hexagon[6 + i]) * 128 + 128;
        lattice.across[i] = floor_divide(((int64_t)hexagon[6 + i] - hexagon[i]) * 256, AREA_SIDE - 1);
    }
    lattice.down[0] = -hand * lattice.across[1];
    lattice.down[1] = hand * lattice.across[0];
    return lattice;
}

static inline int32_t position_q8(const Lattice *lattice, int axis, int column, int row) {
    return (int32_t)((lattice->middle[axis] + lattice->across[axis] * column + lattice->down[axis] * row) >> 8);
}

static void sample_area(const Frame *frame, const Lattice *lattice, Area area) {
    for (int row = 0; row < AREA_SIDE; row++)
        for (int column = 0; column < AREA_SIDE; column++) {
            const int x_q6 = (position_q8(lattice, 0, column - AREA_SIDE / 2, row - AREA_SIDE / 2) + 2) >> 2;
            const int y_q6 = (position_q8(lattice, 1, column - AREA_SIDE / 2, row - AREA_SIDE / 2) + 2) >> 2;
            const int left = (int)clamp(x_q6 >> 6, 0, frame->width - 1), right = (int)clamp((x_q6 >> 6) + 1, 0, frame->width - 1);
            const int top = (int)clamp(y_q6 >> 6, 0, frame->height - 1), bottom = (int)clamp((y_q6 >> 6) + 1, 0, frame->height - 1);
            const int across = x_q6 & 63, down = y_q6 & 63;
            const int upper = grey_at(frame, left, top) * (64 - across) + grey_at(frame, right, top) * across;
            const int lower = grey_at(frame, left, bottom) * (64 - across) + grey_at(frame, right, bottom) * across;
            area[row][column] = (int16_t)((upper * (64 - down) + lower * down + 512) >> 10);
        }
}

/* Correlation with a separable kernel of five taps, with the edge repeated. */
static inline void filter(Area area, const int down[5], const int across[5], int32_t out[AREA_SIDE][AREA_SIDE]) {
    for (int row = 0; row < AREA_SIDE; row++) {
        int32_t line[AREA_SIDE + 4] = {0};
        for (int tap = 0; tap < 5; tap++) {
            const int16_t *source = area[clamp(row + tap - 2, 0, AREA_SIDE - 1)];
            for (int x = 0; x < AREA_SIDE; x++) line[x + 2] += down[tap] * source[x];
        }
        line[0] = line[1] = line[2];
        line[AREA_SIDE + 3] = line[AREA_SIDE + 2] = line[AREA_SIDE + 1];
        for (int x = 0; x < AREA_SIDE; x++) {
            out[row][x] = 0;
            for (int tap = 0; tap < 5; tap++) out[row][x] += across[tap] * line[x + tap];
        }
    }
}

#define FOR_EACH_SAMPLE for (int y = 0; y < AREA_SIDE; y++) for (int x = 0; x < AREA_SIDE; x++)

static void preprocess(const PatchExpert *expert, Area area) {
    static const int binomial[5] = {1, 4, 6, 4, 1}, smooth[5] = {0, 1, 2, 1, 0}, slope[5] = {0, -1, 0, 1, 0};
    int32_t first[AREA_SIDE][AREA_SIDE], second[AREA_SIDE][AREA_SIDE];
    if (expert->equalise) {
        int counts[256] = {0};
        FOR_EACH_SAMPLE counts[area[y][x] >> 2]++;
        for (int level = 1; level < 256; level++) counts[level] += counts[level - 1];
        FOR_EACH_SAMPLE area[y][x] = (int16_t)(counts[area[y][x] >> 2] * 1020 / (AREA_SIDE * AREA_SIDE));
    }
    if (expert->blur) {
        filter(area, binomial, binomial, first);
        FOR_EACH_SAMPLE area[y][x] = (int16_t)((first[y][x] + 128) >> 8);
    }
    if (expert->sobel) {
        filter(area, smooth, slope, first);
        filter(area, slope, smooth, second);
        FOR_EACH_SAMPLE area[y][x] = (int16_t)((abs(first[y][x]) + abs(second[y][x])) >> 3);
    }
}

static int is_within(const int32_t *hexagon, int hand, int64_t x, int64_t y) {
    for (int i = 0; i < 12; i += 2) {
        const int32_t *from = hexagon + i, *to = hexagon + (i + 2) % 12;
        if (hand * ((to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0])) < 0) return 0;
    }
    return 1;
}

/* Running sums from the top left, of the samples and of their squares; under 2601 * 1020^2 < 2^32. */
typedef struct {
    uint32_t values[AREA_SIDE + 1][AREA_SIDE + 1], squares[AREA_SIDE + 1][AREA_SIDE + 1];
} Totals;

static inline int64_t patch_sum(uint32_t totals[AREA_SIDE + 1][AREA_SIDE + 1], int x, int y) {
    return totals[y + TEMPLATE_SIDE][x + TEMPLATE_SIDE] - totals[y][x + TEMPLATE_SIDE] - totals[y + TEMPLATE_SIDE][x] +
           totals[y][x];
}

static int32_t logit_at(const PatchExpert *expert, int16_t weights[TEMPLATE_SIDE][PADDED_SIDE], Area area, Totals *totals,
                        int x, int y) {
    int32_t product = 0;
    for (int row = 0; row < TEMPLATE_SIDE; row++)
        for (int column = 0; column < PADDED_SIDE; column++) product += weights[row][column] * area[y + row][x + column];
    const int64_t sum = patch_sum(totals->values, x, y);
    const int64_t squared = TEMPLATE_SIDE * TEMPLATE_SIDE * patch_sum(totals->squares, x, y) - sum * sum + SPREAD_FLOOR;
    const int64_t scaled = floor_divide((int64_t)product * expert->gain_q12, (int64_t)sqrt((double)squared));
    return (int32_t)clamp(scaled + expert->bias_q12, -OUTPUT_LIMIT_Q12, OUTPUT_LIMIT_Q12);
}

void fit_expert(const PatchExpert *expert, const Frame *frame, const int32_t outline[OUTLINE_SIZE], int32_t peak[PEAK_SIZE]) {
    const int hand = outline[12] < 0 ? -1 : 1;
    int32_t hexagon[12];
    for (int i = 0; i < 12; i++) hexagon[i] = bounded(outline[i]);
    const Lattice lattice = lattice_of(hexagon, hand);
    Area area = {{0}};
    sample_area(frame, &lattice, area);
    preprocess(expert, area);

    int16_t weights[TEMPLATE_SIDE][PADDED_SIDE] = {{0}};
    for (int i = 0; i < TEMPLATE_SIDE * TEMPLATE_SIDE; i++) weights[i / TEMPLATE_SIDE][i % TEMPLATE_SIDE] = expert->weights[i];
    Totals totals = {{{0}}, {{0}}};
    for (int y = 0; y < AREA_SIDE; y++) {
        uint32_t values = 0, squares = 0;
        for (int x = 0; x < AREA_SIDE; x++) {
            totals.values[y + 1][x + 1] = totals.values[y][x + 1] + (values += (uint32_t)area[y][x]);
            totals.squares[y + 1][x + 1] = totals.squares[y][x + 1] + (squares += (uint32_t)(area[y][x] * area[y][x]));
        }
    }
    int32_t best = INT32_MIN;
    for (int y = 0; y < PLACES; y++)
        for (int x = 0; x < PLACES; x++) {
            const int32_t at_x = position_q8(&lattice, 0, x - PLACES / 2, y - PLACES / 2);
            const int32_t at_y = position_q8(&lattice, 1, x - PLACES / 2, y - PLACES / 2);
            const int32_t logit =
                is_within(hexagon, hand, at_x, at_y) ? logit_at(expert, weights, area, &totals, x, y) : -OUTPUT_LIMIT_Q12;
            if (logit + expert->prior_q12[y * PLACES + x] <= best) continue;
            best = logit + expert->prior_q12[y * PLACES + x];
            peak[1] = logit;
            peak[2] = at_x;
            peak[3] = at_y;
        }
    peak[0] = peak[1] >= expert->least_logit_q12;
    for (int i = 0; i < 2 && !peak[0]; i++)
        peak[2 + i] = (hexagon[2 + i] + hexagon[4 + i] + hexagon[8 + i] + hexagon[10 + i] + 2) >> 2;
}
