#include "readout.h"

#include <math.h>

typedef struct {
    double rest_rate, trend_rate, drift, jump;
} Response;

static const Response POSITION = {4, 14, 0.003, 0.03}, OFFSET = {4, 14, 0.009, 0.07};
static const Response GAZE = {4, 14, 0.02, 0.14}, HEAD = {4, 14, 0.012, 0.08};
static const double MAX_PAUSE = 0.5, LID_RATE = 12, LID_CHANGE = 0.25, HOLD_S = 1, NO_WEIGHT = 1e-6;
static const double USUAL_GAP_RATE = 2, BLINKING_SHARE = 0.55, BLINKING_S = 0.1, AS_WIDE = 0.5;
static const double EYE_DISTANCE_M = 0.063, LONGEST_DIRECTION = 0.99, ONE_Q12 = 4096, DEGREES = 57.29577951308232;

static inline Vector plus(Vector a, Vector b) { return (Vector){a.x + b.x, a.y + b.y}; }
static inline Vector minus(Vector a, Vector b) { return (Vector){a.x - b.x, a.y - b.y}; }
static inline Vector times(Vector a, double factor) { return (Vector){a.x * factor, a.y * factor}; }
static inline Vector product(Vector a, Vector b) { return (Vector){a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
static inline Vector conjugate(Vector a) { return (Vector){a.x, -a.y}; }
static inline double squared(Vector a) { return a.x * a.x + a.y * a.y; }
static inline double length(Vector a) { return sqrt(squared(a)); }
static inline double or_one(double value) { return value ? value : 1; }
static inline double larger(double a, double b) { return a > b ? a : b; }
static inline double smaller(double a, double b) { return a < b ? a : b; }
static inline Vector vector(const int32_t xy[2]) { return (Vector){xy[0], xy[1]}; }

static PairFilter new_filter(Vector right, Vector left) { return (PairFilter){{right, left}, {{0, 0}, {0, 0}}}; }

/* (movement / (2 * unit))^4 */
static double weight(const Vector pair[2], double unit) {
    const double share = larger(squared(plus(pair[0], pair[1])), larger(squared(pair[0]), squared(pair[1]))) / (4 * unit * unit);
    return share * share;
}

static double step(PairFilter *filter, const Response *response, Vector right, Vector left, double unit, double dt) {
    const Vector seen[2] = {right, left};
    const double share = 1 - exp(-response->trend_rate * dt);
    Vector lags[2];
    for (int i = 0; i < 2; i++) {
        lags[i] = times(minus(seen[i], filter->points[i]), 1 / unit);
        filter->trends[i] = plus(filter->trends[i], times(minus(lags[i], filter->trends[i]), share));
    }
    const double kept = exp(-response->rest_rate * dt * (1 + weight(filter->trends, response->drift)) -
                            3 * weight(lags, response->jump));
    for (int i = 0; i < 2; i++) filter->points[i] = minus(seen[i], times(lags[i], kept * unit));
    return kept;
}

static Eye read_eye(const Readout *rules, const EyeFit *fit, int hand, int width, int height) {
    const Vector outer = vector(fit->outer), inner = vector(fit->inner), pupil = vector(fit->pupil);
    const Vector across = times(minus(inner, outer), hand), away = minus(pupil, times(plus(outer, inner), 0.5));
    Eye eye = {.at = times(pupil, 1 / 256.0), .gap = greater(fit->gap, 0) / ONE_Q12};
    eye.offset = squared(across) ? times(product(away, conjugate(across)), 1 / squared(across)) : away;
    eye.openness = smaller(eye.gap / rules->open_gap, 1);
    eye.confidence = 1 / (1 + exp(-(double)lesser(fit->presence, fit->accuracy) / ONE_Q12));
    const int is_inside = eye.at.x >= -0.5 && eye.at.x < width - 0.5 && eye.at.y >= -0.5 && eye.at.y < height - 0.5;
    const int is_shut = eye.gap < rules->shut_gap || (rules->tells_shut && fit->shut > rules->shut_q12);
    eye.state = !(fit->passed && fit->presence > 0 && is_inside) ? HIDDEN : is_shut ? SHUT : OPEN;
    eye.valid = eye.state == OPEN && eye.confidence >= rules->valid_confidence;
    return eye;
}

static void smooth_lids(Readout *readout, Eye eyes[2], int goes_on, double dt) {
    if (!goes_on) {
        readout->usual_gaps[0] = readout->usual_gaps[1] = readout->last_gaps[0] = readout->last_gaps[1] = 0;
        readout->since_shut = INFINITY;
    }
    readout->since_shut = eyes[0].state == SHUT || eyes[1].state == SHUT ? 0 : readout->since_shut + fabs(dt);
    for (int i = 0; i < 2; i++) {
        double usual = readout->usual_gaps[i];
        const double last = readout->last_gaps[i];
        if (last) usual = usual ? usual + (last - usual) * (USUAL_GAP_RATE * dt) : last;
        readout->usual_gaps[i] = usual;
        readout->last_gaps[i] = 0;
        if (eyes[i].state != OPEN) continue;
        if (readout->since_shut < BLINKING_S && eyes[i].gap < BLINKING_SHARE * usual) {
            eyes[i].state = SHUT;
            eyes[i].valid = 0;
        } else {
            readout->last_gaps[i] = eyes[i].gap;
        }
    }
}

static void smooth_eyes(Readout *readout, Eye eyes[2], double eye_distance, int goes_on, double dt) {
    if (goes_on) {
        for (int i = 0; i < 2; i++) {
            if (eyes[i].valid && readout->was_valid[i]) continue;
            readout->position.points[i] = eyes[i].at;
            readout->offset.points[i] = eyes[i].offset;
        }
        step(&readout->position, &POSITION, eyes[0].at, eyes[1].at, eye_distance, dt);
        step(&readout->offset, &OFFSET, eyes[0].offset, eyes[1].offset, 1, dt);
    } else {
        readout->position = new_filter(eyes[0].at, eyes[1].at);
        readout->offset = new_filter(eyes[0].offset, eyes[1].offset);
    }
    for (int i = 0; i < 2; i++) {
        eyes[i].at = readout->position.points[i];
        eyes[i].offset = readout->offset.points[i];
        readout->was_valid[i] = eyes[i].valid;
    }
}

static Vector read_gaze(const GazeMix *mix, const EyeFit fits[2], const Eye eyes[2], Vector turn, Vector axis) {
    axis = times(axis, 1 / or_one(length(axis)));
    const Vector head = product(turn, conjugate(axis));
    Vector both = {0, 0};
    double total = 0;
    for (int i = 0; i < 2; i++) {
        const int is_as_wide = eyes[i].state == SHUT && eyes[i].gap > AS_WIDE * eyes[1 - i].gap;
        const double hand = i ? -1 : 1, share = NO_WEIGHT + eyes[i].confidence * (eyes[i].valid || is_as_wide);
        const Vector learnt = times((Vector){hand * fits[i].gaze[0], fits[i].gaze[1]}, mix->learnt / ONE_Q12);
        const double across = mix->u * eyes[i].offset.x + mix->head_x * head.x + hand * mix->inward;
        const double down = mix->v * eyes[i].offset.y + mix->head_y * head.y + mix->gap * eyes[i].gap + mix->down;
        both = plus(both, times(plus(learnt, (Vector){across, down}), share));
        total += share;
    }
    return product(times(both, 1 / total), axis);
}

static int smooth_gaze(Readout *readout, Vector *gaze, const Eye eyes[2], int goes_on, double dt) {
    const double gap = larger(eyes[0].valid * eyes[0].gap, eyes[1].valid * eyes[1].gap);
    if (goes_on && readout->held_for + dt < HOLD_S) {
        readout->held_for += dt;
    } else {
        readout->gaze = new_filter(*gaze, *gaze);
        readout->lid_gap = gap;
        readout->held_for = INFINITY;
        dt = 0;
    }
    if (readout->last_gap) readout->lid_gap += (readout->last_gap - readout->lid_gap) * (1 - exp(-LID_RATE * dt));
    const int told = gap > (1 - LID_CHANGE) * readout->lid_gap;
    readout->last_gap = gap;
    if (told) {
        readout->kept = step(&readout->gaze, &GAZE, *gaze, *gaze, 1, dt);
        readout->held_for = 0;
    }
    *gaze = readout->gaze.points[0];
    return told;
}

Vector tilted(Vector direction_q12, EyeLine line) {
    const Vector axis = {line.dx, line.dy};
    return product(direction_q12, times(axis, 1 / or_one(ONE_Q12 * length(axis))));
}

static void yaw_and_pitch(Vector direction, double *angles) {
    if (length(direction) > LONGEST_DIRECTION) direction = times(direction, LONGEST_DIRECTION / length(direction));
    angles[0] = DEGREES * asin(direction.x / sqrt(1 - direction.y * direction.y));
    angles[1] = DEGREES * asin(direction.y);
}

static void read_head(Vector direction, Vector right, Vector left, int width, int height, double focal, double *head) {
    const Vector middle = times(plus(right, left), 0.5), axis = minus(left, right);
    const double across = (middle.x - (width - 1) / 2.0) / focal, up = ((height - 1) / 2.0 - middle.y) / focal;
    const double between = or_one(length(axis));
    const Vector turn = times(product(direction, conjugate(axis)), 1 / between);
    const double squared_sine = smaller(turn.x * turn.x / larger(1 - turn.y * turn.y, 0.1), 0.75);
    const double depth = focal * EYE_DISTANCE_M * sqrt((1 - squared_sine) * (1 + across * across)) / between;
    yaw_and_pitch(direction, head);
    head[2] = DEGREES * atan2(axis.y, axis.x);
    head[3] = middle.x;
    head[4] = middle.y;
    head[5] = DEGREES * atan2(across, 1);
    head[6] = DEGREES * atan2(up, sqrt(1 + across * across));
    head[7] = depth * sqrt(1 + across * across + up * up);
}

void readout_begin(Readout *readout) {
    readout->t = -INFINITY;
    readout->held_for = INFINITY;
}

void read_out(Readout *readout, const EyeFit fits[2], EyeLine line, const Vector *turn, int width, int height,
              double focal, double t, Reading *reading) {
    const double dt = t - readout->t;
    const int goes_on = dt > 0 && dt < MAX_PAUSE;
    const Vector axis = {line.dx, line.dy};
    Eye *eyes = reading->eyes;
    Vector middles[2];
    readout->t = t;
    for (int i = 0; i < 2; i++) {
        eyes[i] = read_eye(readout, fits + i, i ? -1 : 1, width, height);
        middles[i] = times(plus(vector(fits[i].outer), vector(fits[i].inner)), 1 / 512.0);
        reading->corners[3 * i] = times(vector(fits[i].outer), 1 / 256.0);
        reading->corners[1 + i] = times(vector(fits[i].inner), 1 / 256.0);
    }
    if (readout->tells_gaze) {
        if (readout->smoothing) smooth_lids(readout, eyes, goes_on, dt);
        Vector gaze = read_gaze(&readout->mix, fits, eyes, turn ? *turn : (Vector){0, 0}, axis);
        reading->gaze_is_valid =
            readout->smoothing ? smooth_gaze(readout, &gaze, eyes, goes_on, dt) : eyes[0].valid || eyes[1].valid;
        yaw_and_pitch(gaze, reading->gaze);
    }
    if (readout->smoothing) smooth_eyes(readout, eyes, or_one(length(minus(middles[1], middles[0]))), goes_on, dt);
    reading->remembered = (int)(readout->kept / (1 - readout->kept + 1.0 / MOST_REMEMBERED) + 0.5);
    if (!turn) return;
    const Vector middle = {line.x / 256.0, line.y / 256.0}, half = times(axis, 1 / 512.0);
    const Vector right = minus(middle, half), left = plus(middle, half);
    if (readout->smoothing && readout->has_head && goes_on) {
        step(&readout->turn, &HEAD, *turn, *turn, 1, dt);
        step(&readout->middles, &POSITION, right, left, or_one(length(minus(left, right))), dt);
    } else {
        readout->turn = new_filter(*turn, *turn);
        readout->middles = new_filter(right, left);
        readout->has_head = 1;
    }
    read_head(readout->turn.points[0], readout->middles.points[0], readout->middles.points[1], width, height, focal,
              reading->head);
}
