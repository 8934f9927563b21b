use super::*;
use crate::execute::kernel::math::long::Long;

type Operation = for<'b> fn(Long<'b>, Long<'b>) -> Long<'b>;
type Exact = fn(u64, u64) -> u64;

fn built(operation: impl for<'b> Fn(Long<'b>, Long<'b>) -> Long<'b>) -> Function {
    Function::new(|[a, b, c, d]| {
        let Long { low, high } = operation(Long { low: a, high: b }, Long { low: c, high: d });
        vec![low, high]
    })
}

fn both(mask: Word<'_>) -> Long<'_> {
    Long { low: mask, high: mask }
}

fn signed(x: u64) -> i128 {
    (x as i64).into()
}

#[test]
fn arithmetic_and_comparisons_are_exact() {
    let cases: [(Operation, Exact); 11] = [
        (|a, b| a + b, u64::wrapping_add),
        (|a, b| a - b, u64::wrapping_sub),
        (|a, b| a * b, u64::wrapping_mul),
        (|a, b| a.umin(b), u64::min),
        (|a, b| a.umax(b), u64::max),
        (|a, b| a.smin(b), |a, b| signed(a).min(signed(b)) as u64),
        (|a, b| a.smax(b), |a, b| signed(a).max(signed(b)) as u64),
        (|a, _| a.abs(), |a, _| signed(a).unsigned_abs() as u64),
        (|a, b| both(a.eq(b)), |a, b| u64::from(a == b).wrapping_neg()),
        (|a, b| both(a.ult(b)), |a, b| u64::from(a < b).wrapping_neg()),
        (|a, b| both(a.slt(b)), |a, b| u64::from(signed(a) < signed(b)).wrapping_neg()),
    ];
    for (case, (operation, exact)) in cases.into_iter().enumerate() {
        let function = built(operation);
        for (a, b) in pairs(&integers(64, 8)) {
            assert_eq!(function.call_wide(a, b), exact(a, b), "case {case} of {a:#x} and {b:#x}");
        }
    }
}

#[test]
fn shifts_wrap_their_count() {
    let (shl, shr, sar) = (built(|a, b| a.shl(b.low)), built(|a, b| a.shr(b.low)), built(|a, b| a.sar(b.low)));
    for x in integers(64, 8) {
        for count in (0..66).chain([u32::MAX]) {
            let wanted = [x.wrapping_shl(count), x.wrapping_shr(count), (x as i64).wrapping_shr(count) as u64];
            assert_eq!([&shl, &shr, &sar].map(|shift| shift.call_wide(x, count.into())), wanted, "{x:#x} by {count}");
        }
    }
}

#[test]
fn division_is_exact_for_variable_and_constant_divisors() {
    let cases: [(Operation, Exact); 5] = [
        (|a, b| a.udiv(b), |a, b| a / b),
        (|a, b| a.urem(b), |a, b| a % b),
        (|a, b| a.sdiv(b), |a, b| (signed(a) / signed(b)) as u64),
        (|a, b| a.srem(b), |a, b| (signed(a) % signed(b)) as u64),
        (|a, b| a.smod(b), |a, b| ((signed(a) % signed(b) + signed(b)) % signed(b)) as u64),
    ];
    let values = integers(64, 12);
    for (case, (operation, exact)) in cases.into_iter().enumerate() {
        let variable = built(operation);
        for (at, &b) in values.iter().enumerate() {
            let constant = built(|a, _| {
                let builder = a.low.builder;
                operation(a, Long { low: builder.word(b as u32), high: builder.word((b >> 32) as u32) })
            });
            let last = u64::MAX - u64::MAX % b.max(1);
            for a in values.iter().copied().skip(at % 5).step_by(5).chain([1 << 63, last - 1, last]) {
                let wanted = exact(a, if b == 0 { u64::MAX } else { b });
                assert_eq!([variable.call_wide(a, b), constant.call_wide(a, 0)], [wanted; 2], "case {case}: {a} / {b}");
            }
        }
    }
}

#[test]
fn longs_round_to_the_nearest_even_float() {
    let function =
        Function::new(|[low, high]| [false, true].map(|signed| Long { low, high }.to_float(signed).bits()).to_vec());
    let ties = (0..40).flat_map(|place| [0x100_0001u64 << place, 0x100_0003 << place]);
    for x in ties.flat_map(|tie| [tie - 1, tie, tie + 1]).chain(integers(64, 2000)) {
        assert_eq!(function.call(&[x as u32, (x >> 32) as u32]), [x as f32, x as i64 as f32].map(f32::to_bits), "{x}");
    }
}

#[test]
fn floats_truncate_to_longs_in_both_ranges() {
    let function = built(|a, _| Long::from_float(a.low.float()));
    let limit = 2f32.powi(64);
    for x in floats(5000).into_iter().chain([limit, limit.next_down(), -limit / 2.0]) {
        let wanted = if x.abs() < limit { x as i128 as u64 } else { 0 };
        assert_eq!(function.call_wide(x.to_bits().into(), 0), wanted, "{x:e}");
    }
}
