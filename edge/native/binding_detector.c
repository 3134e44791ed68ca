/* pupiledge._native.Detector */
#include "binding.h"
#include "detector.h"

#include <stdlib.h>

typedef struct {
    Holder holder;
    PyTypeObject *hit_type;
    int busy;
    Detector detector;
} DetectorObject;

static int read_detector(Holder *holder) {
    DetectorObject *self = (DetectorObject *)holder;
    Detector *detector = &self->detector;
    const char *kernel;
    PyObject *tests, *votes, *gates;
    if (!PyArg_ParseTuple(holder->arguments, "sSSSO!", &kernel, &tests, &votes, &gates, &PyType_Type, &self->hit_type) ||
        !is_tuple_type(self->hit_type) || !(detector->kernels = kernels_named(kernel)))
        return 0;
    const Py_ssize_t ferns = PyBytes_Size(gates) / 2 * FERNS_PER_GATE;
    if (ferns < 1 || ferns > MAX_FERNS || PyBytes_Size(votes) != 16 * ferns ||
        PyBytes_Size(tests) != 4 * FERN_TESTS * ferns)
        return refuse("the detector's arrays do not agree in size");
    detector->tests = (const uint8_t *)PyBytes_AsString(tests);
    detector->gates = (const int16_t *)PyBytes_AsString(gates);
    detector->ferns.gate_count = (int)ferns / FERNS_PER_GATE;
    detector->ferns.votes = (const int8_t *)PyBytes_AsString(votes);
    for (Py_ssize_t i = 0; i < PyBytes_Size(tests); i++)
        if (detector->tests[i] >= DETECTOR_WINDOW) return refuse("a test lies outside the window");
    return 1;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    return create_holder(type, arguments, read_detector);
}

static void destroy(DetectorObject *self) {
    free(self->detector.canvas);
    destroy_holder(&self->holder);
}

static PyObject *list_hits(const DetectorObject *self) {
    const Detector *detector = &self->detector;
    PyObject *hits = PyList_New(detector->hit_count);
    for (int i = 0; hits && i < detector->hit_count; i++) {
        const Hit hit = detector->hits[i];
        PyObject *numbers = named_integers(self->hit_type, (const int32_t[]){hit.score, hit.level, hit.x, hit.y}, 4);
        if (!numbers || PyList_SetItem(hits, i, numbers)) Py_CLEAR(hits);
    }
    return hits;
}

static PyObject *run(DetectorObject *self, PyObject *array, int threshold, const uint32_t *part, Spared spared) {
    Py_buffer view;
    Frame frame;
    if (!borrow_frame(array, &view, &frame)) return NULL;
    PyObject *hits = NULL;
    if (claim(&self->busy)) {
        int done;
        Py_BEGIN_ALLOW_THREADS
        done = part ? scan_frame(&self->detector, frame, *part, spared, threshold)
                    : scan_picture(&self->detector, frame, threshold);
        Py_END_ALLOW_THREADS
        hits = done ? list_hits(self) : PyErr_NoMemory();
        self->busy = 0;
    }
    PyBuffer_Release(&view);
    return hits;
}

static PyObject *scan(DetectorObject *self, PyObject *arguments) {
    PyObject *array;
    int threshold;
    unsigned int mask;
    Spared spared = {0};
    if (!PyArg_ParseTuple(arguments, "OiI|(iiiiii)", &array, &threshold, &mask, &spared.x, &spared.y, &spared.left, &spared.top,
                          &spared.right, &spared.bottom))
        return NULL;
    return run(self, array, threshold, &(uint32_t){mask}, spared);
}

static PyObject *scan_level(DetectorObject *self, PyObject *arguments) {
    PyObject *array;
    int threshold;
    return PyArg_ParseTuple(arguments, "Oi", &array, &threshold) ? run(self, array, threshold, NULL, (Spared){0}) : NULL;
}

static PyMethodDef methods[] = {
    {"scan", (PyCFunction)scan, METH_VARARGS, "scan(frame, threshold, part[, spared]): a list of Hit"},
    {"scan_level", (PyCFunction)scan_level, METH_VARARGS, "scan_level(picture, threshold): the same with no pyramid"},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}};

PyType_Spec detector_spec = {"pupiledge._native.Detector", sizeof(DetectorObject), 0, Py_TPFLAGS_IMMUTABLETYPE, slots};
