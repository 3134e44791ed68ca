#include "cascade.h"

#include <string.h>

static void multiply(const Kernels *kernels, const Layer *layer, int count, const uint8_t *const *inputs, int32_t *const *sums) {
    if (count == 2 && layer->is_narrow && kernels->multiply_pair)
        kernels->multiply_pair(layer->weights, layer->rows, layer->columns, inputs, sums);
    else
        for (int k = 0; k < count; k++)
            (layer->is_narrow ? kernels->multiply_narrow : kernels->multiply)(layer->weights, layer->rows, layer->columns, inputs[k], sums[k]);
}

static void scale_outputs(const Layer *layer, int32_t *sums) {
    for (int i = 0; i < layer->rows; i++)
        sums[i] = (int32_t)clamp(scaled(sums[i], layer->biases[i], layer->gains_q24[i]), -OUTPUT_LIMIT_Q12, OUTPUT_LIMIT_Q12);
}

void apply_layer(const Kernels *kernels, const Layer *layer, const uint8_t *inputs, int32_t *outputs) {
    multiply(kernels, layer, 1, &inputs, &outputs);
    scale_outputs(layer, outputs);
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

/* How many patches at the start of `stage` the stage before has described at the same points. */
static int shared_patches(const Stage *stage) {
    const Stage *before = stage - 1;
    int count = 0;
    while (!before->moves && count < lesser(before->patch_count, stage->patch_count) &&
           !memcmp(before->patches + count, stage->patches + count, sizeof(Patch)))
        count++;
    return count;
}

/* Takes the sums of the stage's last layer. */
static void finish_stage(const Cascade *cascade, const Stage *stage, int32_t *outputs, Fit *fit) {
    scale_outputs(stage->layers + stage->layer_count - 1, outputs);
    for (int i = 0; i < stage->moves; i += 2) move(fit->points + i, outputs[i], outputs[i + 1], fit->axis);
    for (int i = 0; i < stage->scores; i++) fit->scores[stage->first_score + i] = outputs[stage->moves + i];
    fit->passed = !stage->scores || fit->scores[stage->first_score] >= stage->gate_q12;
    if (stage->moves && cascade->realigns) fit->axis = aligned_axis(cascade, fit->points, fit->axis.hand);
}

static int are_mirrored(Axis one, Axis other) { return one.x == other.x && one.y == other.y && one.hand != other.hand; }

void run_stages(const Cascade *cascade, int first, int end, Sampler *sampler, Fit *fits, int count) {
    const Kernels *kernels = sampler->kernels;
    _Alignas(64) uint8_t features[SIDE_BY_SIDE][MAX_FEATURES], hidden[SIDE_BY_SIDE][MAX_UNITS];
    int32_t outputs[SIDE_BY_SIDE][MAX_UNITS], *const sums[SIDE_BY_SIDE] = {outputs[0], outputs[1]};
    for (const Stage *stage = cascade->stages + first; stage < cascade->stages + end; stage++) {
        const int shared = stage > cascade->stages + first ? shared_patches(stage) : 0;
        const uint8_t *inputs[SIDE_BY_SIDE];
        Fit *going[SIDE_BY_SIDE];
        int left = 0;
        for (int k = 0; k < count; k++) {
            if (!fits[k].passed) continue;
            if (!(left && are_mirrored(going[0]->axis, fits[k].axis) &&
                  describe_mirrored(stage->patches, stage->patch_count, fits[k].points, going[0]->points, inputs[0], features[k])))
                describe(sampler, stage->patches + shared, stage->patch_count - shared, fits[k].points, fits[k].axis,
                         features[k] + feature_count(stage->patches, shared, cascade->point_count));
            inputs[left] = features[k];
            going[left++] = fits + k;
        }
        for (const Layer *layer = stage->layers;; layer++) {
            multiply(kernels, layer, left, inputs, sums);
            if (layer == stage->layers + stage->layer_count - 1) break;
            for (int k = 0; k < left; k++) {
                kernels->activate(sums[k], layer->biases, layer->gains_q24, layer->rows, hidden[k]);
                inputs[k] = hidden[k];
            }
        }
        for (int k = 0; k < left; k++) finish_stage(cascade, stage, sums[k], going[k]);
    }
}

void expect_stages(const Cascade *cascade, int first, Sampler *sampler, const Fit *fits, int count) {
    sampler_expect_nothing(sampler);
    for (const Fit *fit = fits; fit < fits + count && !cascade->realigns; fit++) /* else the scale is not known yet */
        for (int i = first; i < cascade->stage_count; i++)
            sampler_expect(sampler, cascade->stages[i].patches, cascade->stages[i].patch_count, fit->points, fit->axis);
}

void begin_fit(const Cascade *cascade, Axis axis, Fit *fit) {
    fit->passed = 1;
    fit->axis = (Axis){bounded(axis.x), bounded(axis.y), axis.hand < 0 ? -1 : 1};
    for (int i = 0; i < cascade->score_count; i++) fit->scores[i] = 0;
}

void lay_mean_shape(const Cascade *cascade, Start start, Fit *fit) {
    begin_fit(cascade, start.axis, fit);
    for (int i = 0; i < cascade->point_count; i++) {
        fit->points[2 * i] = bounded(start.x);
        fit->points[2 * i + 1] = bounded(start.y);
        move(fit->points + 2 * i, cascade->mean_shape_q12[2 * i], cascade->mean_shape_q12[2 * i + 1], fit->axis);
    }
}

void fit_cascade(const Cascade *cascade, Sampler *sampler, const Start *starts, Fit *fits, int count) {
    for (int i = 0; i < count; i++) lay_mean_shape(cascade, starts[i], fits + i);
    for (int i = 0; i < count; i += SIDE_BY_SIDE) {
        expect_stages(cascade, 0, sampler, fits + i, lesser(count - i, SIDE_BY_SIDE));
        run_stages(cascade, 0, cascade->stage_count, sampler, fits + i, lesser(count - i, SIDE_BY_SIDE));
    }
}
