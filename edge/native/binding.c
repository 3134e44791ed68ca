/* pupiledge._native: the choice of kernels, the shared argument checks, and the batch calls that training uses. */
#include "binding.h"

#include <string.h>

static const Kernels *available[2]; /* fastest first */
static int available_count;

int refuse(const char *cause) {
    PyErr_SetString(PyExc_ValueError, cause);
    return 0;
}

const Kernels *kernels_named(const char *name) {
    for (int i = 0; i < available_count; i++)
        if (!strcmp(available[i]->name, name)) return available[i];
    refuse("this processor has no such kernel");
    return NULL;
}

int borrow_frame(PyObject *array, Py_buffer *view, Frame *frame) {
    if (PyObject_GetBuffer(array, view, PyBUF_STRIDES)) return 0;
    if (view->ndim == 2 && view->itemsize == 1 && view->len && view->shape[0] <= MAX_FRAME_SIDE &&
        view->shape[1] <= MAX_FRAME_SIDE && (view->strides[1] == 1 || view->shape[1] == 1)) {
        *frame = (Frame){view->buf, view->strides[0], (int)view->shape[1], (int)view->shape[0]};
        return 1;
    }
    PyBuffer_Release(view);
    return refuse("a frame must be a 2-D array of bytes with contiguous rows, from 1 to 8192 on each side");
}

int read_layer(PyObject *parts, int columns, Layer *layer) {
    PyObject *weights, *biases, *gains;
    if (!PyTuple_Check(parts)) return refuse("a layer must be a tuple");
    if (!PyArg_ParseTuple(parts, "SSS", &weights, &biases, &gains)) return 0;
    const Py_ssize_t rows = PyBytes_GET_SIZE(biases) / 4;
    if (rows < 1 || rows > MAX_UNITS || columns < 1 || columns > MAX_FEATURES || PyBytes_GET_SIZE(gains) != 4 * rows ||
        PyBytes_GET_SIZE(weights) != rows * columns)
        return refuse("a layer's arrays do not agree in size");
    *layer = (Layer){(int)rows, columns, (const int8_t *)PyBytes_AS_STRING(weights),
                     (const int32_t *)PyBytes_AS_STRING(biases), (const int32_t *)PyBytes_AS_STRING(gains)};
    return 1;
}

int claim(int *busy) {
    if (*busy) {
        PyErr_SetString(PyExc_RuntimeError, "a kernel serves one thread at a time");
        return 0;
    }
    return *busy = 1;
}

int is_named_tuple(PyTypeObject *type) {
    return (PyType_IsSubtype(type, &PyTuple_Type) && type->tp_basicsize == PyTuple_Type.tp_basicsize) ||
           refuse("the type of a result must be a named tuple");
}

PyObject *named_integers(PyTypeObject *type, const int32_t *values, int count) {
    PyObject *tuple = type->tp_alloc(type, count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLong(values[i]);
        PyTuple_SET_ITEM(tuple, i, number);
        if (!number) Py_CLEAR(tuple);
    }
    return tuple;
}

int read_start(PyObject *numbers, Start *start) {
    enum { START_SIZE = 5 };
    if (!PyTuple_Check(numbers) || PyTuple_GET_SIZE(numbers) != START_SIZE) return refuse("a start has five integers");
    int32_t *const fields[START_SIZE] = {&start->x, &start->y, &start->axis.x, &start->axis.y, &start->axis.hand};
    for (int i = 0; i < START_SIZE; i++) {
        const long long value = PyLong_AsLongLong(PyTuple_GET_ITEM(numbers, i));
        if (value == -1 && PyErr_Occurred()) return 0;
        *fields[i] = (int32_t)clamp(value, INT32_MIN, INT32_MAX);
    }
    return 1;
}

static int within_limits(const int32_t *row, int size, Py_ssize_t picture_count) {
    for (int i = 1; i < size; i++)
        if (row[i] < -COORDINATE_LIMIT_Q8 || row[i] > COORDINATE_LIMIT_Q8) return 0;
    return row[0] >= 0 && row[0] < picture_count && (row[3] == 1 || row[3] == -1);
}

/* Each row of `shapes` is: picture, axis x, axis y, hand, then the points. */
static PyObject *describe_rows(const Kernels *kernels, const Py_buffer *pictures, PyObject *shapes, int point_count,
                               PyObject *patch_bytes) {
    const Patch *patches = (const Patch *)PyBytes_AS_STRING(patch_bytes);
    const int patch_count = (int)clamp(PyBytes_GET_SIZE(patch_bytes) / (Py_ssize_t)sizeof(Patch), 0, MAX_PATCHES + 1);
    const int size = feature_count(patches, patch_count, point_count);
    if (size < 1 || point_count > MAX_POINTS || pictures->ndim != 3 || pictures->itemsize != 1 || !pictures->len ||
        pictures->shape[1] > MAX_FRAME_SIDE || pictures->shape[2] > MAX_FRAME_SIDE)
        return PyErr_Format(PyExc_ValueError, "the pictures or patches are out of range");
    const int row_size = 4 + 2 * point_count, height = (int)pictures->shape[1], width = (int)pictures->shape[2];
    const int32_t *rows = (const int32_t *)PyBytes_AS_STRING(shapes);
    const Py_ssize_t count = PyBytes_GET_SIZE(shapes) / (4 * row_size);
    if (count > PY_SSIZE_T_MAX / size) return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++)
        if (!within_limits(rows + i * row_size, row_size, pictures->shape[0]))
            return PyErr_Format(PyExc_ValueError, "shape %zd is out of range", i);
    Sampler *sampler = PyMem_Malloc(sizeof *sampler);
    PyObject *features = sampler ? PyByteArray_FromStringAndSize(NULL, count * size) : PyErr_NoMemory();
    if (features) {
        uint8_t *out = (uint8_t *)PyByteArray_AS_STRING(features);
        Py_BEGIN_ALLOW_THREADS
        for (Py_ssize_t i = 0; i < count; i++) {
            const int32_t *row = rows + i * row_size;
            const uint8_t *pixels = (const uint8_t *)pictures->buf + (Py_ssize_t)row[0] * width * height;
            sampler_begin(sampler, kernels, (Frame){pixels, width, width, height});
            describe(sampler, patches, patch_count, row + 4, (Axis){row[1], row[2], row[3]}, out + i * size);
        }
        Py_END_ALLOW_THREADS
    }
    PyMem_Free(sampler);
    return features;
}

static PyObject *describe_many(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    const Kernels *kernels;
    PyObject *array, *shapes, *patches;
    int point_count;
    Py_buffer pictures;
    if (!PyArg_ParseTuple(arguments, "sOSiS", &name, &array, &shapes, &point_count, &patches) ||
        !(kernels = kernels_named(name)) || PyObject_GetBuffer(array, &pictures, PyBUF_C_CONTIGUOUS))
        return NULL;
    PyObject *features = describe_rows(kernels, &pictures, shapes, point_count, patches);
    PyBuffer_Release(&pictures);
    return features;
}

/* It is brief and keeps the interpreter lock, so one sampler serves every caller. */
static PyObject *describe_at(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t argument_count) {
    static Sampler sampler;
    if (argument_count < 3 || !PyBytes_Check(arguments[1]))
        return PyErr_Format(PyExc_ValueError, "describe_at takes a kernel, patches, a frame and starts");
    const char *name = PyUnicode_AsUTF8(arguments[0]);
    const Kernels *kernels = name ? kernels_named(name) : NULL;
    if (!kernels) return NULL;
    const Patch *patches = (const Patch *)PyBytes_AS_STRING(arguments[1]);
    const int patch_count = (int)clamp(PyBytes_GET_SIZE(arguments[1]) / (Py_ssize_t)sizeof(Patch), 0, MAX_PATCHES + 1);
    const Py_ssize_t size = feature_count(patches, patch_count, 1), count = argument_count - 3;
    if (size < 1 || count > MAX_POINTS) return PyErr_Format(PyExc_ValueError, "the patches or starts are out of range");
    Start starts[MAX_POINTS];
    for (int i = 0; i < count; i++)
        if (!read_start(arguments[3 + i], starts + i)) return NULL;
    Py_buffer view;
    Frame frame;
    if (!borrow_frame(arguments[2], &view, &frame)) return NULL;
    PyObject *features = PyBytes_FromStringAndSize(NULL, count * size);
    sampler_begin(&sampler, kernels, frame);
    for (int i = 0; features && i < count; i++)
        describe_start(&sampler, patches, patch_count, starts[i], (uint8_t *)PyBytes_AS_STRING(features) + i * size);
    PyBuffer_Release(&view);
    return features;
}

static PyObject *difference(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (count != 2 || !PyBytes_Check(arguments[0]) || !PyBytes_Check(arguments[1]) ||
        PyBytes_GET_SIZE(arguments[0]) != PyBytes_GET_SIZE(arguments[1]) || PyBytes_GET_SIZE(arguments[0]) > MAX_FEATURES)
        return PyErr_Format(PyExc_ValueError, "difference takes two sets of features of one size");
    const uint8_t *first = (const uint8_t *)PyBytes_AS_STRING(arguments[0]);
    const uint8_t *second = (const uint8_t *)PyBytes_AS_STRING(arguments[1]);
    int sum = 0;
    for (Py_ssize_t i = 0, size = PyBytes_GET_SIZE(arguments[0]); i < size; i++) sum += abs(first[i] - second[i]);
    return PyLong_FromLong(sum);
}

static PyObject *apply_to_many(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    const Kernels *kernels;
    PyObject *parts, *outputs = NULL;
    Py_buffer inputs;
    int columns;
    Layer layer;
    if (!PyArg_ParseTuple(arguments, "sOy*i", &name, &parts, &inputs, &columns)) return NULL;
    if ((kernels = kernels_named(name)) && read_layer(parts, columns, &layer)) {
        const Py_ssize_t count = inputs.len / columns, row_bytes = 4 * layer.rows;
        outputs = count > PY_SSIZE_T_MAX / row_bytes ? PyErr_NoMemory()
                                                     : PyByteArray_FromStringAndSize(NULL, count * row_bytes);
        if (outputs) {
            int32_t *out = (int32_t *)PyByteArray_AS_STRING(outputs);
            Py_BEGIN_ALLOW_THREADS
            for (Py_ssize_t i = 0; i < count; i++)
                apply_layer(kernels, &layer, (const uint8_t *)inputs.buf + i * columns, out + i * layer.rows);
            Py_END_ALLOW_THREADS
        }
    }
    PyBuffer_Release(&inputs);
    return outputs;
}

static PyObject *kernel_names(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return available_count == 2 ? Py_BuildValue("ss", available[0]->name, available[1]->name)
                                : Py_BuildValue("(s)", available[0]->name);
}

static PyMethodDef functions[] = {
    {"kernel_names", kernel_names, METH_NOARGS, "The kernels that this processor runs, fastest first"},
    {"describe_many", describe_many, METH_VARARGS, "describe_many(kernel, pictures, shapes, point_count, patches)"},
    {"describe_at", (PyCFunction)(void (*)(void))describe_at, METH_FASTCALL, "describe_at(kernel, patches, frame, *starts)"},
    {"difference", (PyCFunction)(void (*)(void))difference, METH_FASTCALL, "difference(features, features)"},
    {"apply_to_many", apply_to_many, METH_VARARGS, "apply_to_many(kernel, layer, inputs, columns)"},
    {0},
};

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pupiledge._native", .m_size = -1,
                                     .m_methods = functions};
    const Kernels *vector = kernels_avx2() ? kernels_avx2() : kernels_neon();
    available_count = 0;
    if (vector) available[available_count++] = vector;
    available[available_count++] = &kernels_plain;
    PyObject *module = PyModule_Create(&definition);
    PyTypeObject *const types[] = {&CascadeType, &DetectorType, &FilterType};
    for (int i = 0; module && i < 3; i++)
        if (PyModule_AddType(module, types[i])) Py_CLEAR(module);
    return module;
}
