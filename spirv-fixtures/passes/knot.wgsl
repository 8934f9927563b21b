// A knot with glowing rings on a floor, lit by a sun that casts shadows.

@group(0) @binding(0) var shadows: texture_depth_2d;
@group(0) @binding(1) var nearer: sampler_comparison;

const EYE = vec3f(2.3, 2.3, 3.4);
const SUN = vec3f(-0.66, 0.7, 0.27);
const FLOOR = -0.85;
const RING_VERTICES = 12u;

struct Surface {
    @builtin(position) position: vec4f,
    @location(0) place: vec3f,
    @location(1) normal: vec3f,
    @location(2) ring: f32,
}

// To the right, down, and away from one who looks at the origin from this side.
fn seen_from(side: vec3f, place: vec3f) -> vec3f {
    let away = -normalize(side);
    let right = normalize(cross(away, vec3f(0, 1, 0)));
    return place * mat3x3f(right, cross(away, right), away);
}

fn in_sunlight(place: vec3f) -> vec3f {
    return seen_from(SUN, place) * vec3f(0.6, 0.6, 0.1) + vec3f(0, 0, 0.5);
}

fn surface(place: vec3f, normal: vec3f, ring: f32) -> Surface {
    let seen = seen_from(EYE, place - EYE) + vec3f(-0.15, -0.22, 0);
    return Surface(vec4f(seen.xy * vec2f(1.8, 3.2), seen.z - 0.1, seen.z), place, normal, ring);
}

@vertex fn shadow(@location(0) position: vec3f) -> @builtin(position) vec4f {
    return vec4f(in_sunlight(position), 1);
}

@vertex fn knot(@location(0) position: vec3f, @location(1) normal: vec3f, @builtin(vertex_index) index: u32) -> Surface {
    return surface(position, normal, f32(index / RING_VERTICES % 10 == 0));
}

@vertex fn ground(@location(0) corner: vec2f) -> Surface {
    return surface(vec3f(corner.x, FLOOR, corner.y), vec3f(0, 1, 0), 0);
}

fn sunlit(place: vec3f) -> f32 {
    let seen = in_sunlight(place);
    var sum = 0.0;
    for (var tap = 0; tap < 16; tap++) {
        let aside = (vec2f(vec2(tap % 4, tap / 4)) - 1.5) / 300;
        sum += textureSampleCompareLevel(shadows, nearer, seen.xy * 0.5 + 0.5 + aside, min(seen.z, 1));
    }
    return sum / 16;
}

@fragment fn light(at: Surface) -> @location(0) vec4f {
    let normal = normalize(at.normal);
    let view = normalize(EYE - at.place);
    let is_floor = at.place.y < FLOOR + 0.01;
    let colour = select(vec3f(0.02, 0.22, 0.3), vec3f(0.3, 0.27, 0.27), is_floor);
    let gloss = select(3 * pow(max(dot(normal, normalize(view + SUN)), 0), 60), 0.0, is_floor);
    let sun = vec3f(1.9, 1.6, 1.3) * sunlit(at.place + 0.03 * normal) * max(dot(normal, SUN), 0);
    let sky = vec3f(0.2, 0.28, 0.45) * (0.6 + 0.4 * normal.y);
    let rim = select(vec3f(0.1, 0.2, 0.35) * pow(1 - saturate(dot(normal, view)), 3), vec3f(0), is_floor);
    let glow = vec3f(8, 1.8, 0.25) * smoothstep(0.6, 0.95, at.ring);
    let fade = exp(-0.22 * dot(at.place.xz, at.place.xz) * f32(is_floor));
    return vec4f(mix(vec3f(0.008, 0.01, 0.02), colour * (sun + sky) + gloss * sun + rim + glow, fade), 1);
}
