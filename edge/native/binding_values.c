/* Between Python's values and C's. */
#include "binding.h"

#include <stdlib.h>

int refuse(const char *cause) {
    PyErr_SetString(PyExc_ValueError, cause);
    return 0;
}

PyObject *create_holder(PyTypeObject *type, PyObject *arguments, int (*read)(Holder *)) {
    PyObject *size = PyObject_GetAttrString((PyObject *)type, "__basicsize__");
    if (!size) return NULL;
    Holder *self = PyObject_Calloc(1, PyLong_AsSize_t(size)); /* unlike PyType_GenericAlloc, it touches no unused page */
    Py_DECREF(size);
    if (!self) return PyErr_NoMemory();
    PyObject_Init((PyObject *)self, type);
    self->arguments = Py_NewRef(arguments);
    if (!read(self)) Py_CLEAR(self);
    return (PyObject *)self;
}

void destroy_holder(Holder *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    Py_XDECREF(self->arguments);
    free(self->copy.spans);
    PyObject_Free(self);
    Py_DECREF(type);
}

int borrow_frame(PyObject *array, Py_buffer *view, Frame *frame) {
    if (PyObject_GetBuffer(array, view, PyBUF_STRIDED_RO)) return 0; /* asked for a format, NumPy spells it anew each time */
    const Py_ssize_t channels = view->ndim == 3 ? view->shape[2] : view->ndim == 2;
    const int is_colour = channels == 3 || channels == 4, has_bytes = view->itemsize == 1;
    if ((channels == 1 || is_colour) && has_bytes && view->len && view->shape[0] <= MAX_FRAME_SIDE &&
        view->shape[1] <= MAX_FRAME_SIDE) {
        *frame = (Frame){view->buf, view->strides[0], (int)view->shape[1], (int)view->shape[0],
                         view->strides[1], is_colour, is_colour ? view->strides[2] : 0};
        return 1;
    }
    PyBuffer_Release(view);
    return refuse("a frame must be a grey or colour array of bytes, from 1 to 8192 on each side");
}

int read_layer(PyObject *parts, int columns, Layer *layer) {
    PyObject *weights, *biases, *gains;
    if (!PyTuple_Check(parts)) return refuse("a layer must be a tuple");
    if (!PyArg_ParseTuple(parts, "SSS", &weights, &biases, &gains)) return 0;
    const Py_ssize_t rows = PyBytes_Size(biases) / 4;
    if (rows < 1 || rows > MAX_UNITS || columns < 1 || columns > MAX_FEATURES || PyBytes_Size(gains) != 4 * rows ||
        PyBytes_Size(weights) != rows * columns)
        return refuse("a layer's arrays do not agree in size");
    *layer = (Layer){(int)rows, columns, 1, (const int8_t *)PyBytes_AsString(weights),
                     (const int32_t *)PyBytes_AsString(biases), (const int32_t *)PyBytes_AsString(gains)};
    for (Py_ssize_t i = 0; i < rows * columns; i++) layer->is_narrow &= abs(layer->weights[i]) <= NARROW_WEIGHT;
    return 1;
}

int read_patches(PyObject *bytes, int point_count, const Patch **patches, int *patch_count) {
    *patches = (const Patch *)PyBytes_AsString(bytes);
    *patch_count = (int)clamp(PyBytes_Size(bytes) / (Py_ssize_t)sizeof(Patch), 0, MAX_PATCHES + 1);
    const int size = feature_count(*patches, *patch_count, point_count);
    return size > 0 ? size : refuse("a patch is out of range");
}

int read_integer(PyObject *tuple, Py_ssize_t index, int32_t *value) {
    PyObject *item = PyTuple_GetItem(tuple, index);
    const long long number = item ? PyLong_AsLongLong(item) : -1;
    *value = (int32_t)clamp(number, INT32_MIN, INT32_MAX);
    return number != -1 || !PyErr_Occurred();
}

int read_integers(PyObject *tuple, int count, int32_t *values) {
    if (!PyTuple_Check(tuple) || PyTuple_Size(tuple) != count) return refuse("a tuple has the wrong number of integers");
    for (int i = 0; i < count; i++)
        if (!read_integer(tuple, i, values + i)) return 0;
    return 1;
}

int read_line(PyObject *tuple, EyeLine *line) {
    int32_t values[4];
    if (!read_integers(tuple, 4, values)) return 0;
    *line = (EyeLine){values[0], values[1], values[2], values[3]};
    return 1;
}

int claim(int *busy) {
    if (*busy) {
        PyErr_SetString(PyExc_RuntimeError, "a kernel serves one thread at a time");
        return 0;
    }
    return *busy = 1;
}

int is_tuple_type(PyTypeObject *type) {
    return PyType_IsSubtype(type, &PyTuple_Type) || refuse("the type of a result must be a named tuple");
}

static PyObject *filled(PyObject *whole, int (*put)(PyObject *, Py_ssize_t, PyObject *), PyObject *const *items, int count) {
    for (int i = 0; i < count; i++) {
        if (!items[i]) Py_CLEAR(whole);
        if (whole)
            put(whole, i, items[i]);
        else
            Py_XDECREF(items[i]);
    }
    return whole;
}

PyObject *list_of(PyObject *const *items, int count) { return filled(PyList_New(count), PyList_SetItem, items, count); }

PyObject *tuple_of(PyTypeObject *type, PyObject *const *items, int count) {
    PyObject *tuple = filled(PyTuple_New(count), PyTuple_SetItem, items, count);
    if (!type || !tuple) return tuple;
    /* As tuple.__new__(type, items), which passes over the named tuple's own, written in Python. */
    PyObject *arguments = tuple_of(NULL, &tuple, 1);
    PyObject *named = arguments ? ((newfunc)PyType_GetSlot(&PyTuple_Type, Py_tp_new))(type, arguments, NULL) : NULL;
    Py_XDECREF(arguments);
    return named;
}

PyObject *named_integers(PyTypeObject *type, const int32_t *values, int count) {
    PyObject *items[MOST_INTEGERS];
    for (int i = 0; i < count; i++) items[i] = PyLong_FromLong(values[i]);
    return tuple_of(type, items, count);
}
