uniform float pattern;
in vec2 uv;      // along the lid, and from root to tip
in vec4 detail;  // x: density
in vec3 light;
out vec4 colour;

void main() {
    float strand = textureLod(noise, vec2(pattern + uv.x * 0.3, pattern + uv.y * 0.008), 0.0).r;
    float cover = detail.x * smoothstep(-0.25, 0.3, strand - uv.y * 0.85) * smoothstep(1.0, 0.7, uv.y);
    colour = vec4(vec3(encode(0.012 * light.x)), 1.0) * cover * 0.9;
}
