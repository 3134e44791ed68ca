// Triangles are only a few pixels across, so light is worked out at the vertices, which also softens the shadows.
uniform mat4 to_clip;
uniform mat4 to_shadow;
uniform sampler2D shadows;
uniform float softness;
uniform float two_sided;
uniform vec4 socket;     // the midpoint of the eyes, and how much of the ambient light the sockets lose
in vec3 position;
in vec3 normal;
in vec2 texel;
in vec4 first;
in vec2 second;
out vec3 place;
out vec3 facing;
out vec2 uv;
out vec4 detail;
out vec2 extra;
out vec3 light;          // diffuse, specular, and the share of the key that arrives

float unshadowed(vec3 point) {
    vec3 seen = (to_shadow * vec4(point, 1.0)).xyz * 0.5 + 0.5;
    float sum = 0.0;
    for (int tap = 0; tap < 6; tap++) {
        float reach = softness * sqrt((float(tap) + 0.5) / 6.0);
        float blocker = textureLod(shadows, seen.xy + reach * vec2(cos(2.4 * tap), sin(2.4 * tap)), 0.0).r;
        sum += smoothstep(-0.012 - reach, -0.002 - reach, blocker - seen.z);
    }
    return sum / 6.0;
}

float diffuse(vec3 n, vec3 lamp) {
    return max(0.0, (dot(n, lamp) + 0.2) / 1.2);  // light wraps a little way round skin
}

float shine(vec3 n, vec3 lamp, vec3 view) {
    return pow(max(dot(n, normalize(lamp + view)), 0.0), 28.0) * 2.0;
}

void main() {
    vec3 view = normalize(lens - position), n = normalize(normal + 1e-6);
    if (two_sided > 0.5 && dot(n, view) < 0.0) n = -n;
    float arrives = unshadowed(position + 0.25 * n);
    vec3 from = position - socket.xyz;
    float hollow = bell(abs(from.x) - 2.6, 1.5) * bell(from.y - 0.45, 1.0) * bell(from.z, 1.1);
    float chin = bell(from.x, 4.5) * bell(from.y + 12.0, 3.0) * smoothstep(-0.5, -3.0, from.z);
    float open = (1.0 - socket.w * hollow) * (1.0 - 0.6 * chin);
    float ambient = strengths.z * (0.62 + 0.3 * dot(n, up) + 0.15 * dot(n, view)) * open;
    float lamps = strengths.x * diffuse(n, key) * (0.06 + 0.94 * arrives) + strengths.y * diffuse(n, fill) * sqrt(open);
    float gloss = strengths.x * arrives * shine(n, key, view) + strengths.y * shine(n, fill, view);
    light = vec3(ambient + lamps, gloss + 0.25 * ambient, arrives);
    place = position;
    facing = n;
    uv = texel;
    detail = first;
    extra = second;
    gl_Position = to_clip * vec4(position, 1.0);
}
