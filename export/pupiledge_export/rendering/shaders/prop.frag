in vec2 uv;
in vec4 detail;  // reflectance, gloss, grain, density
in vec3 light;
out float grey;

void main() {
    float grain = textureLod(noise, uv, 0.0).r;
    if (grain > detail.w) discard;
    grey = encode(detail.x * (1.0 + detail.z * (grain - 0.5)) * light.x + detail.y * light.y * (0.5 + grain));
}
