#include "following.h"

#include <math.h>
#include <stdlib.h>

static Axis axis_of(EyeLine line, int side) { return (Axis){bounded(line.dx), bounded(line.dy), side ? -1 : 1}; }

EyeLine eye_line(const int32_t right_outer[2], const int32_t right_inner[2], const int32_t left_inner[2],
                 const int32_t left_outer[2]) {
    const int64_t right_x = (int64_t)right_outer[0] + right_inner[0], right_y = (int64_t)right_outer[1] + right_inner[1];
    const int64_t left_x = (int64_t)left_inner[0] + left_outer[0], left_y = (int64_t)left_inner[1] + left_outer[1];
    return (EyeLine){(int32_t)((right_x + left_x) >> 2), (int32_t)((right_y + left_y) >> 2), (int32_t)((left_x - right_x) >> 1),
                     (int32_t)((left_y - right_y) >> 1)};
}

double shift_between(EyeLine from, EyeLine to) {
    const double x = (double)to.x - from.x, y = (double)to.y - from.y, dx = (double)to.dx - from.dx, dy = (double)to.dy - from.dy;
    const double length = sqrt((double)from.dx * from.dx + (double)from.dy * from.dy);
    return (sqrt(x * x + y * y) + sqrt(dx * dx + dy * dy) / 2) / (length ? length : 1);
}

void take_look(const Follower *follower, Sampler samplers[2], const Fit eyes[2], EyeLine line, uint8_t *look) {
    for (int side = 0; side < 2; side++) {
        int32_t points[2 * EYE_POINTS];
        for (int i = 0; i < 2 * EYE_POINTS; i++) points[i] = bounded(eyes[side].points[i]);
        describe(samplers + side, follower->patches, follower->patch_count, points, axis_of(line, side),
                 look + side * follower->look_size / 2);
    }
}

int looks_alike(const Follower *follower, const uint8_t *first, const uint8_t *second) {
    int sum = 0;
    for (int i = 0; i < follower->look_size; i++) sum += abs(first[i] - second[i]);
    return sum < follower->least_change;
}

Anchor find_anchor(const Follower *follower, Sampler samplers[2], Fit eyes[2], EyeLine line) {
    const int32_t middle[2] = {bounded(line.x), bounded(line.y)};
    Anchor anchor;
    for (int side = 0; side < 2; side++) {
        int32_t *places = anchor.places[side], *points = eyes[side].points;
        for (int i = 0; i < 2 * EYE_POINTS; i++) places[i] = (points[i] = bounded(points[i])) - middle[i % 2];
        run_stages(follower->cascade, follower->moving - 1, follower->moving, samplers + side, axis_of(line, side), eyes + side);
        for (int i = 0; i < 2 * EYE_POINTS; i++) anchor.pull[side][i] = (points[i] - middle[i % 2] - places[i]) >> 1;
    }
    return anchor;
}

int follow(const Follower *follower, Sampler samplers[2], Fit eyes[2], EyeLine last, EyeLine before, const Anchor *anchor,
           const uint8_t *scored, uint8_t *look) {
    const Cascade *cascade = follower->cascade;
    const int32_t middle[2] = {bounded(last.x), bounded(last.y)};
    const int32_t shift[2] = {middle[0] - bounded(before.x), middle[1] - bounded(before.y)};
    for (int side = 0; side < 2; side++) {
        const Axis axis = axis_of(last, side);
        const int64_t squared_axis = (int64_t)axis.x * axis.x + (int64_t)axis.y * axis.y;
        const int64_t longest_squared = follower->longest_step_q8 * follower->longest_step_q8 * squared_axis >> 16;
        int32_t expected[2 * EYE_POINTS], *points = eyes[side].points;
        for (int i = 0; i < 2 * EYE_POINTS; i++) {
            const int64_t was = i < 4 ? (int64_t)middle[i % 2] + anchor->places[side][i] : points[i];
            expected[i] = points[i] = bounded(was + shift[i % 2]);
        }
        run_stages(cascade, follower->moving - 1, follower->moving, samplers + side, axis, eyes + side);
        if (!eyes[side].passed) return GIVEN_UP;
        for (int i = 0; i < 2 * EYE_POINTS; i++) points[i] = bounded((int64_t)points[i] - anchor->pull[side][i]);
        for (int i = 0; i < 2 * EYE_POINTS; i += 2) {
            const int64_t x = points[i] - expected[i], y = points[i + 1] - expected[i + 1];
            if (x * x + y * y > longest_squared) return GIVEN_UP;
        }
    }
    const int32_t *right = eyes[0].points, *left = eyes[1].points; /* each begins with its outer and inner corner */
    take_look(follower, samplers, eyes, eye_line(right, right + 2, left + 2, left), look);
    if (scored && looks_alike(follower, look, scored)) return KEPT_SCORES;
    for (int side = 0; side < 2; side++)
        run_stages(cascade, follower->moving, cascade->stage_count, samplers + side, axis_of(last, side), eyes + side);
    return eyes[0].passed && eyes[1].passed ? SCORED : GIVEN_UP;
}
