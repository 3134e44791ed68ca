/* pupiledge._native.PairFilter: the twin of pupiledge/engine/kernels/filtering.py. */
#include "binding.h"

#include <math.h>

typedef struct {
    PyObject_HEAD
    double rest_rate, trend_rate, drift, jump;
    Py_complex points[2], trends[2]; /* right, then left */
} FilterObject;

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    FilterObject *self = (FilterObject *)type->tp_alloc(type, 0);
    if (self && !PyArg_ParseTuple(arguments, "(dddd)DD", &self->rest_rate, &self->trend_rate, &self->drift, &self->jump,
                                  self->points, self->points + 1))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static double movement(const Py_complex pair[2]) {
    const double together = hypot(pair[0].real + pair[1].real, pair[0].imag + pair[1].imag);
    return fmax(together, fmax(hypot(pair[0].real, pair[0].imag), hypot(pair[1].real, pair[1].imag)));
}

static PyObject *step(FilterObject *self, PyObject *const *arguments, Py_ssize_t count) {
    if (count != 4) return PyErr_Format(PyExc_TypeError, "step takes right, left, unit and dt");
    Py_complex seen[2], lags[2];
    double unit, dt;
    for (int i = 0; i < 2; i++)
        if (seen[i] = PyComplex_AsCComplex(arguments[i]), PyErr_Occurred()) return NULL;
    if (unit = PyFloat_AsDouble(arguments[2]), PyErr_Occurred()) return NULL;
    if (dt = PyFloat_AsDouble(arguments[3]), PyErr_Occurred()) return NULL;
    const double share = 1 - exp(-self->trend_rate * dt);
    for (int i = 0; i < 2; i++) {
        lags[i] = (Py_complex){(seen[i].real - self->points[i].real) / unit, (seen[i].imag - self->points[i].imag) / unit};
        self->trends[i].real += share * (lags[i].real - self->trends[i].real);
        self->trends[i].imag += share * (lags[i].imag - self->trends[i].imag);
    }
    const double trend = movement(self->trends) / (2 * self->drift), lag = movement(lags) / (2 * self->jump);
    const double kept = exp(-self->rest_rate * dt * (1 + pow(trend, 4)) - 3 * pow(lag, 4));
    for (int i = 0; i < 2; i++)
        self->points[i] = (Py_complex){seen[i].real - kept * lags[i].real * unit, seen[i].imag - kept * lags[i].imag * unit};
    return PyFloat_FromDouble(kept);
}

static PyObject *get_point(FilterObject *self, void *side) { return PyComplex_FromCComplex(self->points[(intptr_t)side]); }

static int set_point(FilterObject *self, PyObject *point, void *side) {
    if (!point || !PyComplex_Check(point)) return refuse("a point is a complex number") - 1;
    self->points[(intptr_t)side] = PyComplex_AsCComplex(point);
    return 0;
}

static PyGetSetDef attributes[] = {
    {"right", (getter)get_point, (setter)set_point, NULL, (void *)0},
    {"left", (getter)get_point, (setter)set_point, NULL, (void *)1},
    {0},
};

static PyMethodDef methods[] = {
    {"step", (PyCFunction)(void (*)(void))step, METH_FASTCALL, "step(right, left, unit, dt): the share that is kept"},
    {0},
};

PyTypeObject FilterType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "pupiledge._native.PairFilter",
    .tp_basicsize = sizeof(FilterObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = create,
    .tp_methods = methods,
    .tp_getset = attributes,
};
