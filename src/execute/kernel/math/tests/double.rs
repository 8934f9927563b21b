use super::*;
use crate::execute::kernel::math::double::Double;
use crate::execute::kernel::math::long::Long;

type Operation = for<'b> fn(Double<'b>, Double<'b>) -> Double<'b>;
type Exact = fn(f64, f64) -> f64;

fn built(operation: Operation) -> Function {
    Function::new(|[a, b, c, d]| {
        let Double { low, high } = operation(Double { low: a, high: b }, Double { low: c, high: d });
        vec![low, high]
    })
}

fn one_if(mask: Word<'_>) -> Double<'_> {
    Double::select(mask, Double::constant(mask.builder, 1.0), Double::constant(mask.builder, 0.0))
}

/// The special doubles, then random bits and random numbers with fractions.
fn doubles(count: usize) -> Vec<f64> {
    let small = [0.0, 5e-324, 3e-310, f64::MIN_POSITIVE, 0.5f64.next_down(), 0.5, 1.0, 1.5, 2.5];
    let large = [52, 63, 64].into_iter().flat_map(|place| [2f64.powi(place), 2f64.powi(place).next_down()]);
    let others = random().take(count).flat_map(|bits| [f64::from_bits(bits), (bits >> (bits % 64)) as f64 / 8.0]);
    let positive = small.into_iter().chain(large).chain([f64::MAX, f64::INFINITY, f64::NAN]).chain(others);
    positive.flat_map(|x| [x, -x]).collect()
}

#[test]
fn arithmetic_rounding_and_comparisons_agree_with_f64() {
    let cases: [(Operation, Exact); 18] = [
        (|a, b| a + b, |a, b| a + b),
        (|a, b| a - b, |a, b| a - b),
        (|a, b| a * b, |a, b| a * b),
        (|a, b| a / b, |a, b| a / b),
        (|a, b| a.min(b), |a, b| if a < b { a } else { b }),
        (|a, b| a.max(b), |a, b| if a > b { a } else { b }),
        (|a, b| one_if(a.eq(b)), |a, b| (a == b).into()),
        (|a, b| one_if(a.ne(b)), |a, b| (a != b).into()),
        (|a, b| one_if(a.lt(b)), |a, b| (a < b).into()),
        (|a, b| one_if(a.le(b)), |a, b| (a <= b).into()),
        (|a, _| -a, |a, _| -a),
        (|a, _| a.abs(), |a, _| a.abs()),
        (|a, _| a.sqrt(), |a, _| a.sqrt()),
        (|a, _| a.floor(), |a, _| a.floor()),
        (|a, _| a.ceil(), |a, _| a.ceil()),
        (|a, _| a.trunc(), |a, _| a.trunc()),
        (|a, _| a.round_even(), |a, _| a.round_ties_even()),
        (|a, _| Double::from_float(a.to_float()), |a, _| (a as f32).into()),
    ];
    for (case, (operation, exact)) in cases.into_iter().enumerate() {
        let function = built(operation);
        for (a, b) in pairs(&doubles(0)).chain(doubles(200).into_iter().zip(doubles(300).into_iter().rev())) {
            let found = f64::from_bits(function.call_wide(a.to_bits(), b.to_bits()));
            assert!(same(found, exact(a, b)), "case {case} of {a:e} and {b:e}");
        }
    }
}

#[test]
fn ldexp_undoes_frexp() {
    let split = Function::new(|[low, high]| {
        let (fraction, exponent) = Double { low, high }.frexp();
        vec![fraction.low, fraction.high, exponent]
    });
    let scale = built(|a, b| a.ldexp(b.low));
    for x in doubles(500) {
        let fraction = f64::from_bits(split.call_wide(x.to_bits(), 0));
        let exponent = split.call(&[x.to_bits() as u32, (x.to_bits() >> 32) as u32])[2];
        assert!(same(f64::from_bits(scale.call_wide(fraction.to_bits(), exponent.into())), x), "{x:e}");
        assert!(if x.is_finite() && x != 0.0 { (0.5..1.0).contains(&fraction.abs()) } else { exponent == 0 }, "{x:e}");
    }
}

#[test]
fn ldexp_spans_the_whole_range_and_rounds_once() {
    let scale = built(|a, b| a.ldexp(b.low));
    let cases = [(5e-324, 2097), (5e-324, i32::MAX), (f64::MAX, -2098), (f64::MAX, i32::MIN), (1f64.next_up(), -1075)];
    let found = cases.map(|(x, exponent)| f64::from_bits(scale.call_wide(x.to_bits(), exponent as u64)));
    assert_eq!(found, [2f64.powi(1023), f64::INFINITY, 5e-324, 0.0, 5e-324]);
}

#[test]
fn longs_convert_both_ways() {
    let unsigned = built(|Double { low, high }, _| Double::from_long(Long { low, high }, false));
    let signed = built(|Double { low, high }, _| Double::from_long(Long { low, high }, true));
    for x in integers(64, 2000) {
        assert_eq!([unsigned.call_wide(x, 0), signed.call_wide(x, 0)], [x as f64, x as i64 as f64].map(f64::to_bits));
    }
    let truncate = built(|a, _| {
        let Long { low, high } = a.to_long();
        Double { low, high }
    });
    for x in doubles(1000) {
        let wanted = if x.abs() < 2f64.powi(64) { x as i128 as u64 } else { 0 };
        assert_eq!(truncate.call_wide(x.to_bits(), 0), wanted, "{x:e}");
    }
}
