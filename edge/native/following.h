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
    int moving;
    const Patch *patches;
    int patch_count, look_size; /* of both eyes, at most MAX_LOOK */
    Sampler samplers[2];
} Follower;

typedef struct {
    int32_t places[2][2 * EYE_POINTS], pull[2][2 * EYE_POINTS];
} Anchor;

/* In each, the right eye comes first, and `eyes` are changed. `look` gets `look_size` bytes. */
/* The twins of EyeLine.length and EyeLine.shift_to in lines.py. */
double line_length(EyeLine line);
double line_shift(EyeLine from, EyeLine to);

Anchor find_anchor(Follower *follower, Fit eyes[2], EyeLine line, uint8_t *look);

/* Moves `line` too, and gives the longest step. */
double follow(Follower *follower, Fit eyes[2], EyeLine *line, EyeLine before, const Anchor *anchor, uint8_t *look);
