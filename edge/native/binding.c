/* pupiledge._native: the choice of kernels, and the calls that need no object. */
#include "binding.h"
#include "following.h"
#include "svr.h"

#include <string.h>

enum { MOST_KERNELS = 5, BAND = 64, MOST_LOOKS = 256 /* so that their sums fit 16 bits */ };

PyTypeObject *cascade_type;
static const Kernels *available[MOST_KERNELS]; /* fastest first */
static int available_count;

const Kernels *kernels_named(const char *name) {
    for (int i = 0; i < available_count; i++)
        if (!strcmp(available[i]->name, name)) return available[i];
    refuse("this processor has no such kernel");
    return NULL;
}

static int within_limits(const int32_t *row, int size, Py_ssize_t picture_count) {
    for (int i = 1; i < size; i++)
        if (row[i] < -COORDINATE_LIMIT_Q8 || row[i] > COORDINATE_LIMIT_Q8) return 0;
    return row[0] >= 0 && row[0] < picture_count && (row[3] == 1 || row[3] == -1);
}

/* Each row of `shapes` is: picture, axis x, axis y, hand, then the points. */
static PyObject *describe_rows(const Kernels *kernels, const Py_buffer *pictures, PyObject *shapes, int point_count,
                               PyObject *patch_bytes) {
    const Patch *patches;
    int patch_count;
    const int size = read_patches(patch_bytes, point_count, &patches, &patch_count);
    if (!size) return NULL;
    if (point_count > MAX_POINTS || pictures->ndim != 3 || pictures->itemsize != 1 || !pictures->len ||
        pictures->shape[1] > MAX_FRAME_SIDE || pictures->shape[2] > MAX_FRAME_SIDE)
        return PyErr_Format(PyExc_ValueError, "the pictures or patches are out of range");
    const int row_size = 4 + 2 * point_count, height = (int)pictures->shape[1], width = (int)pictures->shape[2];
    const int32_t *rows = (const int32_t *)PyBytes_AsString(shapes);
    const Py_ssize_t count = PyBytes_Size(shapes) / (4 * row_size);
    if (count > PY_SSIZE_T_MAX / size) return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++)
        if (!within_limits(rows + i * row_size, row_size, pictures->shape[0]))
            return PyErr_Format(PyExc_ValueError, "shape %zd is out of range", i);
    Sampler *sampler = PyMem_Malloc(sizeof *sampler);
    PyObject *features = sampler ? PyByteArray_FromStringAndSize(NULL, count * size) : PyErr_NoMemory();
    if (features) {
        uint8_t *out = (uint8_t *)PyByteArray_AsString(features);
        Py_BEGIN_ALLOW_THREADS
        for (Py_ssize_t i = 0; i < count; i++) {
            const int32_t *row = rows + i * row_size;
            const uint8_t *pixels = (const uint8_t *)pictures->buf + (Py_ssize_t)row[0] * width * height;
            sampler_begin(sampler, kernels, plain_frame(pixels, width, width, height), NULL);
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

static PyObject *to_grey(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    const Kernels *kernels;
    PyObject *array;
    Py_buffer view;
    Frame frame;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &array) || !(kernels = kernels_named(name)) ||
        !borrow_frame(array, &view, &frame))
        return NULL;
    PyObject *grey = PyByteArray_FromStringAndSize(NULL, frame.width * frame.height);
    uint8_t *out = grey ? (uint8_t *)PyByteArray_AsString(grey) : NULL;
    Py_BEGIN_ALLOW_THREADS
    for (int top = 0; out && top < frame.height; top += BAND) /* a turned band stays in the cache */
        read_level(kernels, &frame, 0, (Box){0, top, frame.width, lesser(BAND, frame.height - top)},
                   out + top * frame.width, frame.width);
    Py_END_ALLOW_THREADS
    PyBuffer_Release(&view);
    return grey;
}

static int are_within(const Blend *blends, Py_ssize_t count, int width) {
    unsigned picked = 0;
    for (const Blend *blend = blends; blend < blends + count; blend++) {
        if (blend->start < 0 || blend->start > width - 16) return 0;
        for (int i = 0; i < 16; i++) picked |= blend->picks[i];
    }
    return picked < 16;
}

static PyObject *blend_columns(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name = NULL;
    const Kernels *kernels = available[0];
    PyObject *array, *table, *blended = NULL;
    Py_buffer view;
    Frame frame;
    if (!PyArg_ParseTuple(arguments, "OS|s", &array, &table, &name) || (name && !(kernels = kernels_named(name))) ||
        !borrow_frame(array, &view, &frame))
        return NULL;
    const Blend *blends = (const Blend *)PyBytes_AsString(table);
    const Py_ssize_t count = PyBytes_Size(table) / (Py_ssize_t)sizeof(Blend);
    if (!is_plain(&frame) || count % 2 || 8 * count > MAX_FRAME_SIDE || !are_within(blends, count, frame.width))
        refuse("the rows must be grey and unbroken, and the groups must lie within them");
    else if ((blended = PyByteArray_FromStringAndSize(NULL, 8 * count * frame.height))) {
        uint8_t *out = (uint8_t *)PyByteArray_AsString(blended);
        Py_BEGIN_ALLOW_THREADS
        for (int y = 0; y < frame.height; y++) kernels->blend_row(frame.pixels + y * frame.stride, blends, (int)count, out + 8 * count * y);
        Py_END_ALLOW_THREADS
    }
    PyBuffer_Release(&view);
    return blended;
}

static PyObject *changes(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (count != 4 || !PyByteArray_Check(arguments[1]))
        return PyErr_Format(PyExc_ValueError, "count_changes takes a frame, a grid, a box and a change");
    int32_t spared[4];
    Py_buffer view;
    Frame frame;
    const long least = PyLong_AsLong(arguments[3]);
    if (PyErr_Occurred() || !read_integers(arguments[2], 4, spared) || !borrow_frame(arguments[0], &view, &frame)) return NULL;
    PyObject *changed = PyByteArray_Size(arguments[1]) == POINTS_ACROSS * POINTS_ACROSS
                            ? PyLong_FromLong(count_changes(&frame, (uint8_t *)PyByteArray_AsString(arguments[1]), spared, least))
                            : PyErr_Format(PyExc_ValueError, "the grid has the wrong size");
    PyBuffer_Release(&view);
    return changed;
}

static PyObject *fit_svr(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t argument_count) {
    const Py_ssize_t count = argument_count - 3;
    if (count < 0 || count > MAX_STARTS || !PyTuple_Check(arguments[0]) || !PyType_Check(arguments[1]))
        return PyErr_Format(PyExc_ValueError, "fit_svr takes an expert, a type, a frame and up to 16 outlines");
    PatchExpert expert;
    PyObject *weights, *prior, *peaks[MAX_STARTS];
    if (!is_tuple_type((PyTypeObject *)arguments[1]) ||
        !PyArg_ParseTuple(arguments[0], "SSiiippp", &weights, &prior, &expert.gain_q12, &expert.bias_q12,
                          &expert.least_logit_q12, &expert.equalise, &expert.blur, &expert.sobel))
        return NULL;
    if (PyBytes_Size(weights) != TEMPLATE_SIDE * TEMPLATE_SIDE || PyBytes_Size(prior) != 2 * PLACES * PLACES)
        return PyErr_Format(PyExc_ValueError, "the expert's arrays have the wrong size");
    expert.weights = (const int8_t *)PyBytes_AsString(weights);
    expert.prior_q12 = (const int16_t *)PyBytes_AsString(prior);
    int32_t outlines[MAX_STARTS][OUTLINE_SIZE], peak[PEAK_SIZE];
    for (int i = 0; i < count; i++)
        if (!read_integers(arguments[3 + i], OUTLINE_SIZE, outlines[i])) return NULL;
    Py_buffer view;
    Frame frame;
    if (!borrow_frame(arguments[2], &view, &frame)) return NULL;
    for (int i = 0; i < count; i++) {
        fit_expert(&expert, &frame, outlines[i], peak);
        peaks[i] = named_integers((PyTypeObject *)arguments[1], peak, PEAK_SIZE);
    }
    PyBuffer_Release(&view);
    return list_of(peaks, (int)count);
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
            int32_t *out = (int32_t *)PyByteArray_AsString(outputs);
            Py_BEGIN_ALLOW_THREADS
            for (Py_ssize_t i = 0; i < count; i++)
                apply_layer(kernels, &layer, (const uint8_t *)inputs.buf + i * columns, out + i * layer.rows);
            Py_END_ALLOW_THREADS
        }
    }
    PyBuffer_Release(&inputs);
    return outputs;
}

static PyObject *refuse_to_weigh(void) {
    return PyErr_Format(PyExc_ValueError, "weigh takes numbers, looks, and two weights for each number and feature");
}

/* The twin of weigh in following.py. */
static PyObject *weigh(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (count != 3 || !PyBytes_CheckExact(arguments[2])) return refuse_to_weigh();
    const Py_ssize_t numbers = PyTuple_Size(arguments[0]), looks = PyTuple_Size(arguments[1]);
    const Py_ssize_t size = PyBytes_Size(arguments[2]) / (Py_ssize_t)sizeof(double[2]) - numbers;
    if (numbers < 0 || looks < 0 || looks > MOST_LOOKS || size < 0 || size > MAX_LOOK) return refuse_to_weigh();
    const char *rows = PyBytes_AsString(arguments[2]);
    double row[2], own[2] = {0, 0}, shift[2] = {0, 0};
    for (Py_ssize_t i = 0; i < numbers; i++, rows += sizeof row) {
        const double number = PyFloat_AsDouble(PyTuple_GetItem(arguments[0], i));
        if (number == -1 && PyErr_Occurred()) return NULL;
        memcpy(row, rows, sizeof row);
        for (int k = 0; k < 2; k++) own[k] += number * row[k];
    }
    uint16_t sums[MAX_LOOK];
    memset(sums, 0, sizeof *sums * (size_t)size);
    for (Py_ssize_t i = 0; i < looks; i++) {
        PyObject *look = PyTuple_GetItem(arguments[1], i);
        if (!PyBytes_CheckExact(look) || PyBytes_Size(look) != size) return refuse_to_weigh();
        const uint8_t *features = (const uint8_t *)PyBytes_AsString(look);
        for (Py_ssize_t j = 0; j < size; j++) sums[j] += features[j];
    }
    for (Py_ssize_t j = 0; looks && j < size; j++, rows += sizeof row) {
        memcpy(row, rows, sizeof row);
        for (int k = 0; k < 2; k++) shift[k] += sums[j] * row[k];
    }
    const double divisor = looks ? (double)looks : 1;
    return tuple_of(NULL, (PyObject *const[]){PyFloat_FromDouble(own[0] + shift[0] / divisor), PyFloat_FromDouble(own[1] + shift[1] / divisor)}, 2);
}

static PyObject *kernel_names(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    PyObject *names[MOST_KERNELS];
    for (int i = 0; i < available_count; i++) names[i] = PyUnicode_FromString(available[i]->name);
    return tuple_of(NULL, names, available_count);
}

static PyMethodDef functions[] = {
    {"kernel_names", kernel_names, METH_NOARGS, "The kernels that this processor runs, fastest first"},
    {"describe_many", describe_many, METH_VARARGS, "describe_many(kernel, pictures, shapes, point_count, patches)"},
    {"to_grey", to_grey, METH_VARARGS, "to_grey(kernel, frame)"},
    {"blend_columns", blend_columns, METH_VARARGS, "blend_columns(grey, groups, kernel=the fastest)"},
    {"count_changes", FASTCALL(changes), "count_changes(frame, grid, spared, least_change)"},
    {"measure", FASTCALL(measure_eyes), "measure(places, fits, frame_shape)"},
    {"shift", FASTCALL(shift_between), "shift(line, other)"},
    {"weigh", FASTCALL(weigh), "weigh(numbers, looks, rows)"},
    {"fit_svr", FASTCALL(fit_svr), "fit_svr(expert, peak, frame, *outlines)"},
    {"apply_to_many", apply_to_many, METH_VARARGS, "apply_to_many(kernel, layer, inputs, columns)"},
    {0},
};

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pupiledge._native", .m_size = -1,
                                     .m_methods = functions};
    const Kernels *const variants[MOST_KERNELS] = {kernels_vnni(), kernels_avx2(), kernels_sdot(), kernels_neon(), &kernels_plain};
    available_count = 0;
    for (int i = 0; i < MOST_KERNELS; i++)
        if (variants[i]) available[available_count++] = variants[i];
    PyObject *module = PyModule_Create(&definition);
    PyType_Spec *const specs[] = {&cascade_spec, &detector_spec, &follower_spec, &readout_spec};
    for (int i = 0; module && i < 4; i++) {
        PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(specs[i]); /* kept for good, as the module is */
        if (!type || PyModule_AddType(module, type)) Py_CLEAR(module);
        if (specs[i] == &cascade_spec) cascade_type = type;
    }
    return module;
}
