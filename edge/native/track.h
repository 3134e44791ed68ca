/* One person's eyes from frame to frame; the twin of pupiledge/engine/kernels/track.py. */
#pragma once

#include "readout.h"

/* Where in a fit's tuple each value is. A score at 0 is one that the model lacks, and a point's y follows its x. */
enum { PRESENCE, GAP, ACCURACY, SHUT_SCORE, GAZE_X, GAZE_Y, OUTER, INNER, PUPIL, PLACE_COUNT };

typedef struct {
    int sure_q12, scorings;
    double still_shift, unchanged_s, quick_head_shift, usual_head_shift, usual_head_s, still_head_s;
} Limits;

/* What the tracks of one model share. */
typedef struct {
    const Kernels *kernels;
    Limits limits;
    int score_count, point_count; /* of one eye's fit */
    int32_t places[PLACE_COUNT];
    Follower follower;   /* its cascade is NULL if there is none */
    const Cascade *head; /* likewise */
    int head_x, head_y;  /* among its scores */
    Sampler samplers[2];
} TrackParts;

typedef struct {
    EyeLine line, before, head_line;
    int is_still, scorings, has_look, has_anchor;
    double unchanged_s, scored_at, head_t, rests_until;
    Vector turn;
    Anchor anchor;
    Readout readout;
    Fit eyes[2];
    uint8_t look[MAX_LOOK], scored[MAX_LOOK];
} Track;

/* After `readout` has its rules, and all else is 0. */
void track_begin(const TrackParts *parts, Track *track, const Fit eyes[2]);

void track_fitted(TrackParts *parts, Track *track, Frame frame, const Fit eyes[2], double t);
int track_follow(TrackParts *parts, Track *track, Frame frame, double t);
int track_rests(TrackParts *parts, const Track *track, Frame frame, double t);

/* Gives whether `look` is part of the sample. */
int track_read(TrackParts *parts, Track *track, Frame frame, const Fit eyes[2], double t, double focal_share, Reading *reading);
