#include "track.h"

#include <math.h>
#include <string.h>

static const int32_t *at_place(const TrackParts *parts, const Fit *fit, int which) {
    const int place = parts->places[which];
    return !place ? &fit->passed : place <= parts->score_count ? fit->scores + place - 1 : fit->points + place - 1 - parts->score_count;
}

static EyeFit what_is_read(const TrackParts *parts, const Fit *fit) {
    const int32_t *at[PLACE_COUNT];
    for (int i = 0; i < PLACE_COUNT; i++) at[i] = at_place(parts, fit, i);
    return (EyeFit){fit->passed, *at[PRESENCE], *at[GAP], *at[ACCURACY], *at[SHUT_SCORE], {*at[GAZE_X], *at[GAZE_Y]},
                    {at[OUTER][0], at[OUTER][1]}, {at[INNER][0], at[INNER][1]}, {at[PUPIL][0], at[PUPIL][1]}};
}

static void copy_eyes(const TrackParts *parts, const Fit from[2], Fit to[2]) {
    for (int side = 0; side < 2; side++) {
        to[side].passed = from[side].passed;
        memcpy(to[side].scores, from[side].scores, sizeof(int32_t) * (size_t)parts->score_count);
        memcpy(to[side].points, from[side].points, sizeof(int32_t) * 2 * (size_t)parts->point_count);
    }
}

static Sampler *samplers_on(TrackParts *parts, Frame frame) {
    for (int side = 0; side < 2; side++) sampler_begin(parts->samplers + side, parts->kernels, frame);
    return parts->samplers;
}

static void move(const TrackParts *parts, Track *track, const Fit eyes[2]) {
    copy_eyes(parts, eyes, track->eyes);
    track->before = track->line;
    track->line = eye_line(at_place(parts, eyes, OUTER), at_place(parts, eyes, INNER), at_place(parts, eyes + 1, INNER),
                           at_place(parts, eyes + 1, OUTER));
    track->is_still = shift_between(track->before, track->line) < parts->limits.still_shift;
    track->rests_until = -INFINITY;
}

static int are_sure(const TrackParts *parts, const Fit eyes[2]) {
    const int64_t sure = parts->limits.sure_q12;
    for (const Fit *eye = eyes; eye < eyes + 2; eye++)
        if (*at_place(parts, eye, PRESENCE) <= sure || *at_place(parts, eye, ACCURACY) <= sure ||
            *at_place(parts, eye, SHUT_SCORE) >= -sure)
            return 0;
    return 1;
}

void track_begin(const TrackParts *parts, Track *track, const Fit eyes[2]) {
    readout_begin(&track->readout);
    move(parts, track, eyes);
    track->before = track->head_line = track->line;
    track->is_still = 0;
    track->unchanged_s = parts->limits.unchanged_s * track->readout.smoothing;
    track->scored_at = track->head_t = -INFINITY;
}

void track_fitted(TrackParts *parts, Track *track, Frame frame, const Fit eyes[2], double t) {
    move(parts, track, eyes);
    if (!parts->follower.cascade) return;
    Sampler *samplers = samplers_on(parts, frame);
    take_look(&parts->follower, samplers, eyes, track->line, track->look);
    memcpy(track->scored, track->look, (size_t)parts->follower.look_size);
    track->has_look = 1;
    track->scored_at = t;
    track->scorings = 0;
    if ((track->has_anchor = are_sure(parts, eyes))) {
        Fit stepped[2];
        copy_eyes(parts, eyes, stepped);
        track->anchor = find_anchor(&parts->follower, samplers, stepped, track->line);
    }
}

int track_follow(TrackParts *parts, Track *track, Frame frame, double t) {
    if (!track->has_anchor) return 0;
    track->has_anchor = 0;
    const size_t look_size = (size_t)parts->follower.look_size;
    const int keeps_scores = t - track->scored_at >= 0 && t - track->scored_at < track->unchanged_s;
    Fit eyes[2];
    uint8_t look[MAX_LOOK];
    copy_eyes(parts, track->eyes, eyes);
    const int outcome = follow(&parts->follower, samplers_on(parts, frame), eyes, track->line,
                               track->is_still ? track->line : track->before, &track->anchor,
                               keeps_scores ? track->scored : NULL, look);
    if (outcome == GIVEN_UP || (outcome == SCORED && !are_sure(parts, eyes))) return 0;
    if (outcome == SCORED) {
        memcpy(track->scored, look, look_size);
        track->scored_at = t;
        track->scorings++;
    }
    move(parts, track, eyes);
    memcpy(track->look, look, look_size);
    track->has_anchor = track->scorings < parts->limits.scorings;
    return 1;
}

int track_rests(TrackParts *parts, const Track *track, Frame frame, double t) {
    if (!(t < track->rests_until)) return 0;
    uint8_t look[MAX_LOOK];
    take_look(&parts->follower, samplers_on(parts, frame), track->eyes, track->line, look);
    return looks_alike(&parts->follower, look, track->look);
}

static int is_head_due(const Limits *limits, const Track *track, double t) {
    const double age = t - track->head_t;
    const double longest = age > limits->usual_head_s ? limits->usual_head_shift : limits->quick_head_shift;
    return !(age > 0 && age < limits->still_head_s) || shift_between(track->head_line, track->line) > longest;
}

/* The twin of head_direction in directions.py. */
static Vector head_direction(TrackParts *parts, Frame frame, EyeLine line) {
    Sampler *sampler = samplers_on(parts, frame);
    Fit seen, mirrored;
    fit_cascade(parts->head, sampler, (Start){line.x, line.y, {line.dx, line.dy, 1}}, &seen);
    fit_cascade(parts->head, sampler, (Start){line.x, line.y, {line.dx, line.dy, -1}}, &mirrored);
    const int x = parts->head_x, y = parts->head_y;
    return tilted((Vector){(seen.scores[x] - mirrored.scores[x]) / 2.0, (seen.scores[y] + mirrored.scores[y]) / 2.0}, line);
}

int track_read(TrackParts *parts, Track *track, Frame frame, const Fit eyes[2], double t, double focal_share, Reading *reading) {
    if (parts->head && is_head_due(&parts->limits, track, t)) {
        track->turn = head_direction(parts, frame, track->line);
        track->head_line = track->line;
        track->head_t = t;
    }
    const EyeFit fits[2] = {what_is_read(parts, eyes), what_is_read(parts, eyes + 1)};
    read_out(&track->readout, fits, track->line, parts->head ? &track->turn : NULL, frame.width, frame.height,
             greater(frame.width, frame.height) * focal_share, t, reading);
    track->rests_until = -INFINITY;
    if (!(parts->follower.cascade && reading->gaze_is_valid && reading->eyes[0].valid && reading->eyes[1].valid)) return 0;
    if (!track->has_look) take_look(&parts->follower, samplers_on(parts, frame), track->eyes, track->line, track->look);
    track->has_look = 1;
    if (reading->remembered && track->is_still) track->rests_until = t + track->unchanged_s;
    return 1;
}
