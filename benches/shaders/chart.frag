#version 450
// A bar chart, a line and a ring gauge with soft edges: many small shapes and a uniform array indexed by pixel.
layout(set = 0, binding = 0) uniform Params {
    vec2 resolution;
    float time;
    float gauge;
    vec4 series[12];
};
layout(location = 0) out vec4 outColor;

float segment(vec2 p, vec2 from, vec2 to) {
    vec2 span = to - from;
    return distance(p, from + span * clamp(dot(p - from, span) / dot(span, span), 0.0, 1.0));
}

void paint(inout vec3 canvas, vec3 ink, float outside) {
    canvas = mix(canvas, ink, clamp(0.5 - outside * resolution.y, 0.0, 1.0));
}

vec2 marker(int index) {
    return vec2((float(index) + 0.5) / 12.0, series[index].y);
}

void main() {
    vec2 p = vec2(gl_FragCoord.x, resolution.y - gl_FragCoord.y) / resolution;
    vec3 canvas = vec3(0.96, 0.96, 0.98);
    paint(canvas, vec3(0.84), abs(fract(p.y * 10.0) - 0.5) / 10.0 - 0.001);

    int column = min(int(p.x * 12.0), 11);
    float middle = marker(column).x;
    vec3 ink = column % 3 == 0 ? vec3(0.2, 0.45, 0.85) : vec3(0.5, 0.68, 0.92);
    paint(canvas, ink, segment(p, vec2(middle, 0.0), vec2(middle, series[column].x)) - 0.028);

    float line = 1.0;
    for (int i = 0; i < 11; i++) line = min(line, segment(p, marker(i), marker(i + 1)));
    paint(canvas, vec3(0.9, 0.35, 0.2), min(line - 0.003, distance(p, marker(column)) - 0.01));

    vec2 dial = p - vec2(0.16, 0.84);
    if (length(dial) < 0.13) {
        bool filled = atan(dial.x, dial.y) / 6.2831853 + 0.5 < gauge;
        paint(canvas, filled ? vec3(0.15, 0.7, 0.45) : vec3(0.8), abs(length(dial) - 0.1) - 0.018);
    }
    outColor = vec4(canvas, 1.0);
}
