#include "describe.h"

#include <string.h>

enum {
    WINDOW_MARGIN = 4,
    NARROWEST_WINDOW = 16, /* a vector's pixels */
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
    for (int i = 0; i < WINDOW_COUNT; i++) sampler->windows[i].level = -1;
    sampler_expect_nothing(sampler);
}

void sampler_expect_nothing(Sampler *sampler) {
    for (int i = 0; i < WINDOW_COUNT; i++) sampler->expected[i].level = -1;
}

static int features_of(const Patch *patch) { return HOG_SIZE + (patch->has_tones ? TONES_SIZE : 0); }

int feature_count(const Patch *patches, int patch_count, int point_count) {
    if (patch_count > MAX_PATCHES) return -1;
    int count = 0;
    for (const Patch *patch = patches; patch < patches + patch_count; patch++) {
        if (patch->point < 0 || patch->point >= point_count) return -1;
        if (patch->side_q8 < 1 || patch->side_q8 > MAX_PATCH_SIDE_Q8) return -1;
        count += features_of(patch);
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

/* Later stages move the points by a few pixels, and can then keep the window. */
static Box with_margin(Box box, int level) {
    const int margin = WINDOW_MARGIN >> level, width = greater(box.width + 2 * margin, NARROWEST_WINDOW);
    return (Box){box.left - (width - box.width) / 2, box.top - margin, width, box.height + 2 * margin};
}

/* `box`, grown over `other` if that saves work and still fits a window. */
static Box grown(Box box, Box other) {
    Box both = {lesser(box.left, other.left), lesser(box.top, other.top), 0, 0};
    both.width = greater(box.left + box.width, other.left + other.width) - both.left;
    both.height = greater(box.top + box.height, other.top + other.height) - both.top;
    const Box padded = with_margin(both, 0);
    const int is_worth_it = (int64_t)padded.width * padded.height <= WINDOW_PAIRS &&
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
    return with_margin(sampler->expected[slot].level == level ? grown(box, sampler->expected[slot].box) : box, level);
}

/* Fills in the rest of a picture from the part of it that is `known`. */
static void repeat_edges(uint8_t *picture, int width, int height, Box known) {
    const int right = known.left + known.width, bottom = known.top + known.height;
    for (uint8_t *row = picture + known.top * width; known.width < width && row < picture + bottom * width; row += width) {
        memset(row, row[known.left], (size_t)known.left);
        memset(row + right, row[right - 1], (size_t)(width - right));
    }
    for (int y = 0; y < known.top; y++) memcpy(picture + y * width, picture + known.top * width, (size_t)width);
    for (int y = bottom; y < height; y++) memcpy(picture + y * width, picture + (bottom - 1) * width, (size_t)width);
}

/* Along one coordinate: the pixels of a level of that `size` that a window shows, and gives where it shows them. */
static int shown(int size, int *first, int *length) {
    const int start = *first, whole = *length;
    *first = (int)clamp(start, 0, size - 1);
    *length = (int)clamp(start + whole - 1, 0, size - 1) - *first + 1;
    return (int)clamp(-start, 0, whole - *length);
}

static void fill(Sampler *sampler, Window *window, int level, Box box) {
    Frame frame = sampler->frame;
    uint8_t piece[WINDOW_PAIRS + 16], *pairs = sampler->pairs[level % WINDOW_COUNT];
    window->level = level;
    window->box = box;
    if (!(frame.width >> level) || !(frame.height >> level)) {
        memset(pairs, 0, 2 * (size_t)(box.width * box.height));
        return;
    }
    Box inside = box;
    const int left = shown(frame.width >> level, &inside.left, &inside.width), top = shown(frame.height >> level, &inside.top, &inside.height);
    if (!is_plain(&frame)) { /* only what the window shows is turned, or made grey */
        const Box pixels = {inside.left << level, inside.top << level, inside.width << level, inside.height << level};
        frame = grey_part(sampler->kernels, &sampler->frame, pixels, sampler->copy);
    }
    read_level(sampler->kernels, &frame, level, inside, piece + top * box.width + left, box.width);
    repeat_edges(piece, box.width, box.height, (Box){left, top, inside.width, inside.height});
    const int last_row = box.width * (box.height - 1);
    sampler->kernels->pair_rows(piece, piece + box.width, (last_row + 15) & ~15, pairs);
    sampler->kernels->pair_rows(piece + last_row, piece + last_row, (box.width + 15) & ~15, pairs + 2 * last_row);
}

static inline uint64_t reversed_in_fours(uint64_t bytes) {
    bytes = (bytes & 0x00FF00FF00FF00FFu) << 8 | (bytes >> 8 & 0x00FF00FF00FF00FFu);
    return (bytes & 0x0000FFFF0000FFFFu) << 16 | (bytes >> 16 & 0x0000FFFF0000FFFFu);
}

/* Eight features are a row of tones, or a row of cells for each of two directions. A mirror swaps the two, but for south and north. */
static void mirror_features(const uint8_t *features, int count, uint8_t *out) {
    for (int first = 0; first < count; first += 8) {
        uint64_t eight;
        memcpy(&eight, features + first, 8);
        eight = reversed_in_fours(eight);
        if (first >= HOG_SIZE || first % 32 != 8) eight = eight << 32 | eight >> 32;
        memcpy(out + first, &eight, 8);
    }
}

int describe_mirrored(const Patch *patches, int patch_count, const int32_t *points_q8, const int32_t *other_points_q8,
                      const uint8_t *other_features, uint8_t *features) {
    for (const Patch *patch = patches; patch < patches + patch_count; features += features_of(patch++)) {
        const Patch *other = patches;
        const uint8_t *known = other_features;
        while (other->side_q8 != patch->side_q8 || other->has_tones != patch->has_tones ||
               memcmp(other_points_q8 + 2 * other->point, points_q8 + 2 * patch->point, 2 * sizeof *points_q8)) {
            known += features_of(other++);
            if (other == patches + patch_count) return 0;
        }
        mirror_features(known, features_of(patch), features);
    }
    return 1;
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
