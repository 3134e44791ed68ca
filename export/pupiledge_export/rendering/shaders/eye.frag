// Drawn on the opening between the lids. It follows the camera's ray on to the eyeball of `eyeball.py`.
uniform vec3 centre;
uniform mat3 turn;       // from the head's axes to the eyeball's
uniform vec4 ball;       // radius, the iris's radius, the cornea's centre and the iris's plane along the axis
uniform vec2 cornea;     // radius, refractive index
uniform vec4 colours;    // the reflectance of sclera, iris and caruncle, and the pupil's own glow
uniform vec3 pupil;      // radius, a seed for the iris's pattern, the reach of the upper lid's shadow
uniform vec4 glints;     // the size and brightness of the key's and the fill's
uniform sampler2D room;
in vec3 place;
in vec2 uv;              // x: 0 at the inner corner, 1 at the outer
in vec4 detail;          // distance below the upper lid and above the lower
in vec3 light;
out float grey;

// Where a ray meets a sphere; for a ray that misses, where it comes nearest.
vec3 meet(vec3 from, vec3 ray, vec3 middle, float radius) {
    vec3 nearest = from + ray * dot(middle - from, ray), off = nearest - middle;
    return nearest - ray * sqrt(max(radius * radius - dot(off, off), 0.0));
}

float glint(vec3 mirrored, vec3 lamp, float size) {
    return smoothstep(size * 1.3, size * 0.6, length(mirrored - lamp));
}

void main() {
    vec3 ray = turn * normalize(place - lens), from = turn * (place - centre);
    vec3 on_ball = meet(from, ray, vec3(0.0), ball.x), dome = vec3(0.0, 0.0, ball.z);
    vec3 on_dome = meet(from, ray, dome, cornea.x);
    bool through = length(on_dome - dome) < cornea.x + 1e-3 && length(on_dome) > ball.x && on_dome.z > ball.z;
    vec3 surface = through ? on_dome : on_ball;
    vec3 n = normalize(through ? on_dome - dome : on_ball);
    float limbus = surface.z > 0.0 ? length(surface.xy * vec2(1.0, 1.04)) / ball.y : 9.0;

    vec3 bent = refract(ray, normalize(surface - dome), 1.0 / cornea.y);
    vec2 spot = (surface + bent * (ball.w - surface.z) / min(bent.z, -0.05)).xy;
    float radius = length(spot);
    vec2 way = spot / (radius + 1e-5);
    float fibres = textureLod(noise, pupil.y + way * (0.05 + 0.012 * radius), 0.0).r;
    float iris = colours.y * (0.6 + 0.8 * fibres) * (1.0 - 0.55 * smoothstep(0.72, 0.97, limbus));
    iris *= 1.0 + (pupil.y - 0.6) * bell(radius - pupil.x, 0.1);
    iris *= 1.0 - 0.5 * dot(way, (turn * key).xy) * light.z;  // the cornea gathers light on the side away from it
    float hole = smoothstep(pupil.x + 0.02, pupil.x - 0.02, radius) * step(limbus, 1.0);
    float veins = textureLod(noise, pupil.y + on_ball.xy * vec2(0.02, 0.05), 0.0).r;
    float sclera = colours.x * (0.9 + 0.2 * veins) * (1.0 - 0.3 * smoothstep(1.2, 2.3, limbus));
    float reflectance = mix(mix(iris, 0.004, hole), sclera, smoothstep(0.93, 1.13, limbus));
    float flesh = smoothstep(0.2, 0.09, uv.x + 0.12 * min(detail.x, detail.y));
    reflectance = mix(reflectance, colours.z * (0.6 + 0.5 * bell(uv.x - 0.06, 0.03)), flesh);

    float lid = smoothstep(-0.04, pupil.z, detail.x);
    float shade = (0.14 + 0.86 * lid) * (0.7 + 0.3 * smoothstep(0.0, 0.14, detail.y));
    shade *= 1.0 - 0.65 * smoothstep(0.7, 1.0, uv.x);

    vec3 mirrored = reflect(ray, n) * turn;
    float seen = textureLod(room, 0.5 + vec2(0.45, -0.45) * mirrored.xy, 0.0).r;
    float wet = through ? 1.0 : 0.2;
    float shine = glints.y * light.z * glint(mirrored, key, glints.x) + glints.w * glint(mirrored, fill, glints.z);
    shine = (shine * wet + 0.035 * seen * seen * seen * (strengths.z + strengths.y)) * smoothstep(0.0, 0.14, detail.x) * (1.0 - flesh);
    shine += 0.3 * light.y * bell(detail.y - 0.02, 0.02) * veins;  // the tear film on the lower lid
    grey = encode(reflectance * shade * light.x + hole * colours.w + shine);
}
