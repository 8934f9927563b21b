#version 450
#extension GL_EXT_demote_to_helper_invocation : require
// Derivatives where quads overhang the picture, and beside a demoted pixel.
layout(location = 0) in vec2 p;
layout(location = 0) out vec3 fine;
layout(location = 1) out vec3 coarse;

void main() {
    if (p == vec2(1.0, 0.0)) demote;
    float saddle = p.x * p.y + p.x * p.x;
    fine = vec3(dFdxFine(saddle), dFdyFine(saddle), fwidthFine(saddle));
    // Which row and column a coarse derivative uses is open, so this function has no mixed term.
    float bowl = dot(p, p);
    coarse = vec3(dFdxCoarse(bowl), dFdyCoarse(bowl), fwidth(bowl));
}
