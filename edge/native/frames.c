#include "frames.h"

#include <stdlib.h>
#include <string.h>

enum {
    SCRATCH_BYTES = 1 << 14,
    LARGEST_SQUARE = 7, /* the highest level of which one square fits the scratch */
    POINT_WIDTH = 8,
    VECTOR_PIXELS = 16,
};

static inline ptrdiff_t magnitude(ptrdiff_t step) { return step < 0 ? -step : step; }

static inline int is_turned(const Frame *frame) { return frame->step != 1 && magnitude(frame->stride) < magnitude(frame->step); }

static void grey_run(const Kernels *kernels, const Frame *frame, const uint8_t *first, int count, uint8_t *restrict out) {
    const ptrdiff_t step = frame->step, next = frame->channel_step, ahead = ROWS_AHEAD * frame->stride;
    if (step == 2 || step == 4)
        for (ptrdiff_t at = 0; at < count * step; at += CACHE_LINE) prefetch(beyond(first + at, ahead));
    if (frame->is_colour && step == 3 && magnitude(next) == 1)
        kernels->grey_row(next > 0 ? first : first - 2, next < 0, count, ahead, out);
    else if (frame->is_colour && step == 4 && next == 1) /* BGRA, likewise */
        for (ptrdiff_t i = 0; i < count; i++) out[i] = grey_of(first[4 * i], first[4 * i + 1], first[4 * i + 2]);
    else if (frame->is_colour)
        for (int i = 0; i < count; i++) out[i] = grey_of(first[i * step], first[i * step + next], first[i * step + 2 * next]);
    else if (step == 2) /* YUYV; with a constant step and an index that cannot wrap, it becomes vectors */
        for (ptrdiff_t i = 0; i < count; i++) out[i] = first[2 * i];
    else if (step == 1)
        memcpy(out, first, (size_t)count);
    else
        for (int i = 0; i < count; i++) out[i] = first[i * step];
}

/* One row of `count` squares, from the frame's row that starts at `first`. Requires: step >= 0. */
static void reduced_run(const Kernels *kernels, const Frame *frame, const uint8_t *first, int level, int count, uint8_t *out) {
    uint8_t scratch[SCRATCH_BYTES];
    const int side = 1 << level;
    if (!level) {
        grey_run(kernels, frame, first, count, out);
    } else if (is_plain(frame)) {
        kernels->reduce(first, frame->stride, level, count, 1, out, 0);
    } else if (level <= LARGEST_SQUARE) {
        for (int done = 0, most = SCRATCH_BYTES >> 2 * level; done < count; done += most) {
            const int squares = lesser(most, count - done), width = squares * side;
            for (int y = 0; y < side; y++)
                grey_run(kernels, frame, first + y * frame->stride + done * side * frame->step, width, scratch + y * width);
            kernels->reduce(scratch, width, level, squares, 1, out + done, 0);
        }
    } else {
        for (int i = 0; i < count; i++) {
            uint64_t sum = 0;
            for (int y = 0; y < side; y++) {
                grey_run(kernels, frame, first + y * frame->stride + i * side * frame->step, side, scratch);
                for (int x = 0; x < side; x++) sum += scratch[x];
            }
            out[i] = (uint8_t)((sum + (1u << (2 * level - 1))) >> (2 * level));
        }
    }
}

/* A window's rows are so short that a call to memcpy would cost more than the copy. */
static inline void copy_row(const uint8_t *from, int count, uint8_t *to) {
    enum { PIECE = 32 };
    if (count < PIECE || count > 2 * PIECE) {
        memcpy(to, from, (size_t)count);
        return;
    }
    memcpy(to, from, PIECE);
    memcpy(to + count - PIECE, from + count - PIECE, PIECE);
}

/* Memory is read in its own order, and only the reduced pixels are put in the picture's. */
void read_level(const Kernels *kernels, const Frame *frame, int level, Box box, uint8_t *out, ptrdiff_t stride) {
    const int side = 1 << level, turned = is_turned(frame);
    const uint8_t *first = frame->pixels + box.top * side * frame->stride + box.left * side * frame->step;
    if (is_plain(frame)) {
        if (level) kernels->reduce(first, frame->stride, level, box.width, box.height, out, stride);
        for (int row = 0; !level && row < box.height; row++) copy_row(first + row * frame->stride, box.width, out + row * stride);
        return;
    }
    const int runs = turned ? box.width : box.height, count = turned ? box.height : box.width;
    Frame stored = *frame;
    ptrdiff_t out_step = turned ? stride : 1;
    if (turned) {
        stored.stride = frame->step;
        stored.step = frame->stride;
    }
    if (stored.step < 0) {
        first += (count * side - 1) * stored.step;
        out += (count - 1) * out_step;
        stored.step = -stored.step;
        out_step = -out_step;
    }
    uint8_t line[MAX_FRAME_SIDE];
    for (int run = 0; run < runs; run++) {
        uint8_t *to = out + run * (turned ? 1 : stride);
        reduced_run(kernels, &stored, first + run * side * stored.stride, level, count, out_step == 1 ? to : line);
        for (int i = 0; out_step != 1 && i < count; i++) to[i * out_step] = line[i];
    }
}

void forget_copy(GreyCopy *copy) {
    if (copy->end_run > copy->first_run) memset(copy->spans + copy->first_run, 0, sizeof(Span) * (size_t)(copy->end_run - copy->first_run));
    copy->first_run = MAX_FRAME_SIDE;
    copy->end_run = 0;
}

static int reserve(GreyCopy *copy, size_t pixels) {
    if (pixels > copy->capacity) {
        free(copy->spans);
        copy->spans = calloc(sizeof(Span) * MAX_FRAME_SIDE + pixels, 1); /* pages that are not written cost nothing */
        copy->capacity = copy->spans ? pixels : 0;
    }
    return copy->spans != NULL;
}

Frame grey_part(const Kernels *kernels, const Frame *frame, Box box, GreyCopy *copy) {
    const int turned = is_turned(frame), length = turned ? frame->height : frame->width;
    const ptrdiff_t along = turned ? frame->stride : frame->step, across = turned ? frame->step : frame->stride;
    if ((magnitude(along) == 1 && !frame->is_colour) || !reserve(copy, (size_t)frame->width * (size_t)frame->height)) return *frame;
    if (turned) box = (Box){box.top, box.left, box.height, box.width};
    if (along < 0) box.left = length - box.left - box.width;

    Frame stored = *frame;
    stored.step = magnitude(along);
    stored.stride = across;
    stored.pixels += along < 0 ? (length - 1) * along : 0;
    uint8_t *pixels = (uint8_t *)(copy->spans + MAX_FRAME_SIDE);
    const int first = box.left & -VECTOR_PIXELS, end = lesser((box.left + box.width + VECTOR_PIXELS - 1) & -VECTOR_PIXELS, length);
    const int end_run = box.top + box.height;
    for (int run = box.top; run < end_run; run++) {
        const uint8_t *from = stored.pixels + run * across;
        uint8_t *to = pixels + (ptrdiff_t)run * length;
        const Span had = copy->spans[run].end ? copy->spans[run] : (Span){(uint16_t)end, (uint16_t)end};
        if (first < had.first) grey_run(kernels, &stored, from + first * stored.step, had.first - first, to + first);
        if (end > had.end) grey_run(kernels, &stored, from + had.end * stored.step, end - had.end, to + had.end);
        copy->spans[run] = (Span){(uint16_t)lesser(first, had.first), (uint16_t)greater(end, had.end)};
    }
    copy->first_run = lesser(copy->first_run, box.top);
    copy->end_run = greater(copy->end_run, end_run);

    const ptrdiff_t step = along < 0 ? -1 : 1;
    return (Frame){pixels + (along < 0 ? length - 1 : 0), turned ? step : length, frame->width, frame->height, turned ? length : step, 0, 0};
}

int count_changes(const Frame *frame, uint8_t *grid, const int32_t spared[4], long least_change) {
    const int step = (greater(frame->width, frame->height) + POINTS_ACROSS - 1) / POINTS_ACROSS, plain = is_plain(frame);
    int count = 0;
    for (int y = step / 2; y < frame->height; y += step)
        for (int x = 0; plain && x < frame->width; x += greater(step, CACHE_LINE)) prefetch(frame->pixels + y * frame->stride + x);
    for (int y = step / 2; y < frame->height; y += step, grid += POINTS_ACROSS) {
        const uint8_t *row = frame->pixels + y * frame->stride;
        uint8_t *known = grid;
        for (int x = step / 2; x <= frame->width - POINT_WIDTH; x += step, known++) {
            int sum = 0;
            if (plain) {
                uint64_t eight;
                memcpy(&eight, row + x, POINT_WIDTH);
                const uint64_t pairs = (eight & 0x00FF00FF00FF00FFu) + (eight >> 8 & 0x00FF00FF00FF00FFu);
                sum = (int)(pairs * 0x0001000100010001u >> 48);
            } else {
                for (int i = 0; i < POINT_WIDTH; i++) sum += grey_at(frame, x + i, y);
            }
            if (abs(sum / POINT_WIDTH - *known) <= least_change) continue;
            *known = (uint8_t)(sum / POINT_WIDTH);
            count += x < spared[0] || y < spared[1] || x >= spared[2] || y >= spared[3];
        }
    }
    return count;
}
