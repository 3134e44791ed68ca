/* From fits to pixels and degrees; the twin of readout.py, smoothing.py, filtering.py and directions.py in
   pupiledge/engine/kernels, which explain the constants. */
#pragma once

#include "following.h"

enum { OPEN, SHUT, HIDDEN };
enum { MOST_REMEMBERED = 32 };

typedef struct {
    double x, y;
} Vector;

typedef struct {
    Vector points[2], trends[2]; /* right, then left */
} PairFilter;

/* What is read of one eye's fit. */
typedef struct {
    int32_t passed, presence, gap, accuracy, shut, gaze[2], outer[2], inner[2], pupil[2];
} EyeFit;

typedef struct {
    Vector at, offset;
    double openness, confidence, gap;
    int valid, state;
} Eye;

typedef struct {
    double learnt, u, head_x, inward, v, head_y, gap, down;
} GazeMix;

typedef struct {
    GazeMix mix;
    double shut_gap, open_gap, valid_confidence, shut_q12;
    int tells_shut, tells_gaze, smoothing;

    double t, held_for, lid_gap, last_gap, kept, usual_gaps[2], last_gaps[2], since_shut;
    int was_valid[2], has_head;
    PairFilter position, offset, gaze, turn, middles;
} Readout;

typedef struct {
    Eye eyes[2];
    Vector corners[4];
    double gaze[2], head[8];
    int gaze_is_valid, remembered;
} Reading;

/* A direction in Q12 along and across the line, as one in the picture. */
Vector tilted(Vector direction_q12, EyeLine line);

/* After the rules are set, and all else is 0. */
void readout_begin(Readout *readout);

/* `turn` may be NULL, and the head is then left out. */
void read_out(Readout *readout, const EyeFit fits[2], EyeLine line, const Vector *turn, int width, int height,
              double focal, double t, Reading *reading);
