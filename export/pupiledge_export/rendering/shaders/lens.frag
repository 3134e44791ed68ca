uniform sampler2D room;
uniform vec3 glass;   // the share of the picture that it takes away, and the strength of the room's and a screen's image
uniform vec4 screen;  // that bright rectangle's direction and half size
in vec3 place;
in vec3 facing;
out vec4 colour;

void main() {
    vec3 mirrored = reflect(normalize(place - lens), normalize(facing));
    float seen = textureLod(room, 0.5 + vec2(0.6, -0.6) * mirrored.xy, 0.0).r;
    vec2 inside = smoothstep(0.03, -0.03, abs(mirrored.xy - screen.xy) - screen.zw);
    float lamp = smoothstep(0.09, 0.04, length(mirrored - key));
    float veil = min(glass.y * seen * seen * seen + glass.z * inside.x * inside.y * (0.5 + seen) + 0.7 * lamp, 0.8);
    colour = vec4(vec3(veil), 1.0 - (1.0 - glass.x) * (1.0 - veil));
}
