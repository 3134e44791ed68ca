/* pupiledge._native.TrackParts and Track. Their calls are brief, so they keep the interpreter lock. */
#include "binding.h"
#include "track.h"

enum { FIT_TYPE, LINE_TYPE, EYE_TYPE, GAZE_TYPE, HEAD_TYPE, APPEARANCE_TYPE, SAMPLE_TYPE, TYPE_COUNT };

typedef struct {
    Holder holder;
    PyTypeObject *types[TYPE_COUNT];
    PyObject *states[3], *fingerprint;
    Readout readout; /* with the rules, and nothing read yet */
    TrackParts parts;
} PartsObject;

typedef struct {
    Holder holder;
    PartsObject *shared;
    PyObject *sample; /* the last, or NULL */
    int width, height, had_stand_in;
    double focal_share;
    Track track;
} TrackObject;

/* Each named tuple's field that is read back. */
enum { SAMPLE_ID = 4, SAMPLE_APPEARANCE = 8 };

static int is_cascade(PyObject *object) { return PyObject_TypeCheck(object, cascade_type) || refuse("a cascade is missing"); }

static int read_follower(PyObject *arguments, TrackParts *parts) {
    Follower *follower = &parts->follower;
    PyObject *eye, *patches;
    if (arguments == Py_None) return 1;
    if (!PyTuple_Check(arguments)) return refuse("a follower must be a tuple");
    if (!PyArg_ParseTuple(arguments, "OiS(ii)", &eye, &follower->moving, &patches, &follower->longest_step_q8,
                          &follower->least_change) ||
        !is_cascade(eye) ||
        !(follower->look_size = 2 * read_patches(patches, EYE_POINTS, &follower->patches, &follower->patch_count)))
        return 0;
    const Cascade *cascade = follower->cascade = &((CascadeObject *)eye)->cascade;
    return (cascade->point_count == EYE_POINTS && parts->point_count == EYE_POINTS &&
            cascade->score_count == parts->score_count && follower->moving >= 1 && follower->moving <= cascade->stage_count &&
            follower->look_size <= MAX_LOOK && follower->longest_step_q8 >= 0 && follower->longest_step_q8 <= 256) ||
           refuse("this cascade cannot be followed, or not with these patches and gates");
}

static int read_head(PyObject *arguments, TrackParts *parts) {
    PyObject *head;
    if (arguments == Py_None) return 1;
    if (!PyTuple_Check(arguments)) return refuse("a head must be a tuple");
    if (!PyArg_ParseTuple(arguments, "Oii", &head, &parts->head_x, &parts->head_y) || !is_cascade(head)) return 0;
    parts->head = &((CascadeObject *)head)->cascade;
    return (lesser(parts->head_x, parts->head_y) >= 0 && greater(parts->head_x, parts->head_y) < parts->head->score_count) ||
           refuse("the head's scores are out of range");
}

static int read_places(PyObject *places, TrackParts *parts) {
    if (!read_integers(places, PLACE_COUNT, parts->places)) return 0;
    const int scores = parts->score_count, points = parts->point_count;
    int fits = scores >= 0 && scores <= MAX_SCORES && points >= 1 && points <= MAX_POINTS;
    for (int i = 0; fits && i < PLACE_COUNT; i++)
        fits = i < OUTER ? parts->places[i] >= 0 && parts->places[i] <= scores
                         : parts->places[i] > scores && parts->places[i] < scores + 2 * points;
    return fits || refuse("a place in the fit is out of range");
}

static int read_parts(Holder *holder) {
    PartsObject *self = (PartsObject *)holder;
    TrackParts *parts = &self->parts;
    Readout *readout = &self->readout;
    GazeMix *mix = &readout->mix;
    Limits *limits = &parts->limits;
    const char *kernel;
    PyObject *places, *follower, *head, *types, *states;
    if (!PyArg_ParseTuple(holder->arguments, "siiO(dddd)(dddddddd)p(iidddddd)OOO!O!O", &kernel, &parts->score_count,
                          &parts->point_count, &places, &readout->shut_gap, &readout->open_gap, &readout->valid_confidence,
                          &readout->shut_q12, &mix->learnt, &mix->u, &mix->head_x, &mix->inward, &mix->v, &mix->head_y,
                          &mix->gap, &mix->down, &readout->tells_gaze, &limits->sure_q12, &limits->scorings,
                          &limits->still_shift, &limits->unchanged_s, &limits->quick_head_shift, &limits->usual_head_shift,
                          &limits->usual_head_s, &limits->still_head_s, &follower, &head, &PyTuple_Type, &types,
                          &PyTuple_Type, &states, &self->fingerprint) ||
        !(parts->kernels = kernels_named(kernel)) || !read_places(places, parts) || !read_follower(follower, parts) ||
        !read_head(head, parts) ||
        !PyArg_ParseTuple(states, "OOO", self->states + OPEN, self->states + SHUT, self->states + HIDDEN))
        return 0;
    readout->tells_shut = parts->places[SHUT_SCORE] != 0;
    for (int i = 0; i < TYPE_COUNT; i++) {
        PyObject *type = PyTuple_GetItem(types, i);
        if (!type || !(PyType_Check(type) || refuse("a type is missing")) || !is_tuple_type((PyTypeObject *)type)) return 0;
        self->types[i] = (PyTypeObject *)type;
    }
    return 1;
}

static int read_eyes(const TrackParts *parts, PyObject *pair, Fit eyes[2]) {
    if (!PyTuple_Check(pair) || PyTuple_Size(pair) != 2) return refuse("the eyes are missing, or are no pair");
    return read_fit(PyTuple_GetItem(pair, 0), parts->score_count, parts->point_count, eyes) &&
           read_fit(PyTuple_GetItem(pair, 1), parts->score_count, parts->point_count, eyes + 1);
}

static int read_track(Holder *holder) {
    TrackObject *self = (TrackObject *)holder;
    PyObject *pair;
    int smoothing;
    Fit eyes[2];
    if (!PyArg_ParseTuple(holder->arguments, "O!Op", track_parts_type, &self->shared, &pair, &smoothing) ||
        !read_eyes(&self->shared->parts, pair, eyes))
        return 0;
    self->track.readout = self->shared->readout;
    self->track.readout.smoothing = smoothing;
    track_begin(&self->shared->parts, &self->track, eyes);
    return 1;
}

/* Requires: count <= 8, and room for `more` items after them. */
static PyObject *of_floats(PyTypeObject *type, const double *values, int count, PyObject *const *more, int more_count) {
    PyObject *items[12];
    for (int i = 0; i < count + more_count; i++) items[i] = i < count ? PyFloat_FromDouble(values[i]) : more[i - count];
    return tuple_of(type, items, count + more_count);
}

static PyObject *eye_tuple(const PartsObject *shared, const Eye *eye) {
    const double values[] = {eye->at.x, eye->at.y, eye->offset.x, eye->offset.y, eye->openness, eye->confidence};
    PyObject *const more[] = {PyBool_FromLong(eye->valid), Py_NewRef(shared->states[eye->state]), PyFloat_FromDouble(eye->gap)};
    return of_floats(shared->types[EYE_TYPE], values, 6, more, 3);
}

static PyObject *corners_tuple(const Reading *reading) {
    PyObject *corners[4];
    for (int i = 0; i < 4; i++)
        corners[i] = of_floats(NULL, (const double[]){reading->corners[i].x, reading->corners[i].y}, 2, NULL, 0);
    return tuple_of(NULL, corners, 4);
}

static PyObject *appearance_tuple(const TrackObject *self, int remembered) {
    PyObject *looks[1 + MOST_REMEMBERED], *earlier = self->sample ? PyTuple_GetItem(self->sample, SAMPLE_APPEARANCE) : Py_None;
    const int count = earlier == Py_None ? 0 : (int)clamp(remembered, 0, lesser((int)PyTuple_Size(earlier), MOST_REMEMBERED));
    looks[0] = PyBytes_FromStringAndSize((const char *)self->track.look, self->shared->parts.follower.look_size);
    for (int i = 0; i < count; i++) looks[1 + i] = Py_NewRef(PyTuple_GetItem(earlier, i));
    return tuple_of(self->shared->types[APPEARANCE_TYPE], looks, 1 + count);
}

static PyObject *read_sample(TrackObject *self, Frame frame, const Fit eyes[2], double t, PyObject *id) {
    PartsObject *shared = self->shared;
    Reading reading = {0};
    const int has_look = track_read(&shared->parts, &self->track, frame, eyes, t, self->focal_share, &reading);
    PyObject *const fields[] = {
        Py_NewRef(Py_True),
        eye_tuple(shared, reading.eyes + 1),
        eye_tuple(shared, reading.eyes),
        corners_tuple(&reading),
        Py_NewRef(id),
        shared->readout.tells_gaze
            ? of_floats(shared->types[GAZE_TYPE], reading.gaze, 2, (PyObject *const[]){PyBool_FromLong(reading.gaze_is_valid)}, 1)
            : Py_NewRef(Py_None),
        shared->parts.head ? of_floats(shared->types[HEAD_TYPE], reading.head, 8, NULL, 0) : Py_NewRef(Py_None),
        PyTuple_New(0),
        has_look ? appearance_tuple(self, reading.remembered) : Py_NewRef(Py_None),
        Py_NewRef(Py_None),
        PyTuple_New(0),
        Py_NewRef(shared->fingerprint),
    };
    PyObject *sample = tuple_of(shared->types[SAMPLE_TYPE], fields, sizeof fields / sizeof *fields), *last = self->sample;
    self->sample = Py_XNewRef(sample);
    self->width = frame.width;
    self->height = frame.height;
    Py_XDECREF(last);
    return sample;
}

/* Every method begins with a frame and its time. On success the caller releases `view`. */
static int begin(PyObject *const *arguments, int is_complete, Py_buffer *view, Frame *frame, double *t) {
    *t = is_complete ? PyFloat_AsDouble(arguments[1]) : 0;
    if (!is_complete) return refuse("an argument is missing");
    return !(*t == -1 && PyErr_Occurred()) && borrow_frame(arguments[0], view, frame);
}

static PyObject *fitted(TrackObject *self, PyObject *const *arguments, Py_ssize_t count) {
    Py_buffer view;
    Frame frame;
    double t;
    Fit eyes[2];
    if (!begin(arguments, count == 3, &view, &frame, &t)) return NULL;
    const int has_eyes = read_eyes(&self->shared->parts, arguments[2], eyes);
    if (has_eyes) track_fitted(&self->shared->parts, &self->track, frame, eyes, t);
    PyBuffer_Release(&view);
    return has_eyes ? Py_NewRef(Py_None) : NULL;
}

static PyObject *follow_eyes(TrackObject *self, PyObject *const *arguments, Py_ssize_t count) {
    Py_buffer view;
    Frame frame;
    double t;
    if (!begin(arguments, count == 2, &view, &frame, &t)) return NULL;
    const int is_followed = track_follow(&self->shared->parts, &self->track, frame, t);
    PyBuffer_Release(&view);
    return PyBool_FromLong(is_followed);
}

static PyObject *read_frame(TrackObject *self, PyObject *const *arguments, Py_ssize_t count) {
    Py_buffer view;
    Frame frame;
    double t;
    Fit others[2];
    if (!begin(arguments, count == 5, &view, &frame, &t)) return NULL;
    const int has_others = self->had_stand_in = arguments[4] != Py_None;
    self->focal_share = PyFloat_AsDouble(arguments[3]);
    PyObject *sample = NULL;
    if (!PyErr_Occurred() && (!has_others || read_eyes(&self->shared->parts, arguments[4], others)))
        sample = read_sample(self, frame, has_others ? others : self->track.eyes, t, arguments[2]);
    PyBuffer_Release(&view);
    return sample;
}

static PyObject *carry(TrackObject *self, PyObject *const *arguments, Py_ssize_t count) {
    Py_buffer view;
    Frame frame;
    double t;
    if (!begin(arguments, count == 2, &view, &frame, &t)) { /* the caller checks the frame, and says what is wrong */
        PyErr_Clear();
        Py_RETURN_NONE;
    }
    TrackParts *parts = &self->shared->parts;
    const int is_as_before = self->sample && frame.width == self->width && frame.height == self->height;
    PyObject *sample;
    if (is_as_before && track_rests(parts, &self->track, frame, t))
        sample = Py_NewRef(self->sample);
    else if (is_as_before && !self->had_stand_in && track_follow(parts, &self->track, frame, t))
        sample = read_sample(self, frame, self->track.eyes, t, PyTuple_GetItem(self->sample, SAMPLE_ID));
    else
        sample = Py_NewRef(Py_None);
    PyBuffer_Release(&view);
    return sample;
}

static PyObject *get_eyes(TrackObject *self, void *Py_UNUSED(closure)) {
    const TrackParts *parts = &self->shared->parts;
    PyObject *eyes[2];
    for (int side = 0; side < 2; side++)
        eyes[side] = fit_tuple(self->shared->types[FIT_TYPE], parts->score_count, parts->point_count, self->track.eyes + side);
    return tuple_of(NULL, eyes, 2);
}

static PyObject *get_line(TrackObject *self, void *Py_UNUSED(closure)) {
    const EyeLine line = self->track.line;
    return named_integers(self->shared->types[LINE_TYPE], (const int32_t[]){line.x, line.y, line.dx, line.dy}, 4);
}

static PyObject *create_parts(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    return create_holder(type, arguments, read_parts);
}

static PyObject *create_track(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    return create_holder(type, arguments, read_track);
}

static void destroy_track(TrackObject *self) {
    Py_XDECREF(self->sample);
    destroy_holder(&self->holder);
}

static PyMethodDef methods[] = {
    {"fitted", FASTCALL(fitted), "fitted(frame, t, eyes)"},
    {"follow", FASTCALL(follow_eyes), "follow(frame, t)"},
    {"read", FASTCALL(read_frame), "read(frame, t, id, focal_share, eyes)"},
    {"carry", FASTCALL(carry), "carry(frame, t)"},
    {0},
};
static PyGetSetDef getters[] = {{.name = "eyes", .get = (getter)get_eyes}, {.name = "line", .get = (getter)get_line}, {0}};

static PyType_Slot parts_slots[] = {{Py_tp_new, create_parts}, {Py_tp_dealloc, destroy_holder}, {0}};
static PyType_Slot track_slots[] = {
    {Py_tp_new, create_track}, {Py_tp_dealloc, destroy_track}, {Py_tp_methods, methods}, {Py_tp_getset, getters}, {0}};

PyType_Spec track_parts_spec = {"pupiledge._native.TrackParts", sizeof(PartsObject), 0, Py_TPFLAGS_IMMUTABLETYPE, parts_slots};
PyType_Spec track_spec = {"pupiledge._native.Track", sizeof(TrackObject), 0, Py_TPFLAGS_IMMUTABLETYPE, track_slots};
