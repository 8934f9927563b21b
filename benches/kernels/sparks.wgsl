// An array of structs, updated in place: sparks fall, cool and start again.

struct Spark { position: vec3f, age: f32, velocity: vec3f, lifetime: f32, colour: vec4f }
struct World { wind: vec3f, interval: f32 }

@group(0) @binding(0) var<uniform> world: World;
@group(0) @binding(1) var<storage, read_write> sparks: array<Spark>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&sparks) {
        return;
    }
    var spark = sparks[id.x];
    spark.velocity += world.interval * (0.5 * (world.wind - spark.velocity) - vec3f(0, 9.8, 0));
    spark.position += world.interval * spark.velocity;
    spark.age += world.interval;
    if spark.age > spark.lifetime {
        let spread = vec2f(vec2u(id.x, id.x / 64) % 64) / 32 - 1;
        spark.position = vec3f(0);
        spark.velocity = vec3f(spread.x, 6, spread.y);
        spark.age = 0;
    }
    let heat = 1 - spark.age / spark.lifetime;
    spark.colour = vec4f(1, heat, heat * heat, heat);
    sparks[id.x] = spark;
}
