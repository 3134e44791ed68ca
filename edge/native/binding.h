/* What the Python bindings share. They check every size, so that no argument can lead outside a buffer.
   They keep to the stable ABI of Python 3.11, so one build serves every later version. */
#pragma once

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include "cascade.h"
#include "following.h"
#include "readout.h"

#define FASTCALL(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL

enum { MAX_STARTS = 16, MEASURED_COUNT = sizeof(EyeScores) / sizeof(double) };

/* Each of the module's objects begins so. Its arguments own the memory that the rest points into. */
typedef struct {
    PyObject_HEAD
    PyObject *arguments;
    GreyCopy copy;
} Holder;

typedef struct {
    Holder holder;
    const Kernels *kernels;
    PyTypeObject *fit_type;
    int busy;
    Cascade cascade;
    Sampler sampler;
    Fit fits[MAX_STARTS];
} CascadeObject;

extern PyType_Spec cascade_spec, detector_spec, follower_spec, readout_spec;
extern PyTypeObject *cascade_type;

PyObject *measure_eyes(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *shift_between(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *measures_of(const int32_t places[MEASURED_COUNT], PyObject *fits, int width, int height);

/* Each returns 0 or NULL with an exception set. */
int refuse(const char *cause);
const Kernels *kernels_named(const char *name);

/* Makes an object, and lets `read` fill it in from `arguments`. */
PyObject *create_holder(PyTypeObject *type, PyObject *arguments, int (*read)(Holder *));
void destroy_holder(Holder *self);

/* Borrows a grey or colour picture with any strides; on success the caller releases `view`. */
int borrow_frame(PyObject *array, Py_buffer *view, Frame *frame);

/* Reads (weights, biases, gains), each a bytes object that must outlive the layer. */
int read_layer(PyObject *parts, int columns, Layer *layer);

/* Reads a bytes object that must outlive the patches, and gives the number of their features. */
int read_patches(PyObject *bytes, int point_count, const Patch **patches, int *patch_count);

/* Each value is held within an int32. */
int read_integer(PyObject *tuple, Py_ssize_t index, int32_t *value);
int read_integers(PyObject *tuple, int count, int32_t *values);
int read_line(PyObject *tuple, EyeLine *line);

/* Marks an object's scratch memory as taken while the interpreter lock is released. */
int claim(int *busy);

int is_tuple_type(PyTypeObject *type);

/* These take over their items, any of which may be NULL after an error. `type` is NULL for a plain tuple. */
PyObject *tuple_of(PyTypeObject *type, PyObject *const *items, int count);
PyObject *list_of(PyObject *const *items, int count);

/* Requires: count <= MOST_INTEGERS. */
enum { MOST_INTEGERS = sizeof(Fit) / sizeof(int32_t) };
PyObject *named_integers(PyTypeObject *type, const int32_t *values, int count);

/* Writes the values of a fit's tuple, and gives their number. */
int fit_values(const Cascade *cascade, const Fit *fit, int32_t *values);
