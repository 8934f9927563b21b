#version 450
#extension GL_EXT_debug_printf : require
// Messages from some pixels only.
layout(location = 0) out float radius;

void main() {
    radius = length(gl_FragCoord.xy - 0.5);
    if (radius >= 1.0) debugPrintfEXT("pixel %v2d is %.2f away", ivec2(gl_FragCoord.xy), radius);
}
