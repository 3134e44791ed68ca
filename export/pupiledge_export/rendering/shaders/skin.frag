// LIDS and SCALP switch on what only a part of the head needs.
uniform sampler2D atlas;  // a half of the reflectance relative to the cheeks': eyes open, eyes shut
uniform vec3 skin;        // reflectance, gloss, the hair's reflectance
uniform vec4 liner;       // the upper line's width and darkness, the lower line's darkness, eye shadow
uniform vec2 crease;      // distance from the margin, depth
uniform vec2 lowered;     // of each upper lid
uniform vec2 squeezed;
uniform float wet_margin; // how much paler the lower lid's margin is
uniform vec2 strands;     // how fine the hair's grain is, across and along
in vec2 uv;
in vec4 detail;           // distance from a lid's margin, 1 above the eye, way along the eye, way inside the hairline
in vec2 extra;            // across and along the strands of hair
in vec3 light;
out float grey;

void main() {
#ifdef LIDS
    float away = detail.x, above = detail.y, along = detail.z;
    float down = uv.x < 0.5 ? lowered.x : lowered.y, squeeze = uv.x < 0.5 ? squeezed.x : squeezed.y;
    vec2 painted = textureLod(atlas, uv, 0.0).rg * 2.0;
    float tone = mix(painted.x, painted.y, down);

    float span = smoothstep(-0.15, 0.15, along) * smoothstep(1.3, 0.95, along);
    float full = 0.6 + 0.4 * smoothstep(0.0, 0.3, along);
    float width = liner.x * full * (1.0 - 0.2 * down);
    float upper = liner.y * full * smoothstep(width * 1.4, width * 0.6, away);
    float lower = liner.z * full * bell(away - 0.17, 0.08) + 0.8 * down * down * bell(away, 0.12);
    lower += bell(away, 0.1) * (0.6 * smoothstep(0.7, 1.0, along) - wet_margin * (1.0 - down) * span);
    float shade = 1.0 - mix(min(lower, 0.9), upper, above);
    shade *= 1.0 - above * span * crease.y * (1.0 - 0.75 * down) * bell(away - crease.x, 0.08);
    shade *= 1.0 - liner.w * span * (0.3 + 0.7 * above) * bell(away - 0.3, 0.5);
    float folds = abs(fract(away * 2.7 + along * (0.6 - above) * 0.8) - 0.5);
    shade *= 1.0 - squeeze * bell(away - 0.6, 0.35) * smoothstep(0.25, 0.0, folds);
#else
    float tone = textureLod(atlas, uv, 0.0).r * 2.0, shade = 1.0;
#endif
    float reflectance = skin.x * tone * shade, gloss = skin.y * min(tone, 1.0) * shade * shade;
#ifdef SCALP
    float strand = textureLod(noise, extra * strands, 0.0).r;
    float hair = smoothstep(-0.7, 0.7, detail.w + (strand - 0.5) * 0.8);
    reflectance = mix(reflectance, skin.z * (0.35 + 1.3 * strand), hair);
    gloss = mix(gloss, 0.05 * strand, hair);
#endif
    grey = encode(reflectance * light.x + gloss * light.y);
}
