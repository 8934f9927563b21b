#version 450
// One time step of particles that fall towards the origin and bounce off a floor, in place.
layout(local_size_x = 64) in;
struct Particle {
    vec3 position;
    float age;
    vec3 velocity;
    float drag;
};
layout(binding = 0) buffer Particles { Particle particles[]; };
layout(push_constant) uniform Clock { float interval; };

void main() {
    Particle particle = particles[gl_GlobalInvocationID.x];
    float softened = dot(particle.position, particle.position) + 0.25;
    vec3 pull = -particle.position / (softened * sqrt(softened));
    particle.velocity += interval * (pull - particle.drag * particle.velocity);
    if (particle.position.y < -0.5) particle.velocity.y = 0.8 * abs(particle.velocity.y);
    particle.position += interval * particle.velocity;
    particle.age += interval;
    particles[gl_GlobalInvocationID.x] = particle;
}
