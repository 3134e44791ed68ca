#include "describe.h"

#include <string.h>

enum {
    WINDOW_MARGIN = 2, /* later stages move the points a little, and can then keep the window */
    MAX_WINDOW_WIDTH = 512,
};

typedef struct {
    int level;
    Grid grid; /* relative to the box */
    Box box;   /* in pixels of the level; under 48 on each side, as a step is under 2 */
} Placement;

void sampler_begin(Sampler *sampler, const Kernels *kernels, Frame frame, GreyCopy *copy) {
    if ((sampler->copy = copy)) forget_copy(copy);
    sampler->kernels = kernels;
    sampler->frame = frame;
    sampler->fetched = (Box){0};
    for (int i = 0; i < WINDOW_COUNT; i++) sampler->windows[i].level = -1;
    sampler_expect_nothing(sampler);
}

void sampler_expect_nothing(Sampler *sampler) {
    for (int i = 0; i < WINDOW_COUNT; i++) sampler->expected[i].level = -1;
}

int feature_count(const Patch *patches, int patch_count, int point_count) {
    if (patch_count > MAX_PATCHES) return -1;
    int count = 0;
    for (const Patch *patch = patches; patch < patches + patch_count; patch++) {
        if (patch->point < 0 || patch->point >= point_count) return -1;
        if (patch->side_q8 < 1 || patch->side_q8 > MAX_PATCH_SIDE_Q8) return -1;
        count += HOG_SIZE + (patch->has_tones ? TONES_SIZE : 0);
    }
    return count;
}

/* Along one coordinate: the pixels that a patch touches, and its first sample relative to the first of them. */
static int32_t span(int32_t centre_q8, int level, int32_t across, int32_t down, int *first, int *length) {
    const int32_t centre = ((centre_q8 + 128) * 256 >> level) - 32768;
    const int32_t origin = centre - (15 * (across + down) >> 1) + 512;
    *first = (origin + 15 * (lesser(across, 0) + lesser(down, 0))) >> 16;
    *length = ((origin + 15 * (greater(across, 0) + greater(down, 0))) >> 16) - *first + 2;
    return origin - *first * 65536;
}

static Placement place(const Patch *patch, const int32_t *points_q8, Axis axis) {
    const int64_t step_x = (int64_t)axis.x * patch->side_q8 >> 4, step_y = (int64_t)axis.y * patch->side_q8 >> 4;
    Placement at = {0};
    while ((step_x * step_x + step_y * step_y) >> (34 + 2 * at.level)) at.level++;
    const int32_t x = (int32_t)(step_x >> at.level), y = (int32_t)(step_y >> at.level);
    const int32_t *centre = points_q8 + 2 * patch->point;
    at.grid = (Grid){0, 0, axis.hand * x, axis.hand * y, -y, x};
    at.grid.x = span(centre[0], at.level, at.grid.across_x, at.grid.down_x, &at.box.left, &at.box.width);
    at.grid.y = span(centre[1], at.level, at.grid.across_y, at.grid.down_y, &at.box.top, &at.box.height);
    return at;
}

static int contains(Box outer, Box inner) {
    return inner.left >= outer.left && inner.left + inner.width <= outer.left + outer.width &&
           inner.top >= outer.top && inner.top + inner.height <= outer.top + outer.height;
}

static Box with_margin(Box box) {
    const int width = (box.width + 2 * WINDOW_MARGIN + 15) & ~15;
    return (Box){box.left - (width - box.width) / 2, box.top - WINDOW_MARGIN, width, box.height + 2 * WINDOW_MARGIN};
}

/* `box`, grown over `other` if that saves work and still fits a window. */
static Box grown(Box box, Box other) {
    Box both = {lesser(box.left, other.left), lesser(box.top, other.top), 0, 0};
    both.width = greater(box.left + box.width, other.left + other.width) - both.left;
    both.height = greater(box.top + box.height, other.top + other.height) - both.top;
    const Box padded = with_margin(both);
    const int is_worth_it = padded.width <= MAX_WINDOW_WIDTH && padded.width * padded.height <= WINDOW_PAIRS &&
                            both.width * both.height <= 2 * (box.width * box.height + other.width * other.height);
    return is_worth_it ? both : box;
}

void sampler_expect(Sampler *sampler, const Patch *patches, int patch_count, const int32_t *points_q8, Axis axis) {
    for (int i = 0; i < patch_count; i++) {
        const Placement at = place(patches + i, points_q8, axis);
        const int slot = at.level % WINDOW_COUNT, is_new = sampler->expected[slot].level != at.level;
        sampler->expected[slot].box = is_new ? at.box : grown(sampler->expected[slot].box, at.box);
        sampler->expected[slot].level = at.level;
    }
}

/* The first patch's box, grown over the later and the expected patches of its level. */
static Box window_box(const Sampler *sampler, const Placement *placements, int count) {
    const int level = placements[0].level, slot = level % WINDOW_COUNT;
    Box box = placements[0].box;
    for (int i = 1; i < count; i++)
        if (placements[i].level == level) box = grown(box, placements[i].box);
    return with_margin(sampler->expected[slot].level == level ? grown(box, sampler->expected[slot].box) : box);
}

/* Requires: `frame` is plain, and has a pixel on that level. */
static void pair_level(const Kernels *kernels, const Frame frame, int level, Box box, uint8_t *pairs) {
    const int width = frame.width >> level, height = frame.height >> level;
    const int first = (int)clamp(box.left, 0, width - 1);
    const int count = (int)clamp(box.left + box.width - 1, 0, width - 1) - first + 1;
    const int before = (int)clamp(-box.left, 0, box.width - count);

    uint8_t lines[2][MAX_WINDOW_WIDTH];
    const uint8_t *upper = NULL;
    int upper_y = -1, spare = 0;
    for (int row = 0; row < box.height; row++) {
        const int y = (int)clamp(box.top + row, 0, height - 1);
        const uint8_t *lower = y == upper_y ? upper : frame.pixels + (y << level) * frame.stride + (first << level);
        if (y != upper_y && (level || count < box.width)) {
            uint8_t *line = lines[spare ^= 1];
            if (level)
                kernels->reduce_row(lower, frame.stride, level, count, line + before);
            else
                memcpy(line + before, lower, (size_t)count);
            if (count < box.width) {
                memset(line, line[before], (size_t)before);
                memset(line + before + count, line[before + count - 1], (size_t)(box.width - before - count));
            }
            lower = line;
        }
        if (row) kernels->pair_rows(upper, lower, box.width, pairs + 2 * (row - 1) * box.width);
        upper = lower;
        upper_y = y;
    }
}

/* A new frame is in no cache, and its rows are too far apart for the processor to foresee. */
static void fetch(Sampler *sampler, int level, Box box) {
    const Frame *frame = &sampler->frame;
    const int side = 1 << level, left = greater(box.left, 0) * side, top = greater(box.top, 0) * side;
    const int width = lesser(box.left + box.width, frame->width >> level) * side - left;
    const Box pixels = {left, top, width, lesser(box.top + box.height, frame->height >> level) * side - top};
    if (width <= 0 || contains(sampler->fetched, pixels)) return;
    sampler->fetched = pixels;
    for (int x = 0; x < width + CACHE_LINE - 1; x += CACHE_LINE) {
        const uint8_t *column = frame->pixels + left + lesser(x, width - 1);
#pragma GCC unroll 8
        for (int y = top; y < top + pixels.height; y++) prefetch(column + y * frame->stride);
    }
}

static void fill(Sampler *sampler, Window *window, int level, Box box) {
    const Frame *frame = &sampler->frame;
    const int width = frame->width >> level, height = frame->height >> level;
    uint8_t *pairs = sampler->pairs[level % WINDOW_COUNT];
    window->level = level;
    window->box = box;
    if (!width || !height) {
        memset(pairs, 0, 2 * (size_t)(box.width * box.height));
    } else if (is_plain(frame)) {
        fetch(sampler, level, box);
        pair_level(sampler->kernels, *frame, level, box, pairs);
    } else { /* only what the window shows is turned, or made grey */
        Box inside = {(int)clamp(box.left, 0, width - 1), (int)clamp(box.top, 0, height - 1), 0, 0};
        inside.width = (int)clamp(box.left + box.width - 1, 0, width - 1) - inside.left + 1;
        inside.height = (int)clamp(box.top + box.height - 1, 0, height - 1) - inside.top + 1;
        const Box pixels = {inside.left << level, inside.top << level, inside.width << level, inside.height << level};
        const Frame grey = grey_part(sampler->kernels, frame, pixels, sampler->copy);
        if (is_plain(&grey)) {
            pair_level(sampler->kernels, grey, level, box, pairs);
            return;
        }
        uint8_t piece[WINDOW_PAIRS];
        read_level(sampler->kernels, &grey, level, inside, piece, inside.width);
        pair_level(sampler->kernels, plain_frame(piece, inside.width, inside.width, inside.height), 0,
                   (Box){box.left - inside.left, box.top - inside.top, box.width, box.height}, pairs);
    }
}

void describe(Sampler *sampler, const Patch *patches, int patch_count, const int32_t *points_q8, Axis axis,
              uint8_t *features) {
    Placement placements[MAX_PATCHES];
    _Alignas(32) int16_t guarded[PATCH_SIDE + PATCH_SAMPLES + 1];
    int16_t *samples = guarded + PATCH_SIDE;
    samples[-1] = samples[PATCH_SAMPLES] = 0;
    for (int i = 0; i < patch_count; i++) placements[i] = place(patches + i, points_q8, axis);
    for (int i = 0; i < patch_count; i++) {
        Placement *at = placements + i;
        Window *window = sampler->windows + at->level % WINDOW_COUNT;
        if (window->level != at->level || !contains(window->box, at->box))
            fill(sampler, window, at->level, window_box(sampler, at, patch_count - i));
        at->grid.x += (at->box.left - window->box.left) * 65536;
        at->grid.y += (at->box.top - window->box.top) * 65536;
        sampler->kernels->sample(sampler->pairs[at->level % WINDOW_COUNT], window->box.width, &at->grid, samples);
        sampler->kernels->hog(samples, features);
        features += HOG_SIZE;
        if (patches[i].has_tones) {
            sampler->kernels->tones(samples, features);
            features += TONES_SIZE;
        }
    }
}
