#version 450
layout(constant_id = 0) const int TAPS = 2;
layout(constant_id = 1) const float GAIN = 2;
layout(binding = 2) uniform sampler2D image;
layout(location = 0) in vec3 normal;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec2 detail_uv;
layout(location = 3) in float alpha;
layout(location = 4) in vec4 place;
layout(location = 0) out vec4 colour;

void main() {
    vec4 sum = texture(image, uv);
    for (int i = 0; i < TAPS; i++) sum += texture(image, detail_uv * i + place.xz);
    colour = sum * alpha * GAIN;
}
