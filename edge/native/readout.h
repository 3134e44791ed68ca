/* From fits to smoothed pixels and degrees; the twin of readout.py, measuring.py, filtering.py and directions.py in
   pupiledge/engine/kernels. Each struct that has a namesake there has its fields, in its order. */
#pragma once

typedef struct {
    double x, y;
} Vector;

typedef struct {
    double rest_rate, trend_rate, drift, jump, jump_gain;
} Response;

typedef struct {
    Response position, offset, gaze, head;
} Responses;

typedef struct {
    double learnt, u, head_x, inward, v, head_y, gap, down;
} GazeMix;

typedef struct {
    double eye_distance_m, longest_direction, widest_turn;
} Anatomy;

/* The values that READ names. */
typedef struct {
    double gap;
    Vector gaze, outer, inner, pupil;
} EyeValues;

typedef struct {
    double focal, middle_x, middle_y;
} Lens;

typedef struct {
    double dt, gaze_dt, goes_on[2], weights[2];
} Memory;

typedef struct {
    Vector points[2], trends[2]; /* right, then left */
} PairFilter;

typedef struct {
    Responses responses;
    GazeMix mix;
    Anatomy anatomy;
    PairFilter position, offset, gaze, turn, middles;
    Vector own_gazes[2];
    double kept, distance;
} Readout;

typedef struct {
    struct {
        Vector at, offset;
    } eyes[2];
    Vector own_gazes[2], gaze;
    double kept;
    Vector corners[4];
    double head[8];
} Reading;

/* The values that MEASURED names. */
typedef struct {
    double passed, presence, shut, gap, accuracy;
    Vector pupil;
} EyeScores;

typedef struct {
    double passed, presence, shut, gap, confidence, margin;
} Measures;

Measures measure(EyeScores eye, int tells_shut, double width, double height);

void read_out(Readout *readout, const EyeValues eyes[2], Vector turn, Lens lens, Memory memory, Reading *reading);
