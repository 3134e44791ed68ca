/* pupiledge._native.Follower. Its calls are brief, so they keep the interpreter lock. */
#include "binding.h"
#include "following.h"

#include <string.h>

typedef struct {
    Holder holder;
    const CascadeObject *eye;
    PyTypeObject *line_type;
    Follower follower;
} FollowerObject;

static int read_follower(Holder *holder) {
    FollowerObject *self = (FollowerObject *)holder;
    Follower *follower = &self->follower;
    PyObject *patches;
    if (!PyArg_ParseTuple(holder->arguments, "O!iSO!", cascade_type, &self->eye, &follower->moving, &patches, &PyType_Type,
                          &self->line_type) ||
        !is_tuple_type(self->line_type) ||
        !(follower->look_size = 2 * read_patches(patches, EYE_POINTS, &follower->patches, &follower->patch_count)))
        return 0;
    const Cascade *cascade = follower->cascade = &self->eye->cascade;
    return (cascade->point_count == EYE_POINTS && follower->moving >= 1 && follower->moving <= cascade->stage_count &&
            follower->look_size <= MAX_LOOK) ||
           refuse("this cascade cannot be followed, or not with these patches");
}

static int read_line(PyObject *tuple, EyeLine *line) {
    int32_t values[4];
    if (!read_integers(tuple, 4, values)) return 0;
    *line = (EyeLine){values[0], values[1], values[2], values[3]};
    return 1;
}

/* Both methods begin with a frame, the eyes and their line. On success the caller releases `view`. */
static int begin(FollowerObject *self, PyObject *const *arguments, Py_buffer *view, Fit eyes[2], EyeLine *line) {
    Frame frame;
    for (int side = 0; side < 2; side++) {
        PyObject *eye = PyTuple_GetItem(arguments[1], side);
        if (!eye || !read_fit(eye, self->eye->cascade.score_count, EYE_POINTS, eyes + side)) return 0;
    }
    if (!read_line(arguments[2], line) || !borrow_frame(arguments[0], view, &frame)) return 0;
    for (int side = 0; side < 2; side++) sampler_begin(self->follower.samplers + side, self->eye->kernels, frame, &self->holder.copy);
    return 1;
}

static PyObject *bytes_of(const void *start, size_t size) { return PyBytes_FromStringAndSize(start, (Py_ssize_t)size); }

static PyObject *anchor_eyes(FollowerObject *self, PyObject *const *arguments, Py_ssize_t count) {
    Py_buffer view;
    Fit eyes[2];
    EyeLine line;
    uint8_t look[MAX_LOOK];
    if (count != 3) return PyErr_Format(PyExc_ValueError, "anchor takes a frame, the eyes and their line");
    if (!begin(self, arguments, &view, eyes, &line)) return NULL;
    const Anchor anchor = find_anchor(&self->follower, eyes, line, look);
    PyBuffer_Release(&view);
    return tuple_of(NULL, (PyObject *const[]){bytes_of(&anchor, sizeof anchor), bytes_of(look, (size_t)self->follower.look_size)}, 2);
}

static PyObject *follow_eyes(FollowerObject *self, PyObject *const *arguments, Py_ssize_t count) {
    Py_buffer view;
    Fit eyes[2];
    EyeLine line, before;
    Anchor anchor;
    uint8_t look[MAX_LOOK];
    if (count != 5 || !PyBytes_Check(arguments[4]) || PyBytes_Size(arguments[4]) != (Py_ssize_t)sizeof anchor)
        return PyErr_Format(PyExc_ValueError, "follow takes a frame, the eyes, two lines and an anchor");
    memcpy(&anchor, PyBytes_AsString(arguments[4]), sizeof anchor);
    if (!read_line(arguments[3], &before) || !begin(self, arguments, &view, eyes, &line)) return NULL;
    const EyeLine last = line;
    const double longest_step = follow(&self->follower, eyes, &line, before, &anchor, look);
    PyBuffer_Release(&view);
    PyObject *fits[2];
    for (int side = 0; side < 2; side++)
        fits[side] = fit_tuple(self->eye->fit_type, self->eye->cascade.score_count, EYE_POINTS, eyes + side);
    PyObject *const results[] = {
        tuple_of(NULL, fits, 2),
        named_integers(self->line_type, (const int32_t[]){line.x, line.y, line.dx, line.dy}, 4),
        bytes_of(look, (size_t)self->follower.look_size),
        PyFloat_FromDouble(longest_step),
        PyFloat_FromDouble(line_shift(last, line)),
        PyFloat_FromDouble(line_length(line)),
    };
    return tuple_of(NULL, results, 6);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    return create_holder(type, arguments, read_follower);
}

static PyMethodDef methods[] = {
    {"anchor", FASTCALL(anchor_eyes), "anchor(frame, eyes, line)"},
    {"follow", FASTCALL(follow_eyes), "follow(frame, eyes, line, before, anchor)"},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_new, create}, {Py_tp_dealloc, destroy_holder}, {Py_tp_methods, methods}, {0}};

PyType_Spec follower_spec = {"pupiledge._native.Follower", sizeof(FollowerObject), 0, Py_TPFLAGS_IMMUTABLETYPE, slots};
