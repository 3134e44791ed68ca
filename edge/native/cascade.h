/* Supervised descent in fixed point; the twin of pupiledge/engine/kernels/cascade.py. */
#pragma once

#include "describe.h"

enum {
    MAX_STAGES = 16,
    MAX_LAYERS = 4,
    MAX_UNITS = 1024,
    MAX_SCORES = 32,
    SIDE_BY_SIDE = 2, /* the fits that share one pass through the weights */
    OUTPUT_LIMIT_Q12 = 1 << 17,
};

/* The tuples of the same names in fits.py. A cascade uses only as many scores and points as it has. */
typedef struct {
    int32_t x, y;
    Axis axis;
} Start;

typedef struct {
    Axis axis; /* of the next stage; the tuple lacks it */
    int32_t passed, scores[MAX_SCORES], points[2 * MAX_POINTS];
} Fit;

typedef struct {
    int rows, columns, is_narrow;
    const int8_t *weights;
    const int32_t *biases, *gains_q24;
} Layer;

typedef struct {
    int patch_count, layer_count, moves, scores; /* the last layer gives the moves, then the scores; either may lack */
    int first_score;
    int32_t gate_q12;
    const Patch *patches;
    Layer layers[MAX_LAYERS];
} Stage;

typedef struct {
    int point_count, score_count, stage_count, realigns;
    const int16_t *mean_shape_q12;
    Stage stages[MAX_STAGES];
} Cascade;

/* Requires: rows <= MAX_UNITS, columns <= MAX_FEATURES, inputs <= FEATURE_MAX. */
void apply_layer(const Kernels *kernels, const Layer *layer, const uint8_t *inputs, int32_t *outputs);

void fit_cascade(const Cascade *cascade, Sampler *sampler, const Start *starts, Fit *fits, int count);

/* The parts of fit_cascade. The first leaves the points to the caller, and the third changes no result. */
void begin_fit(const Cascade *cascade, Axis axis, Fit *fit);
void lay_mean_shape(const Cascade *cascade, Start start, Fit *fit);
void expect_stages(const Cascade *cascade, int first, Sampler *sampler, const Fit *fits, int count);

/* Goes on with the fits that have passed so far. Requires: count <= SIDE_BY_SIDE; points within COORDINATE_LIMIT_Q8. */
void run_stages(const Cascade *cascade, int first, int end, Sampler *sampler, Fit *fits, int count);

static inline int32_t bounded(int64_t value) { return (int32_t)clamp(value, -COORDINATE_LIMIT_Q8, COORDINATE_LIMIT_Q8); }
