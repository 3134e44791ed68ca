/* What the Python bindings share. They check every size, so that no argument can lead outside a buffer. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "cascade.h"

extern PyTypeObject CascadeType, DetectorType, FilterType;

/* Each returns 0 or NULL with an exception set. */
int refuse(const char *cause);
const Kernels *kernels_named(const char *name);

/* Borrows a grey picture whose rows are contiguous; on success the caller releases `view`. */
int borrow_frame(PyObject *array, Py_buffer *view, Frame *frame);

/* Reads (weights, biases, gains), each a bytes object that must outlive the layer. */
int read_layer(PyObject *parts, int columns, Layer *layer);

int read_start(PyObject *numbers, Start *start);

/* Marks an object's scratch memory as taken while the interpreter lock is released. */
int claim(int *busy);

/* Whether `type` is a named tuple, whose instances hold nothing but their items. */
int is_named_tuple(PyTypeObject *type);

PyObject *named_integers(PyTypeObject *type, const int32_t *values, int count);
