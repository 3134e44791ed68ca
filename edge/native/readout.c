#include "readout.h"

#include <math.h>

static const double DEGREES = 57.29577951308232; /* in a radian */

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
static inline Vector of_q8(Vector a) { return times(a, 1.0 / (1 << 8)); }
static inline double of_q12(double value) { return value / (1 << 12); }

static double weight(const Vector pair[2], double unit) {
    const double share = larger(squared(plus(pair[0], pair[1])), larger(squared(pair[0]), squared(pair[1]))) / (4 * unit * unit);
    return share * share;
}

static double step(PairFilter *filter, const Response *response, Vector right, Vector left, double unit, double dt) {
    if (!dt) {
        *filter = (PairFilter){{right, left}, {{0, 0}, {0, 0}}};
        return 0;
    }
    const Vector seen[2] = {right, left};
    const double share = 1 - exp(-response->trend_rate * dt);
    Vector lags[2];
    for (int i = 0; i < 2; i++) {
        lags[i] = times(minus(seen[i], filter->points[i]), 1 / unit);
        filter->trends[i] = plus(filter->trends[i], times(minus(lags[i], filter->trends[i]), share));
    }
    const double kept = exp(-response->rest_rate * dt * (1 + weight(filter->trends, response->drift)) -
                            response->jump_gain * weight(lags, response->jump));
    for (int i = 0; i < 2; i++) filter->points[i] = minus(seen[i], times(lags[i], kept * unit));
    return kept;
}

static Vector shortened(Vector direction, double longest) {
    return length(direction) > longest ? times(direction, longest / length(direction)) : direction;
}

static Vector yaw_and_pitch(Vector direction, const Anatomy *anatomy) {
    const Vector seen = shortened(direction, anatomy->longest_direction);
    return (Vector){DEGREES * asin(seen.x / sqrt(1 - seen.y * seen.y)), DEGREES * asin(seen.y)};
}

static void read_head(Vector direction, const Vector eyes[2], Lens lens, const Anatomy *anatomy, double *head) {
    const Vector middle = times(plus(eyes[0], eyes[1]), 0.5), axis = minus(eyes[1], eyes[0]), angles = yaw_and_pitch(direction, anatomy);
    const double across = (middle.x - lens.middle_x) / lens.focal, up = (lens.middle_y - middle.y) / lens.focal;
    const double between = or_one(length(axis));
    const Vector turn = times(product(shortened(direction, anatomy->longest_direction), conjugate(axis)), 1 / between);
    const double squared_sine = smaller(turn.x * turn.x / (1 - turn.y * turn.y), anatomy->widest_turn);
    const double depth = lens.focal * anatomy->eye_distance_m * sqrt((1 - squared_sine) * (1 + across * across)) / between;
    head[0] = angles.x;
    head[1] = angles.y;
    head[2] = DEGREES * atan2(axis.y, axis.x);
    head[3] = middle.x;
    head[4] = middle.y;
    head[5] = DEGREES * atan2(across, 1);
    head[6] = DEGREES * atan2(up, sqrt(1 + across * across));
    head[7] = depth * sqrt(1 + across * across + up * up);
}

static Vector middle_of(const EyeValues *eye) { return of_q8(times(plus(eye->outer, eye->inner), 0.5)); }

static Vector offset_of(const EyeValues *eye, int hand) {
    const Vector across = times(minus(eye->inner, eye->outer), hand), away = minus(eye->pupil, times(plus(eye->outer, eye->inner), 0.5));
    return times(product(away, conjugate(across)), 1 / or_one(squared(across)));
}

static Vector direction_of(const EyeValues *eye, int hand, Vector offset, Vector head, const GazeMix *mix) {
    const Vector learnt = times((Vector){hand * eye->gaze.x, eye->gaze.y}, of_q12(mix->learnt));
    const double across = mix->u * offset.x + mix->head_x * head.x + hand * mix->inward;
    const double down = mix->v * offset.y + mix->head_y * head.y + mix->gap * of_q12(larger(eye->gap, 0)) + mix->down;
    return plus(learnt, (Vector){across, down});
}

static void smooth_gaze(Readout *readout, const Vector directions[2], Memory memory, double total) {
    const Vector both = times(plus(times(directions[0], memory.weights[0]), times(directions[1], memory.weights[1])), 1 / total);
    readout->kept = step(&readout->gaze, &readout->responses.gaze, both, both, 1, memory.gaze_dt);
    for (int i = 0; i < 2; i++)
        readout->own_gazes[i] = plus(directions[i], times(minus(readout->own_gazes[i], directions[i]), readout->kept * memory.goes_on[i]));
}

void read_out(Readout *readout, const EyeValues eyes[2], Vector turn, Lens lens, Memory memory, Reading *reading) {
    const Responses *responses = &readout->responses;
    const Vector middles[2] = {middle_of(eyes), middle_of(eyes + 1)}, axis = minus(middles[1], middles[0]);
    const double between = or_one(length(axis));
    const Vector along = times(axis, 1 / between), head = product(turn, conjugate(along));
    Vector pupils[2], offsets[2], directions[2];
    for (int i = 0; i < 2; i++) {
        const int hand = i ? -1 : 1;
        pupils[i] = of_q8(eyes[i].pupil);
        offsets[i] = offset_of(eyes + i, hand);
        directions[i] = product(direction_of(eyes + i, hand, offsets[i], head, &readout->mix), along);
        reading->corners[3 * i] = of_q8(eyes[i].outer);
        reading->corners[1 + i] = of_q8(eyes[i].inner);
        if (memory.goes_on[i]) continue;
        readout->position.points[i] = pupils[i];
        readout->offset.points[i] = offsets[i];
    }
    step(&readout->position, &responses->position, pupils[0], pupils[1], between, memory.dt);
    step(&readout->offset, &responses->offset, offsets[0], offsets[1], 1, memory.dt);
    step(&readout->turn, &responses->head, turn, turn, 1, memory.dt);
    step(&readout->middles, &responses->position, middles[0], middles[1], between, memory.dt);
    read_head(readout->turn.points[0], readout->middles.points, lens, &readout->anatomy, reading->head);
    const double total = memory.weights[0] + memory.weights[1];
    if (total) {
        smooth_gaze(readout, directions, memory, total);
        readout->distance = reading->head[7];
    }
    reading->head[7] = readout->distance;
    for (int i = 0; i < 2; i++) {
        reading->eyes[i].at = readout->position.points[i];
        reading->eyes[i].offset = readout->offset.points[i];
        reading->own_gazes[i] = yaw_and_pitch(readout->own_gazes[i], &readout->anatomy);
    }
    reading->gaze = yaw_and_pitch(readout->gaze.points[0], &readout->anatomy);
    reading->kept = readout->kept;
}

Measures measure(EyeScores eye, int tells_shut, double width, double height) {
    const Vector at = plus(of_q8(eye.pupil), (Vector){0.5, 0.5});
    return (Measures){
        eye.passed,
        of_q12(eye.presence),
        tells_shut ? of_q12(eye.shut) : -INFINITY,
        of_q12(larger(eye.gap, 0)),
        1 / (1 + exp(-of_q12(smaller(eye.presence, eye.accuracy)))),
        smaller(smaller(at.x, at.y), smaller(width - at.x, height - at.y)),
    };
}
