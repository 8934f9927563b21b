#version 450
// A discard inside a call, and returns from inside a loop and from main.
layout(location = 0) in float level;
layout(location = 0) out vec2 result;

float halvings(float value) {
    for (float count = 0.0; count < 3.0; count++) {
        if (value < 1.0) return count;
        if (value == 3.0) discard;
        value *= 0.5;
    }
    return -1.0;
}

void main() {
    result = vec2(halvings(level), 0.0);
    if (result.x < 0.0) return;
    result.y = level;
}
