#version 450
// The sum of an array: each invocation adds 16 values, a tree adds those, and an atomic adds the workgroups.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) buffer Total { uint total; };
shared uint sums[256];

void main() {
    uint own = gl_LocalInvocationIndex, sum = 0;
    for (uint row = 0; row < 16; row++) sum += values[(gl_WorkGroupID.x * 16 + row) * 256 + own];
    sums[own] = sum;
    for (uint reach = 128; reach > 0; reach /= 2) {
        barrier();
        if (own < reach) sums[own] += sums[own + reach];
    }
    if (own == 0) atomicAdd(total, sums[0]);
}
