#version 450
// A prefix sum in workgroup memory, with barriers in a loop, and the grand total by an atomic.
layout(local_size_x = 12) in;
layout(binding = 0) buffer Data {
    uint total;
    uint values[];
};
shared uint sums[12];

void main() {
    uint own = gl_LocalInvocationIndex;
    sums[own] = values[gl_GlobalInvocationID.x];
    for (uint reach = 1; reach < 12; reach *= 2) {
        barrier();
        uint before = own >= reach ? sums[own - reach] : 0;
        barrier();
        sums[own] += before;
    }
    values[gl_GlobalInvocationID.x] = sums[own];
    if (own == 11) atomicAdd(total, sums[own]);
}
