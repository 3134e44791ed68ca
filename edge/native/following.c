#include "following.h"

#include <math.h>
#include <string.h>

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

void take_look(Follower *follower, const Fit eyes[2], EyeLine line, uint8_t *look) {
    for (int side = 0; side < 2; side++)
        describe(&follower->sampler, follower->patches, follower->patch_count, eyes[side].points, axis_of(line, side),
                 look + side * follower->look_size / 2);
}

static int32_t middle_of(EyeLine line, int coordinate) { return bounded(coordinate % 2 ? line.y : line.x); }

static void expect(Follower *follower, int first, const Fit eyes[2]) {
    expect_stages(follower->cascade, first, &follower->sampler, eyes, 2);
    for (int side = 0; side < 2; side++) sampler_expect(&follower->sampler, follower->patches, follower->patch_count, eyes[side].points, eyes[side].axis);
}

/* One step from the eyes' points, and then their line and their look. */
static void step(Follower *follower, EyeLine last, Followed *followed) {
    run_stages(follower->cascade, follower->moving - 1, follower->cascade->stage_count, &follower->sampler, followed->eyes, 2);
    const EyeLine line = followed->course.line = eye_line(followed->eyes[0].points, followed->eyes[1].points);
    for (int i = 0; i < 2; i++) followed->course.speed[i] = middle_of(line, i) - middle_of(last, i);
    take_look(follower, followed->eyes, line, followed->look);
}

void fit_whole(Follower *follower, EyeLine start, EyeLine last, Followed *followed) {
    Course *course = &followed->course;
    Fit *eyes = followed->eyes;
    for (int side = 0; side < 2; side++) {
        const int64_t way = side ? 1 : -1;
        const Start own = {bounded(start.x + way * (start.dx >> 1)), bounded(start.y + way * (start.dy >> 1)), axis_of(start, side)};
        lay_mean_shape(follower->cascade, own, eyes + side);
    }
    expect(follower, 0, eyes);
    run_stages(follower->cascade, 0, follower->moving - 1, &follower->sampler, eyes, 2);
    for (int side = 0; side < 2; side++) memcpy(course->backs[side], eyes[side].points, sizeof course->backs[side]);
    step(follower, last, followed);
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < 2 * EYE_POINTS; i++) {
            course->places[side][i] = eyes[side].points[i] - middle_of(course->line, i);
            course->backs[side][i] -= eyes[side].points[i];
            course->leads[side][i] = 0;
        }
    followed->longest_step = 0;
}

void follow(Follower *follower, int goes_on, Followed *followed) {
    Course *course = &followed->course;
    const EyeLine last = course->line;
    Fit *eyes = followed->eyes;
    int32_t expected[2][2 * EYE_POINTS];
    for (int side = 0; side < 2; side++) {
        begin_fit(follower->cascade, axis_of(last, side), eyes + side);
        for (int i = 0; i < 2 * EYE_POINTS; i++) {
            expected[side][i] = bounded((int64_t)middle_of(last, i) + course->places[side][i] + (goes_on ? course->speed[i % 2] : 0));
            eyes[side].points[i] = bounded((int64_t)expected[side][i] + course->backs[side][i] + course->leads[side][i]);
        }
    }
    expect(follower, follower->moving - 1, eyes);
    step(follower, last, followed);
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < 2 * EYE_POINTS; i++) {
            const int64_t strayed = (int64_t)eyes[side].points[i] - middle_of(course->line, i) - course->places[side][i];
            course->leads[side][i] = bounded(strayed * follower->lead_q8 >> 8);
        }
    int64_t longest = 0;
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < 2 * EYE_POINTS; i += 2) {
            const int64_t x = eyes[side].points[i] - expected[side][i], y = eyes[side].points[i + 1] - expected[side][i + 1];
            if (x * x + y * y > longest) longest = x * x + y * y;
        }
    const Axis axis = eyes[0].axis;
    followed->longest_step = sqrt((double)longest / (double)(1 + (int64_t)axis.x * axis.x + (int64_t)axis.y * axis.y));
}
