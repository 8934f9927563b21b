#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
// One subgroup of 8, first whole and then split by a branch.
layout(local_size_x = 8) in;
layout(binding = 0) writeonly buffer Results { uvec4 results[]; };

void main() {
    uint lane = gl_SubgroupInvocationID, square = lane * lane;
    uvec4 result = uvec4(subgroupInclusiveAdd(square), subgroupShuffleXor(square, 5), subgroupQuadSwapDiagonal(lane), 0);
    if (lane % 3 == 0) {
        result.w = subgroupBallot(true).x;
    } else if (subgroupAny(lane == 7)) {
        result.w = subgroupMin(square + 10) + subgroupBroadcastFirst(lane);
    }
    results[lane] = result;
}
