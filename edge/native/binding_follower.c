/* pupiledge._native.Follower. Its calls are brief, so they keep the interpreter lock. */
#include "binding.h"

#include <string.h>

typedef struct {
    Holder holder;
    const CascadeObject *eye;
    PyTypeObject *line_type;
    int32_t measured[MEASURED_COUNT];
    Follower follower;
} FollowerObject;

static int read_follower(Holder *holder) {
    FollowerObject *self = (FollowerObject *)holder;
    Follower *follower = &self->follower;
    PyObject *patches, *measured;
    if (!PyArg_ParseTuple(holder->arguments, "O!iiSO!O", cascade_type, &self->eye, &follower->moving, &follower->lead_q8, &patches,
                          &PyType_Type, &self->line_type, &measured) ||
        !is_tuple_type(self->line_type) || !read_integers(measured, MEASURED_COUNT, self->measured) ||
        !(follower->look_size = 2 * read_patches(patches, EYE_POINTS, &follower->patches, &follower->patch_count)))
        return 0;
    const Cascade *cascade = follower->cascade = &self->eye->cascade;
    return (cascade->point_count == EYE_POINTS && follower->moving >= 1 && follower->moving <= cascade->stage_count &&
            follower->look_size <= MAX_LOOK && follower->lead_q8 >= 0 && follower->lead_q8 <= 1 << 8) ||
           refuse("this cascade cannot be followed, or not with these patches");
}

/* On success the caller releases `view`. */
static int begin(FollowerObject *self, PyObject *array, Py_buffer *view) {
    Frame frame;
    if (!borrow_frame(array, view, &frame)) return 0;
    sampler_begin(&self->follower.sampler, self->eye->kernels, frame, &self->holder.copy);
    return 1;
}

static PyObject *bytes_of(const void *start, size_t size) { return PyBytes_FromStringAndSize(start, (Py_ssize_t)size); }

static PyObject *followed_tuple(const FollowerObject *self, const Followed *followed, EyeLine last) {
    const Frame *frame = &self->follower.sampler.frame;
    const EyeLine line = followed->course.line;
    int32_t values[2 * MOST_INTEGERS];
    const int size = fit_values(&self->eye->cascade, followed->eyes, values);
    fit_values(&self->eye->cascade, followed->eyes + 1, values + size);
    PyObject *fits = bytes_of(values, 2 * sizeof *values * (size_t)size);
    PyObject *measures = fits ? measures_of(self->measured, fits, frame->width, frame->height) : NULL;
    if (!measures) {
        Py_XDECREF(fits);
        return NULL;
    }
    PyObject *const results[] = {
        fits,
        measures,
        named_integers(self->line_type, (const int32_t[]){line.x, line.y, line.dx, line.dy}, 4),
        bytes_of(followed->look, (size_t)self->follower.look_size),
        bytes_of(&followed->course, sizeof followed->course),
        PyFloat_FromDouble(followed->longest_step),
        PyFloat_FromDouble(line_shift(last, line)),
        PyFloat_FromDouble(line_length(line)),
    };
    return tuple_of(NULL, results, 8);
}

static PyObject *fit_eyes(FollowerObject *self, PyObject *const *arguments, Py_ssize_t count) {
    Py_buffer view;
    EyeLine start, last;
    Followed followed;
    if (count != 3) return PyErr_Format(PyExc_ValueError, "fit takes a frame and two lines");
    if (!read_line(arguments[1], &start) || !read_line(arguments[2], &last) || !begin(self, arguments[0], &view)) return NULL;
    fit_whole(&self->follower, start, last, &followed);
    PyBuffer_Release(&view);
    return followed_tuple(self, &followed, last);
}

static PyObject *follow_eyes(FollowerObject *self, PyObject *const *arguments, Py_ssize_t count) {
    Py_buffer view;
    Followed followed;
    if (count != 3 || !PyBytes_CheckExact(arguments[1]) || PyBytes_Size(arguments[1]) != (Py_ssize_t)sizeof followed.course)
        return PyErr_Format(PyExc_ValueError, "follow takes a frame, a course and whether it goes on");
    memcpy(&followed.course, PyBytes_AsString(arguments[1]), sizeof followed.course);
    if (!begin(self, arguments[0], &view)) return NULL;
    const EyeLine last = followed.course.line;
    follow(&self->follower, arguments[2] == Py_True, &followed);
    PyBuffer_Release(&view);
    return followed_tuple(self, &followed, last);
}

static PyObject *look_at_eyes(FollowerObject *self, PyObject *const *arguments, Py_ssize_t count) {
    Py_buffer view;
    Fit eyes[2];
    EyeLine line;
    uint8_t look[MAX_LOOK];
    if (count != 3) return PyErr_Format(PyExc_ValueError, "look takes a frame, the eyes' points and their line");
    int32_t points[4 * EYE_POINTS];
    if (!read_integers(arguments[1], 4 * EYE_POINTS, points)) return NULL;
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < 2 * EYE_POINTS; i++) eyes[side].points[i] = bounded(points[2 * EYE_POINTS * side + i]);
    if (!read_line(arguments[2], &line) || !begin(self, arguments[0], &view)) return NULL;
    take_look(&self->follower, eyes, line, look);
    PyBuffer_Release(&view);
    return bytes_of(look, (size_t)self->follower.look_size);
}

PyObject *shift_between(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    EyeLine from, to;
    if (count != 2) return PyErr_Format(PyExc_ValueError, "shift takes two lines");
    return read_line(arguments[0], &from) && read_line(arguments[1], &to) ? PyFloat_FromDouble(line_shift(from, to)) : NULL;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    return create_holder(type, arguments, read_follower);
}

static PyMethodDef methods[] = {
    {"fit", FASTCALL(fit_eyes), "fit(frame, start, last)"},
    {"follow", FASTCALL(follow_eyes), "follow(frame, course, goes_on)"},
    {"look", FASTCALL(look_at_eyes), "look(frame, points, line)"},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_new, create}, {Py_tp_dealloc, destroy_holder}, {Py_tp_methods, methods}, {0}};

PyType_Spec follower_spec = {"pupiledge._native.Follower", sizeof(FollowerObject), 0, Py_TPFLAGS_IMMUTABLETYPE, slots};
