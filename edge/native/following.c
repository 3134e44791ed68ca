#include "following.h"

#include <math.h>

static Axis axis_of(EyeLine line, int side) { return (Axis){bounded(line.dx), bounded(line.dy), side ? -1 : 1}; }

/* The twin of eye_line in lines.py. Each eye's points begin with its outer and its inner corner. */
static EyeLine eye_line(const int32_t *right, const int32_t *left) {
    const int32_t right_x = right[0] + right[2], right_y = right[1] + right[3], left_x = left[0] + left[2], left_y = left[1] + left[3];
    return (EyeLine){(right_x + left_x) >> 2, (right_y + left_y) >> 2, (left_x - right_x) >> 1, (left_y - right_y) >> 1};
}

static double length_of(double x, double y) { return sqrt(x * x + y * y); }

double line_length(EyeLine line) { return length_of(line.dx, line.dy); }

double line_shift(EyeLine from, EyeLine to) {
    const double length = line_length(from), turn = length_of((double)to.dx - from.dx, (double)to.dy - from.dy);
    return (length_of((double)to.x - from.x, (double)to.y - from.y) + turn / 2) / (length ? length : 1);
}

static void take_look(Follower *follower, const Fit eyes[2], EyeLine line, uint8_t *look) {
    for (int side = 0; side < 2; side++)
        describe(follower->samplers + side, follower->patches, follower->patch_count, eyes[side].points, axis_of(line, side),
                 look + side * follower->look_size / 2);
}

static void step(Follower *follower, int side, EyeLine line, Fit *eye) {
    run_stages(follower->cascade, follower->moving - 1, follower->moving, follower->samplers + side, axis_of(line, side), eye);
}

Anchor find_anchor(Follower *follower, Fit eyes[2], EyeLine line, uint8_t *look) {
    const int32_t middle[2] = {bounded(line.x), bounded(line.y)};
    Anchor anchor;
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < 2 * EYE_POINTS; i++)
            anchor.places[side][i] = (eyes[side].points[i] = bounded(eyes[side].points[i])) - middle[i % 2];
    take_look(follower, eyes, line, look);
    for (int side = 0; side < 2; side++) {
        step(follower, side, line, eyes + side);
        for (int i = 0; i < 2 * EYE_POINTS; i++)
            anchor.pull[side][i] = eyes[side].points[i] - middle[i % 2] - anchor.places[side][i];
    }
    return anchor;
}

double follow(Follower *follower, Fit eyes[2], EyeLine *line, EyeLine before, const Anchor *anchor, uint8_t *look) {
    const EyeLine last = *line;
    const int32_t middle[2] = {bounded(last.x), bounded(last.y)};
    const int32_t shift[2] = {middle[0] - bounded(before.x), middle[1] - bounded(before.y)};
    int64_t longest = 0;
    for (int side = 0; side < 2; side++) {
        int32_t expected[2 * EYE_POINTS], *points = eyes[side].points;
        for (int i = 0; i < 2 * EYE_POINTS; i++) {
            const int64_t was = i < 4 ? (int64_t)middle[i % 2] + anchor->places[side][i] : points[i];
            expected[i] = points[i] = bounded(was + shift[i % 2]);
        }
        step(follower, side, last, eyes + side);
        for (int i = 0; i < 2 * EYE_POINTS; i++) points[i] = bounded((int64_t)points[i] - anchor->pull[side][i]);
        for (int i = 0; i < 2 * EYE_POINTS; i += 2) {
            const int64_t x = points[i] - expected[i], y = points[i + 1] - expected[i + 1];
            if (x * x + y * y > longest) longest = x * x + y * y;
        }
    }
    *line = eye_line(eyes[0].points, eyes[1].points);
    take_look(follower, eyes, *line, look);
    const Cascade *cascade = follower->cascade;
    for (int side = 0; side < 2; side++)
        if (eyes[side].passed)
            run_stages(cascade, follower->moving, cascade->stage_count, follower->samplers + side, axis_of(last, side), eyes + side);
    const Axis axis = axis_of(last, 0);
    return sqrt((double)longest / (double)(1 + (int64_t)axis.x * axis.x + (int64_t)axis.y * axis.y));
}
