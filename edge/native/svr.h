/* The SVR patch expert; the twin of pupiledge/engine/kernels/svr.py. */
#pragma once

#include "cascade.h"

enum { TEMPLATE_SIDE = 25, PLACES = 27, OUTLINE_SIZE = 13, PEAK_SIZE = 4 };

typedef struct {
    const int8_t *weights;    /* [TEMPLATE_SIDE][TEMPLATE_SIDE] */
    const int16_t *prior_q12; /* [PLACES][PLACES] */
    int gain_q12, bias_q12, least_logit_q12, equalise, blur, sobel;
} PatchExpert;

void fit_expert(const PatchExpert *expert, const Frame *frame, const int32_t outline[OUTLINE_SIZE], int32_t peak[PEAK_SIZE]);
