/* pupiledge._native.Readout */
#include "binding.h"
#include "readout.h"

/* Where in a fit each value is. A score at 0 is one that the model lacks, and a point's y follows its x. */
enum { PRESENCE, GAP, ACCURACY, SHUT_SCORE, GAZE_X, GAZE_Y, OUTER, INNER, PUPIL, PLACE_COUNT };

typedef struct {
    Holder holder;
    int32_t places[PLACE_COUNT];
    PyTypeObject *eye_type, *gaze_type, *head_type;
    PyObject *states[3];
    Readout readout;
} ReadoutObject;

static int read_readout(Holder *holder) {
    ReadoutObject *self = (ReadoutObject *)holder;
    Readout *readout = &self->readout;
    GazeMix *mix = &readout->mix;
    PyObject *places, *parts, *states;
    if (!PyArg_ParseTuple(holder->arguments, "O(dddd)(dddddddd)ppO!O!", &places, &readout->shut_gap, &readout->open_gap,
                          &readout->valid_confidence, &readout->shut_q12, &mix->learnt, &mix->u, &mix->head_x, &mix->inward,
                          &mix->v, &mix->head_y, &mix->gap, &mix->down, &readout->tells_gaze, &readout->smoothing,
                          &PyTuple_Type, &parts, &PyTuple_Type, &states) ||
        !PyArg_ParseTuple(parts, "O!O!O!", &PyType_Type, &self->eye_type, &PyType_Type, &self->gaze_type, &PyType_Type,
                          &self->head_type) ||
        !PyArg_ParseTuple(states, "OOO", self->states + OPEN, self->states + SHUT, self->states + HIDDEN) ||
        !read_integers(places, PLACE_COUNT, self->places))
        return 0;
    readout->tells_shut = self->places[SHUT_SCORE] != 0;
    readout_begin(readout);
    return is_tuple_type(self->eye_type) && is_tuple_type(self->gaze_type) && is_tuple_type(self->head_type);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    return create_holder(type, arguments, read_readout);
}

static int read_eye_fit(const int32_t *places, PyObject *fit, EyeFit *eye) {
    int32_t *const values[PLACE_COUNT] = {&eye->presence, &eye->gap,  &eye->accuracy, &eye->shut, eye->gaze,
                                          eye->gaze + 1,  eye->outer, eye->inner,     eye->pupil};
    if (!fit || !read_integer(fit, 0, &eye->passed)) return 0;
    for (int i = 0; i < PLACE_COUNT; i++)
        if (!read_integer(fit, places[i], values[i]) || (i >= OUTER && !read_integer(fit, places[i] + 1, values[i] + 1)))
            return 0;
    return 1;
}

/* Requires: count <= 8, and room for `more` items after them. */
static PyObject *of_floats(PyTypeObject *type, const double *values, int count, PyObject *const *more, int more_count) {
    PyObject *items[12];
    for (int i = 0; i < count + more_count; i++) items[i] = i < count ? PyFloat_FromDouble(values[i]) : more[i - count];
    return tuple_of(type, items, count + more_count);
}

static PyObject *eye_tuple(const ReadoutObject *self, const Eye *eye) {
    const double values[] = {eye->at.x, eye->at.y, eye->offset.x, eye->offset.y, eye->openness, eye->confidence};
    PyObject *const more[] = {PyBool_FromLong(eye->valid), Py_NewRef(self->states[eye->state]), PyFloat_FromDouble(eye->gap)};
    return of_floats(self->eye_type, values, 6, more, 3);
}

static PyObject *point_tuple(const int32_t point_q8[2]) {
    return of_floats(NULL, (const double[]){point_q8[0] / 256.0, point_q8[1] / 256.0}, 2, NULL, 0);
}

static PyObject *read_frame(ReadoutObject *self, PyObject *const *arguments, Py_ssize_t count) {
    if (count != 6) return PyErr_Format(PyExc_TypeError, "read takes fits, line, turn, frame_shape, focal and t");
    EyeFit fits[2];
    int32_t line[4], height, width;
    for (int side = 0; side < 2; side++)
        if (!read_eye_fit(self->places, PyTuple_GetItem(arguments[0], side), fits + side)) return NULL;
    if (!read_integers(arguments[1], 4, line) || !read_integer(arguments[3], 0, &height) ||
        !read_integer(arguments[3], 1, &width))
        return NULL;
    const int has_head = arguments[2] != Py_None;
    if (has_head && !PyComplex_Check(arguments[2])) return PyErr_Format(PyExc_TypeError, "turn must be complex or None");
    const Vector turn = has_head ? (Vector){PyComplex_RealAsDouble(arguments[2]), PyComplex_ImagAsDouble(arguments[2])}
                                 : (Vector){0, 0};
    const double focal = PyFloat_AsDouble(arguments[4]), t = PyErr_Occurred() ? 0 : PyFloat_AsDouble(arguments[5]);
    if (PyErr_Occurred()) return NULL;

    Reading reading;
    read_out(&self->readout, fits, (EyeLine){line[0], line[1], line[2], line[3]}, has_head ? &turn : NULL, width, height,
             focal, t, &reading);
    PyObject *const corners[] = {point_tuple(fits[0].outer), point_tuple(fits[0].inner), point_tuple(fits[1].inner),
                                 point_tuple(fits[1].outer)};
    PyObject *const parts[] = {
        eye_tuple(self, reading.eyes + 1),
        eye_tuple(self, reading.eyes),
        tuple_of(NULL, corners, 4),
        self->readout.tells_gaze
            ? of_floats(self->gaze_type, reading.gaze, 2, (PyObject *const[]){PyBool_FromLong(reading.gaze_is_valid)}, 1)
            : Py_NewRef(Py_None),
        has_head ? of_floats(self->head_type, reading.head, 8, NULL, 0) : Py_NewRef(Py_None),
        PyFloat_FromDouble(self->readout.kept),
    };
    return tuple_of(NULL, parts, 6);
}

static PyMethodDef methods[] = {{"read", FASTCALL(read_frame), "read(fits, line, turn, frame_shape, focal, t)"}, {0}};

static PyType_Slot slots[] = {{Py_tp_new, create}, {Py_tp_dealloc, destroy_holder}, {Py_tp_methods, methods}, {0}};

PyType_Spec readout_spec = {"pupiledge._native.Readout", sizeof(ReadoutObject), 0, Py_TPFLAGS_IMMUTABLETYPE, slots};
