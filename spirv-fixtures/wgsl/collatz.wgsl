// A `loop` with a `continuing` block, and a switch inside it that continues.
@fragment
fn main(@builtin(position) pixel: vec4f) -> @location(0) vec2u {
    var number = u32(pixel.x) + 5u;
    var steps = 0u;
    var peak = number;
    loop {
        switch number & 1u {
            case 0u: {
                number /= 2u;
                continue;
            }
            default: {
                number = 3u * number + 1u;
            }
        }
        peak = max(peak, number);
        continuing {
            steps++;
            break if number == 1u;
        }
    }
    return vec2u(steps, peak);
}
