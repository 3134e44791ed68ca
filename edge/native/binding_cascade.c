/* pupiledge._native.Cascade */
#include "binding.h"

static int read_stage(PyObject *parts, const Cascade *cascade, Stage *stage) {
    PyObject *patches, *layers;
    int moves, gate;
    if (!PyTuple_Check(parts)) return refuse("a stage must be a tuple");
    if (!PyArg_ParseTuple(parts, "SO!pii", &patches, &PyTuple_Type, &layers, &moves, &gate, &stage->first_score)) return 0;
    stage->gate_q12 = gate;
    int size = read_patches(patches, cascade->point_count, &stage->patches, &stage->patch_count);
    if (!size) return 0;
    if (PyTuple_Size(layers) < 1 || PyTuple_Size(layers) > MAX_LAYERS) return refuse("wrong number of layers");
    stage->layer_count = (int)PyTuple_Size(layers);
    for (int i = 0; i < stage->layer_count; i++) {
        if (!read_layer(PyTuple_GetItem(layers, i), size, stage->layers + i)) return 0;
        size = stage->layers[i].rows;
    }
    stage->moves = moves ? 2 * cascade->point_count : 0;
    stage->scores = size - stage->moves;
    return (stage->scores >= 0 && stage->first_score >= 0 &&
            stage->scores <= cascade->score_count - stage->first_score) ||
           refuse("wrong number of outputs");
}

static int read_cascade(Holder *holder) {
    CascadeObject *self = (CascadeObject *)holder;
    Cascade *cascade = &self->cascade;
    const char *kernel;
    PyObject *mean_shape, *stages;
    if (!PyArg_ParseTuple(holder->arguments, "sSipO!O!", &kernel, &mean_shape, &cascade->score_count, &cascade->realigns,
                          &PyTuple_Type, &stages, &PyType_Type, &self->fit_type) ||
        !is_tuple_type(self->fit_type) || !(self->kernels = kernels_named(kernel)))
        return 0;
    const Py_ssize_t points = PyBytes_Size(mean_shape) / 4;
    if (points < 1 || points > MAX_POINTS || cascade->score_count < 0 || cascade->score_count > MAX_SCORES ||
        PyTuple_Size(stages) > MAX_STAGES)
        return refuse("wrong number of points, scores or stages");
    cascade->mean_shape_q12 = (const int16_t *)PyBytes_AsString(mean_shape);
    cascade->point_count = (int)points;
    cascade->stage_count = (int)PyTuple_Size(stages);
    for (int i = 0; i < cascade->stage_count; i++)
        if (!read_stage(PyTuple_GetItem(stages, i), cascade, cascade->stages + i)) return 0;
    return 1;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    return create_holder(type, arguments, read_cascade);
}

int fit_values(const Cascade *cascade, const Fit *fit, int32_t *values) {
    int count = 0;
    values[count++] = fit->passed;
    for (int i = 0; i < cascade->score_count; i++) values[count++] = fit->scores[i];
    for (int i = 0; i < 2 * cascade->point_count; i++) values[count++] = fit->points[i];
    return count;
}

/* Fills in `self->fits`. On success the caller clears `self->busy` once it has read them. */
static int run(CascadeObject *self, PyObject *array, const Start *starts, int count) {
    Py_buffer view;
    Frame frame;
    if (!borrow_frame(array, &view, &frame)) return 0;
    const int is_ours = claim(&self->busy);
    if (is_ours) {
        Py_BEGIN_ALLOW_THREADS
        sampler_begin(&self->sampler, self->kernels, frame, &self->holder.copy);
        fit_cascade(&self->cascade, &self->sampler, starts, self->fits, count);
        Py_END_ALLOW_THREADS
    }
    PyBuffer_Release(&view);
    return is_ours;
}

static PyObject *fit(CascadeObject *self, PyObject *const *arguments, Py_ssize_t argument_count) {
    const Py_ssize_t count = argument_count - 1;
    if (count < 0 || count > MAX_STARTS) return PyErr_Format(PyExc_ValueError, "fit takes a frame and up to 16 starts");
    Start starts[MAX_STARTS];
    int32_t values[MOST_INTEGERS];
    for (int i = 0; i < count; i++) {
        if (!read_integers(arguments[i + 1], 5, values)) return NULL;
        starts[i] = (Start){values[0], values[1], {values[2], values[3], values[4]}};
    }
    if (!run(self, arguments[0], starts, (int)count)) return NULL;
    PyObject *tuples[MAX_STARTS];
    for (int i = 0; i < count; i++) tuples[i] = named_integers(self->fit_type, values, fit_values(&self->cascade, self->fits + i, values));
    self->busy = 0;
    return list_of(tuples, (int)count);
}

/* The twin of head_direction in directions.py. */
static PyObject *direction(CascadeObject *self, PyObject *const *arguments, Py_ssize_t count) {
    EyeLine line;
    if (count != 4) return PyErr_Format(PyExc_ValueError, "direction takes the places of two scores, a frame and a line");
    const size_t x_score = PyLong_AsSize_t(arguments[0]), y_score = PyLong_AsSize_t(arguments[1]), scores = (size_t)self->cascade.score_count;
    if (x_score >= scores || y_score >= scores) return PyErr_Format(PyExc_ValueError, "the cascade has no such score");
    if (!read_line(arguments[3], &line)) return NULL;
    const Start starts[2] = {{line.x, line.y, {line.dx, line.dy, 1}}, {line.x, line.y, {line.dx, line.dy, -1}}};
    if (!run(self, arguments[2], starts, 2)) return NULL;
    const int32_t *seen = self->fits[0].scores, *mirrored = self->fits[1].scores;
    const double x = (double)seen[x_score] - mirrored[x_score], y = (double)seen[y_score] + mirrored[y_score];
    self->busy = 0;
    const double length = line_length(line), scale = 0.5 / (length ? 4096 * length : 1);
    return PyComplex_FromDoubles((x * line.dx - y * line.dy) * scale, (x * line.dy + y * line.dx) * scale);
}

static PyMethodDef methods[] = {
    {"fit", FASTCALL(fit), "fit(frame, *starts): a Fit for each Start"},
    {"direction", FASTCALL(direction), "direction(x_score, y_score, frame, line)"},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_new, create}, {Py_tp_dealloc, destroy_holder}, {Py_tp_methods, methods}, {0}};

PyType_Spec cascade_spec = {"pupiledge._native.Cascade", sizeof(CascadeObject), 0, Py_TPFLAGS_IMMUTABLETYPE, slots};
