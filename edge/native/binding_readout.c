/* pupiledge._native.Readout. It gives plain tuples, so it knows nothing of a sample's fields. */
#include "binding.h"

#include <string.h>

#define DOUBLES_IN(value) ((int)(sizeof(value) / sizeof(double)))

enum { READ_COUNT = DOUBLES_IN(EyeValues), MOST_DOUBLES = DOUBLES_IN(Responses) };

typedef struct {
    Holder holder;
    int32_t places[READ_COUNT]; /* of each of an eye's values in its fit */
    Readout readout;
} ReadoutObject;

/* Fills a struct that holds only doubles from a flat tuple. Requires: count <= MOST_DOUBLES. */
static int read_doubles(PyObject *tuple, int count, void *filled) {
    double values[MOST_DOUBLES];
    if (!PyTuple_Check(tuple) || PyTuple_Size(tuple) != count) return refuse("a tuple has the wrong number of values");
    for (int i = 0; i < count; i++)
        if ((values[i] = PyFloat_AsDouble(PyTuple_GetItem(tuple, i))) == -1 && PyErr_Occurred()) return 0;
    memcpy(filled, values, sizeof(double) * (size_t)count);
    return 1;
}
#define READ_DOUBLES(tuple, filled) read_doubles(tuple, DOUBLES_IN(filled), &(filled))

/* Requires: count <= MOST_DOUBLES. */
static PyObject *floats(const void *doubles, int count) {
    double values[MOST_DOUBLES];
    PyObject *items[MOST_DOUBLES];
    memcpy(values, doubles, sizeof(double) * (size_t)count);
    for (int i = 0; i < count; i++) items[i] = PyFloat_FromDouble(values[i]);
    return tuple_of(NULL, items, count);
}
#define FLOATS(value) floats(&(value), DOUBLES_IN(value))

static int read_numbers(Holder *holder) {
    ReadoutObject *self = (ReadoutObject *)holder;
    Readout *readout = &self->readout;
    PyObject *places, *responses, *mix, *anatomy;
    return PyArg_ParseTuple(holder->arguments, "OOOO", &places, &responses, &mix, &anatomy) &&
           read_integers(places, READ_COUNT, self->places) && READ_DOUBLES(responses, readout->responses) &&
           READ_DOUBLES(mix, readout->mix) && READ_DOUBLES(anatomy, readout->anatomy);
}

/* Fills a struct that holds only doubles from those places of one eye's half of `fits`. Requires: count <= MOST_DOUBLES. */
static int read_eye(PyObject *fits, int side, const int32_t *places, int count, void *filled) {
    double values[MOST_DOUBLES];
    if (!PyBytes_CheckExact(fits)) return refuse("the fits are of the wrong type");
    const Py_ssize_t size = PyBytes_Size(fits) / (2 * (Py_ssize_t)sizeof(int32_t));
    const int32_t *fit = (const int32_t *)PyBytes_AsString(fits) + side * size;
    for (int i = 0; i < count; i++) {
        if (places[i] < 0 || places[i] >= size) return refuse("the fits have the wrong size");
        values[i] = fit[places[i]];
    }
    memcpy(filled, values, sizeof(double) * (size_t)count);
    return 1;
}
#define READ_EYE(fits, side, places, filled) read_eye(fits, side, places, DOUBLES_IN(filled), &(filled))

PyObject *measures_of(const int32_t places[MEASURED_COUNT], PyObject *fits, int width, int height) {
    EyeScores eyes[2];
    if (!READ_EYE(fits, 0, places, eyes[0]) || !READ_EYE(fits, 1, places, eyes[1])) return NULL;
    const Measures right = measure(eyes[0], places[2], width, height), left = measure(eyes[1], places[2], width, height);
    return tuple_of(NULL, (PyObject *const[]){FLOATS(right), FLOATS(left)}, 2);
}

PyObject *measure_eyes(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    int32_t places[MEASURED_COUNT], width, height;
    if (count != 3) return PyErr_Format(PyExc_ValueError, "measure takes places, the fits and a frame's shape");
    if (!read_integers(arguments[0], MEASURED_COUNT, places) || !read_integer(arguments[2], 0, &height) || !read_integer(arguments[2], 1, &width))
        return NULL;
    return measures_of(places, arguments[1], width, height);
}

static PyObject *read_fits(ReadoutObject *self, PyObject *const *arguments, Py_ssize_t count) {
    EyeValues eyes[2];
    Lens lens;
    Memory memory;
    Reading reading;
    if (count != 4 || !PyComplex_Check(arguments[1]))
        return PyErr_Format(PyExc_ValueError, "read takes the fits, a turn, a lens and a memory");
    if (!READ_EYE(arguments[0], 0, self->places, eyes[0]) || !READ_EYE(arguments[0], 1, self->places, eyes[1]) ||
        !READ_DOUBLES(arguments[2], lens) || !READ_DOUBLES(arguments[3], memory))
        return NULL;
    const Vector turn = {PyComplex_RealAsDouble(arguments[1]), PyComplex_ImagAsDouble(arguments[1])};
    read_out(&self->readout, eyes, turn, lens, memory, &reading);
    PyObject *corners[4];
    for (int i = 0; i < 4; i++) corners[i] = FLOATS(reading.corners[i]);
    PyObject *const results[] = {
        FLOATS(reading.eyes[0]), FLOATS(reading.eyes[1]), FLOATS(reading.own_gazes[0]), FLOATS(reading.own_gazes[1]),
        FLOATS(reading.gaze), PyFloat_FromDouble(reading.kept), tuple_of(NULL, corners, 4), FLOATS(reading.head),
    };
    return tuple_of(NULL, results, 8);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    return create_holder(type, arguments, read_numbers);
}

static PyMethodDef methods[] = {{"read", FASTCALL(read_fits), "read(fits, turn, lens, memory)"}, {0}};

static PyType_Slot slots[] = {{Py_tp_new, create}, {Py_tp_dealloc, destroy_holder}, {Py_tp_methods, methods}, {0}};

PyType_Spec readout_spec = {"pupiledge._native.Readout", sizeof(ReadoutObject), 0, Py_TPFLAGS_IMMUTABLETYPE, slots};
