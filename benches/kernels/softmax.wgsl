// Two reductions with barriers: the softmax of each row of a matrix, with a workgroup for a row.

@group(0) @binding(0) var<uniform> columns: u32;
@group(0) @binding(1) var<storage> scores: array<f32>;
@group(0) @binding(2) var<storage, read_write> shares: array<f32>;

const SIZE = 128u;

var<workgroup> peaks: array<f32, SIZE>;
var<workgroup> totals: array<f32, SIZE>;

@compute @workgroup_size(SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) t: u32) {
    let row = group.x * columns;
    var peak = -1e30f;
    for (var column = t; column < columns; column += SIZE) {
        peak = max(peak, scores[row + column]);
    }
    peaks[t] = peak;
    workgroupBarrier();
    for (var reach = SIZE / 2; reach > 0; reach /= 2) {
        if t < reach {
            peaks[t] = max(peaks[t], peaks[t + reach]);
        }
        workgroupBarrier();
    }
    peak = peaks[0];

    var total = 0f;
    for (var column = t; column < columns; column += SIZE) {
        total += exp(scores[row + column] - peak);
    }
    totals[t] = total;
    workgroupBarrier();
    for (var reach = SIZE / 2; reach > 0; reach /= 2) {
        if t < reach {
            totals[t] += totals[t + reach];
        }
        workgroupBarrier();
    }

    let scale = 1 / totals[0];
    for (var column = t; column < columns; column += SIZE) {
        shares[row + column] = scale * exp(scores[row + column] - peak);
    }
}
