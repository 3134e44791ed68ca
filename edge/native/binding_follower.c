/* pupiledge._native.Follower. Its calls are brief, so they keep the interpreter lock. */
#include "binding.h"
#include "following.h"

typedef struct {
    Holder holder;
    CascadeObject *owner;
    PyTypeObject *line_type;
    Follower follower;
    Sampler samplers[2];
} FollowerObject;

static int read_follower(Holder *holder) {
    FollowerObject *self = (FollowerObject *)holder;
    Follower *follower = &self->follower;
    PyObject *patches;
    if (!PyArg_ParseTuple(holder->arguments, "O!iS(ii)O!", cascade_type, &self->owner, &follower->moving, &patches,
                          &follower->longest_step_q8, &follower->least_change, &PyType_Type, &self->line_type) ||
        !is_tuple_type(self->line_type) ||
        !(follower->look_size = 2 * read_patches(patches, EYE_POINTS, &follower->patches, &follower->patch_count)))
        return 0;
    const Cascade *cascade = follower->cascade = &self->owner->cascade;
    return (cascade->point_count == EYE_POINTS && follower->moving >= 1 && follower->moving <= cascade->stage_count &&
            follower->look_size <= MAX_LOOK && follower->longest_step_q8 >= 0 && follower->longest_step_q8 <= 256) ||
           refuse("this cascade cannot be followed, or not with these patches and gates");
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    return create_holder(type, arguments, read_follower);
}

static int read_line(PyObject *tuple, EyeLine *line) {
    int32_t values[4] = {0};
    const int is_read = read_integers(tuple, 4, values);
    *line = (EyeLine){values[0], values[1], values[2], values[3]};
    return is_read;
}

/* Every method begins with a frame, the eyes and their line. On success the caller releases `view`. */
static int begin(FollowerObject *self, PyObject *const *arguments, int is_complete, Py_buffer *view, Fit eyes[2],
                 EyeLine *line) {
    if (!is_complete || !PyTuple_Check(arguments[1]) || PyTuple_Size(arguments[1]) != 2)
        return refuse("an argument is missing, or the eyes are no pair");
    Frame frame;
    for (int side = 0; side < 2; side++)
        if (!read_fit(self->owner, PyTuple_GetItem(arguments[1], side), eyes + side)) return 0;
    if (!read_line(arguments[2], line) || !borrow_frame(arguments[0], view, &frame)) return 0;
    for (int side = 0; side < 2; side++) sampler_begin(self->samplers + side, self->owner->kernels, frame);
    return 1;
}

/* NULL unless it is a look. */
static const uint8_t *features_of(const FollowerObject *self, PyObject *look) {
    return PyBytes_Check(look) && PyBytes_Size(look) == self->follower.look_size ? (uint8_t *)PyBytes_AsString(look) : NULL;
}

static int look_now(FollowerObject *self, PyObject *const *arguments, int is_complete, uint8_t *features) {
    Py_buffer view;
    Fit eyes[2];
    EyeLine line;
    if (!begin(self, arguments, is_complete, &view, eyes, &line)) return 0;
    take_look(&self->follower, self->samplers, eyes, line, features);
    PyBuffer_Release(&view);
    return 1;
}

static PyObject *look(FollowerObject *self, PyObject *const *arguments, Py_ssize_t count) {
    uint8_t features[MAX_LOOK];
    if (!look_now(self, arguments, count == 3, features)) return NULL;
    return PyBytes_FromStringAndSize((const char *)features, self->follower.look_size);
}

static PyObject *is_unchanged(FollowerObject *self, PyObject *const *arguments, Py_ssize_t count) {
    uint8_t features[MAX_LOOK];
    const uint8_t *earlier = count == 4 ? features_of(self, arguments[3]) : NULL;
    if (!look_now(self, arguments, earlier != NULL, features)) return NULL;
    return PyBool_FromLong(looks_alike(&self->follower, features, earlier));
}

static PyObject *anchor(FollowerObject *self, PyObject *const *arguments, Py_ssize_t count) {
    Py_buffer view;
    Fit eyes[2];
    EyeLine line;
    if (!begin(self, arguments, count == 3, &view, eyes, &line)) return NULL;
    const Anchor found = find_anchor(&self->follower, self->samplers, eyes, line);
    PyBuffer_Release(&view);
    return PyBytes_FromStringAndSize((const char *)&found, sizeof found);
}

static PyObject *follow_eyes(FollowerObject *self, PyObject *const *arguments, Py_ssize_t count) {
    uint8_t features[MAX_LOOK];
    Py_buffer view;
    Fit eyes[2];
    EyeLine line, before = {0};
    const int is_complete = count == 6 && PyBytes_Check(arguments[4]) && PyBytes_Size(arguments[4]) == sizeof(Anchor);
    if ((is_complete && !read_line(arguments[3], &before)) || !begin(self, arguments, is_complete, &view, eyes, &line))
        return NULL;
    const int outcome = follow(&self->follower, self->samplers, eyes, &line, before, (const Anchor *)PyBytes_AsString(arguments[4]),
                               features_of(self, arguments[5]), features);
    PyBuffer_Release(&view);
    if (outcome == GIVEN_UP) Py_RETURN_NONE;
    PyObject *const parts[] = {
        tuple_of(NULL, (PyObject *const[]){fit_tuple(self->owner, eyes), fit_tuple(self->owner, eyes + 1)}, 2),
        named_integers(self->line_type, (const int32_t[]){line.x, line.y, line.dx, line.dy}, 4),
        PyBytes_FromStringAndSize((const char *)features, self->follower.look_size),
        PyBool_FromLong(outcome == SCORED),
    };
    return tuple_of(NULL, parts, 4);
}

static PyMethodDef methods[] = {
    {"look", FASTCALL(look), "look(frame, eyes, line)"},
    {"is_unchanged", FASTCALL(is_unchanged), "is_unchanged(frame, eyes, line, look)"},
    {"anchor", FASTCALL(anchor), "anchor(frame, eyes, line)"},
    {"follow", FASTCALL(follow_eyes), "follow(frame, eyes, line, before, anchor, scored)"},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_new, create}, {Py_tp_dealloc, destroy_holder}, {Py_tp_methods, methods}, {0}};

PyType_Spec follower_spec = {"pupiledge._native.Follower", sizeof(FollowerObject), 0, Py_TPFLAGS_IMMUTABLETYPE, slots};
