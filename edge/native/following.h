/* Carrying both eyes on to the next frame; the twin of pupiledge/engine/kernels/following.py. */
#pragma once

#include "cascade.h"

enum { EYE_POINTS = 3, MAX_LOOK = 2048 };

typedef struct {
    int32_t x, y, dx, dy;
} EyeLine;

/* Requires: the cascade has EYE_POINTS points, and `moving` of its stages, at least one, come before the rest. */
typedef struct {
    const Cascade *cascade;
    int moving, lead_q8;
    const Patch *patches;
    int patch_count, look_size; /* of both eyes, at most MAX_LOOK */
    Sampler sampler;
} Follower;

typedef struct {
    EyeLine line;
    int32_t speed[2], places[2][2 * EYE_POINTS], backs[2][2 * EYE_POINTS], leads[2][2 * EYE_POINTS];
} Course;

/* The right eye comes first. The look has the follower's `look_size` bytes. */
typedef struct {
    Course course;
    double longest_step;
    Fit eyes[2];
    uint8_t look[MAX_LOOK];
} Followed;

/* The twins of EyeLine.length and EyeLine.shift_to in lines.py. */
double line_length(EyeLine line);
double line_shift(EyeLine from, EyeLine to);

void fit_whole(Follower *follower, EyeLine start, EyeLine last, Followed *followed);

/* Goes on from the course in `followed`. */
void follow(Follower *follower, int goes_on, Followed *followed);

/* Requires: the eyes' points are within COORDINATE_LIMIT_Q8. */
void take_look(Follower *follower, const Fit eyes[2], EyeLine line, uint8_t *look);
