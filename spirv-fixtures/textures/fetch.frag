#version 450
// Texels without filtering: fetches, gathers, integer images and queries.
layout(binding = 0) uniform sampler2D swatch;
layout(binding = 1) uniform isampler2D counts;
layout(binding = 2) uniform usampler3D labels;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 fetched;
layout(location = 1) out vec4 gathered;
layout(location = 2) out ivec4 integers;
layout(location = 3) out uint label;
layout(location = 4) out ivec3 extent;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    fetched = texelFetch(swatch, pixel, 0);
    gathered = textureGather(swatch, uv, 1);
    integers = ivec4(texelFetch(counts, pixel, 1).r, texture(counts, uv).r, texture(counts, uv, 4.0).r,
                     textureLod(counts, uv, 1.0).r);
    label = texture(labels, vec3(uv, 0.75)).r;
    extent = ivec3(textureSize(counts, 1), textureQueryLevels(counts));
}
