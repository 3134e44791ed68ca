/* pupiledge._native.Cascade */
#include "binding.h"

#include <string.h>

enum { MAX_STARTS = 16 };

typedef struct {
    PyObject_HEAD
    PyObject *arguments; /* tuples of bytes, which own the memory that `cascade` points into */
    const Kernels *kernels;
    PyTypeObject *fit_type;
    int busy;
    Cascade cascade;
    Sampler sampler;
    Fit fits[MAX_STARTS];
} CascadeObject;

static int read_stage(PyObject *parts, const Cascade *cascade, Stage *stage) {
    PyObject *patches, *layers;
    int moves, gate;
    if (!PyTuple_Check(parts)) return refuse("a stage must be a tuple");
    if (!PyArg_ParseTuple(parts, "SO!pii", &patches, &PyTuple_Type, &layers, &moves, &gate, &stage->first_score)) return 0;
    stage->gate_q12 = gate;
    stage->patches = (const Patch *)PyBytes_AS_STRING(patches);
    stage->patch_count = (int)clamp(PyBytes_GET_SIZE(patches) / (Py_ssize_t)sizeof(Patch), 0, MAX_PATCHES + 1);
    int size = feature_count(stage->patches, stage->patch_count, cascade->point_count);
    if (size < 1) return refuse("a patch is out of range");
    if (PyTuple_GET_SIZE(layers) < 1 || PyTuple_GET_SIZE(layers) > MAX_LAYERS) return refuse("wrong number of layers");
    stage->layer_count = (int)PyTuple_GET_SIZE(layers);
    for (int i = 0; i < stage->layer_count; i++) {
        if (!read_layer(PyTuple_GET_ITEM(layers, i), size, stage->layers + i)) return 0;
        size = stage->layers[i].rows;
    }
    stage->moves = moves ? 2 * cascade->point_count : 0;
    stage->scores = size - stage->moves;
    return (stage->scores >= 0 && stage->first_score >= 0 &&
            stage->scores <= cascade->score_count - stage->first_score) ||
           refuse("wrong number of outputs");
}

static int read_cascade(CascadeObject *self) {
    Cascade *cascade = &self->cascade;
    const char *kernel;
    PyObject *mean_shape, *stages;
    if (!PyArg_ParseTuple(self->arguments, "sSipO!O!", &kernel, &mean_shape, &cascade->score_count, &cascade->realigns,
                          &PyTuple_Type, &stages, &PyType_Type, &self->fit_type) ||
        !is_named_tuple(self->fit_type) || !(self->kernels = kernels_named(kernel)))
        return 0;
    const Py_ssize_t points = PyBytes_GET_SIZE(mean_shape) / 4;
    if (points < 1 || points > MAX_POINTS || cascade->score_count < 0 || cascade->score_count > MAX_SCORES ||
        PyTuple_GET_SIZE(stages) > MAX_STAGES)
        return refuse("wrong number of points, scores or stages");
    cascade->mean_shape_q12 = (const int16_t *)PyBytes_AS_STRING(mean_shape);
    cascade->point_count = (int)points;
    cascade->stage_count = (int)PyTuple_GET_SIZE(stages);
    for (int i = 0; i < cascade->stage_count; i++)
        if (!read_stage(PyTuple_GET_ITEM(stages, i), cascade, cascade->stages + i)) return 0;
    return 1;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    CascadeObject *self = (CascadeObject *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->arguments = Py_NewRef(arguments);
    if (!read_cascade(self)) Py_CLEAR(self);
    return (PyObject *)self;
}

static void destroy(CascadeObject *self) {
    Py_XDECREF(self->arguments);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *fit_tuple(const CascadeObject *self, const Fit *fit) {
    const int scores = self->cascade.score_count, coordinates = 2 * self->cascade.point_count;
    int32_t values[sizeof(Fit) / sizeof(int32_t)];
    values[0] = fit->passed;
    memcpy(values + 1, fit->scores, sizeof *values * (size_t)scores);
    memcpy(values + 1 + scores, fit->points, sizeof *values * (size_t)coordinates);
    return named_integers(self->fit_type, values, 1 + scores + coordinates);
}

static PyObject *fit(CascadeObject *self, PyObject *const *arguments, Py_ssize_t argument_count) {
    const Py_ssize_t count = argument_count - 1;
    if (count < 0 || count > MAX_STARTS) return PyErr_Format(PyExc_ValueError, "fit takes a frame and up to 16 starts");
    Start starts[MAX_STARTS];
    for (int i = 0; i < count; i++)
        if (!read_start(arguments[i + 1], starts + i)) return NULL;
    Py_buffer view;
    Frame frame;
    if (!borrow_frame(arguments[0], &view, &frame)) return NULL;
    PyObject *fits = NULL;
    if (claim(&self->busy)) {
        Py_BEGIN_ALLOW_THREADS
        sampler_begin(&self->sampler, self->kernels, frame);
        for (int i = 0; i < count; i++) fit_cascade(&self->cascade, &self->sampler, starts[i], self->fits + i);
        Py_END_ALLOW_THREADS
        fits = PyList_New(count);
        for (int i = 0; fits && i < count; i++) {
            PyObject *numbers = fit_tuple(self, self->fits + i);
            PyList_SET_ITEM(fits, i, numbers);
            if (!numbers) Py_CLEAR(fits);
        }
        self->busy = 0;
    }
    PyBuffer_Release(&view);
    return fits;
}

static PyMethodDef methods[] = {
    {"fit", (PyCFunction)(void (*)(void))fit, METH_FASTCALL, "fit(frame, *starts): a Fit for each Start"},
    {0},
};

PyTypeObject CascadeType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "pupiledge._native.Cascade",
    .tp_basicsize = sizeof(CascadeObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = create,
    .tp_dealloc = (destructor)destroy,
    .tp_methods = methods,
};
