#include "cascade.h"

#include <string.h>

static inline int64_t scaled(const Layer *layer, int row, int32_t sum) {
    return (((int64_t)sum + layer->biases[row]) * layer->gains_q24[row] + (1 << 23)) >> 24; /* under 2^63 */
}

static inline void multiply(const Kernels *kernels, const Layer *layer, const uint8_t *inputs, int32_t *sums) {
    (layer->is_narrow ? kernels->multiply_narrow : kernels->multiply)(layer->weights, layer->rows, layer->columns, inputs, sums);
}

void apply_layer(const Kernels *kernels, const Layer *layer, const uint8_t *inputs, int32_t *outputs) {
    multiply(kernels, layer, inputs, outputs);
    for (int i = 0; i < layer->rows; i++)
        outputs[i] = (int32_t)clamp(scaled(layer, i, outputs[i]), -OUTPUT_LIMIT_Q12, OUTPUT_LIMIT_Q12);
}

/* `values` may be `inputs`. The signs are as good as random, so the clamp must not branch. */
static void apply_hidden(const Kernels *kernels, const Layer layer, const uint8_t *inputs, uint8_t *values, int32_t *sums) {
    multiply(kernels, &layer, inputs, sums);
    for (int i = 0; i < layer.rows; i++) {
        const int64_t value = scaled(&layer, i, sums[i]), positive = value & ~(value >> 63);
        values[i] = (uint8_t)(positive < FEATURE_MAX ? positive : FEATURE_MAX);
    }
}

static void move(int32_t *point, int32_t across_q12, int32_t down_q12, Axis axis) {
    const int64_t across = axis.hand * across_q12, down = down_q12;
    point[0] = bounded(point[0] + ((across * axis.x - down * axis.y + 2048) >> 12));
    point[1] = bounded(point[1] + ((across * axis.y + down * axis.x + 2048) >> 12));
}

/* The least-squares similarity from the mean shape to the points. */
static Axis aligned_axis(const Cascade *cascade, const int32_t *points, int32_t hand) {
    int64_t centre_x = 0, centre_y = 0, x = 0, y = 0, norm = 1;
    for (int i = 0; i < cascade->point_count; i++) {
        centre_x += points[2 * i];
        centre_y += points[2 * i + 1];
    }
    centre_x = floor_divide(centre_x, cascade->point_count);
    centre_y = floor_divide(centre_y, cascade->point_count);
    for (int i = 0; i < cascade->point_count; i++) {
        const int64_t across = hand * cascade->mean_shape_q12[2 * i], down = cascade->mean_shape_q12[2 * i + 1];
        const int64_t dx = points[2 * i] - centre_x, dy = points[2 * i + 1] - centre_y;
        x += across * dx + down * dy;
        y += across * dy - down * dx;
        norm += across * across + down * down;
    }
    return (Axis){bounded(floor_divide(x * 4096, norm)), bounded(floor_divide(y * 4096, norm)), hand};
}

static Axis bounded_axis(Axis axis) { return (Axis){bounded(axis.x), bounded(axis.y), axis.hand < 0 ? -1 : 1}; }

/* How many patches at the start of `stage` the stage before has described at the same points. */
static int shared_patches(const Stage *stage) {
    const Stage *before = stage - 1;
    int count = 0;
    while (!before->moves && count < lesser(before->patch_count, stage->patch_count) &&
           !memcmp(before->patches + count, stage->patches + count, sizeof(Patch)))
        count++;
    return count;
}

void run_stages(const Cascade *cascade, int first, int end, Sampler *sampler, Axis axis, Fit *fit) {
    int32_t *scores = fit->scores, *points = fit->points, outputs[MAX_UNITS];
    _Alignas(64) uint8_t features[MAX_FEATURES], hidden[MAX_UNITS];
    fit->passed = 0;
    sampler_expect_nothing(sampler);
    for (int i = first; i < end && !cascade->realigns; i++) /* else the scale is not known yet */
        sampler_expect(sampler, cascade->stages[i].patches, cascade->stages[i].patch_count, points, axis);
    for (const Stage *stage = cascade->stages + first; stage < cascade->stages + end; stage++) {
        const int shared = stage > cascade->stages + first ? shared_patches(stage) : 0, last = stage->layer_count - 1;
        describe(sampler, stage->patches + shared, stage->patch_count - shared, points, axis,
                 features + feature_count(stage->patches, shared, cascade->point_count));
        for (int depth = 0; depth < last; depth++)
            apply_hidden(sampler->kernels, stage->layers[depth], depth ? hidden : features, hidden, outputs);
        apply_layer(sampler->kernels, stage->layers + last, last ? hidden : features, outputs);
        for (int i = 0; i < stage->moves; i += 2) move(points + i, outputs[i], outputs[i + 1], axis);
        memcpy(scores + stage->first_score, outputs + stage->moves, sizeof *scores * (size_t)stage->scores);
        if (stage->scores && scores[stage->first_score] < stage->gate_q12) return;
        if (stage->moves && cascade->realigns) axis = aligned_axis(cascade, points, axis.hand);
    }
    fit->passed = 1;
}

void fit_cascade(const Cascade *cascade, Sampler *sampler, Start start, Fit *fit) {
    const Axis axis = bounded_axis(start.axis);
    memset(fit->scores, 0, sizeof fit->scores);
    for (int i = 0; i < cascade->point_count; i++) {
        fit->points[2 * i] = bounded(start.x);
        fit->points[2 * i + 1] = bounded(start.y);
        move(fit->points + 2 * i, cascade->mean_shape_q12[2 * i], cascade->mean_shape_q12[2 * i + 1], axis);
    }
    run_stages(cascade, 0, cascade->stage_count, sampler, axis, fit);
}
