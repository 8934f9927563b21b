// Overrides, a matrix of two rows in a uniform, and a buffer whose golden file has typed members.
struct Particle {
    position: vec2f,
    speed: f32,
}
struct Step {
    turn: mat2x2f,
    seconds: f32,
}
@group(0) @binding(0) var<uniform> step: Step;
@group(0) @binding(1) var<storage, read_write> particles: array<Particle>;

@id(0) override group_size: u32 = 2;
override drag = 0.5;

@compute @workgroup_size(group_size)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let before = particles[id.x];
    let speed = before.speed * (1.0 - drag * step.seconds);
    particles[id.x] = Particle(step.turn * before.position + vec2f(speed * step.seconds, 0.0), speed);
}
