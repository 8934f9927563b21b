// Spreads what is brighter than white, and brings the sum into the range of a screen.

@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var halo: texture_2d<f32>;
@group(0) @binding(2) var linear: sampler;
@group(0) @binding(3) var<uniform> spread: Spread;

const HALO_SIZE = vec2f(320, 180);

struct Spread {
    step: vec2f,
    threshold: f32,
}

@fragment fn blur(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    var sum = vec4f(0);
    for (var tap = -8.0; tap <= 8; tap += 1) {
        let colour = textureSampleLevel(source, linear, (pixel.xy + tap * spread.step) / HALO_SIZE, 0).rgb;
        sum += exp(-tap * tap / 24) * vec4f(max(colour - spread.threshold, vec3f(0)), 1);
    }
    return sum / sum.a;
}

@fragment fn compose(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let place = pixel.xy / vec2f(textureDimensions(source));
    let colour = textureSample(source, linear, place).rgb + 0.5 * textureSample(halo, linear, place).rgb;
    return vec4f(pow(1 - exp(-1.3 * colour), vec3f(1 / 2.2)), 1);
}
