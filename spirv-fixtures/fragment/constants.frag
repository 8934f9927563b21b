#version 450
// Specialization constants that size a loop and pick a branch, and push constants.
layout(constant_id = 0) const int TERMS = 2;
layout(constant_id = 1) const bool NEGATE = false;
layout(constant_id = 2) const float BIAS = 0.5;
const int LAST = TERMS - 1;
layout(push_constant) uniform Push {
    vec4 coefficients;
    float gain;
};
layout(location = 0) in float x;
layout(location = 0) out float y;

void main() {
    float sum = 0.0;
    for (int term = LAST; term >= 0; term--) sum = sum * x + coefficients[term];
    y = gain * (NEGATE ? -sum : sum) + BIAS;
}
