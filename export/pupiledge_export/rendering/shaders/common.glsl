#version 330
// Everything is in the head's space, in centimetres. Light is linear until `encode`.
uniform vec3 lens;
uniform vec3 key;        // towards the lamp that casts shadows
uniform vec3 fill;
uniform vec3 up;
uniform vec3 strengths;  // key, fill, ambient; the exposure is in them
uniform float contrast;  // of the camera's tone curve
uniform sampler2D noise; // uniform in 0..1

float encode(float light) {
    float level = sqrt(light / (1.0 + 0.25 * light) * 1.15);
    return mix(level, smoothstep(0.0, 1.0, level), contrast);
}

float bell(float offset, float width) {
    float near = max(0.0, 1.0 - offset * offset / (4.0 * width * width));
    return near * near;
}
