/* Carrying both eyes on to the next frame; the twin of pupiledge/engine/kernels/following.py. */
#pragma once

#include "cascade.h"

enum { EYE_POINTS = 3, MAX_LOOK = 2048 };

typedef struct {
    int32_t x, y, dx, dy;
} EyeLine;

/* The twins of eye_line and EyeLine.shift_to in lines.py. */
EyeLine eye_line(const int32_t right_outer[2], const int32_t right_inner[2], const int32_t left_inner[2],
                 const int32_t left_outer[2]);
double shift_between(EyeLine from, EyeLine to);

/* Requires: the cascade has EYE_POINTS points, and `moving` of its stages, at least one, come before the rest. */
typedef struct {
    const Cascade *cascade;
    int moving;
    const Patch *patches;
    int patch_count, look_size; /* of both eyes, at most MAX_LOOK */
    int32_t longest_step_q8;    /* 0 to 256 */
    int32_t least_change;
} Follower;

/* In each, the right eye comes first, and `look` has `look_size` bytes. */
void take_look(const Follower *follower, Sampler samplers[2], const Fit eyes[2], EyeLine line, uint8_t *look);
int looks_alike(const Follower *follower, const uint8_t *first, const uint8_t *second);

typedef struct {
    int32_t places[2][2 * EYE_POINTS], pull[2][2 * EYE_POINTS];
} Anchor;

/* Changes `eyes`. */
Anchor find_anchor(const Follower *follower, Sampler samplers[2], Fit eyes[2], EyeLine line);

enum { GIVEN_UP, KEPT_SCORES, SCORED };

/* Changes `eyes`. `scored` may be NULL. */
int follow(const Follower *follower, Sampler samplers[2], Fit eyes[2], EyeLine last, EyeLine before, const Anchor *anchor,
           const uint8_t *scored, uint8_t *look);
