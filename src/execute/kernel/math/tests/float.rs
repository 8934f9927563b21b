use half::f16;

use super::*;
use crate::execute::kernel::math::float::*;

#[test]
fn ldexp_rounds_once() {
    let function = Function::new(|[x, exponent]| vec![ldexp(x.float(), exponent).bits()]);
    for x in floats(60) {
        for exponent in (-300..300).step_by(3).chain([i32::MIN, i32::MAX]) {
            let wanted = (f64::from(x) * 2f64.powi(exponent.clamp(-500, 500))) as f32;
            assert!(same(function.at([x, f32::from_bits(exponent as u32)]), wanted), "{x:e} by {exponent}");
        }
    }
    assert_eq!(unary(|x| ldexp(x, x.builder().word(100))).ops(), 1);
}

#[test]
fn frexp_splits_every_kind_of_float() {
    let function = Function::new(|[x]| {
        let (fraction, exponent) = frexp(x.float());
        vec![fraction.bits(), exponent]
    });
    for x in floats(5000) {
        let parts = function.call(&[x.to_bits()]);
        let (fraction, exponent) = (f32::from_bits(parts[0]), parts[1] as i32);
        assert!(same(f64::from(fraction) * 2f64.powi(exponent), x), "{x:e}");
        assert!(if x.is_finite() && x != 0.0 { (0.5..1.0).contains(&fraction.abs()) } else { exponent == 0 }, "{x:e}");
    }
}

#[test]
fn unsigned_integers_convert_both_ways() {
    let to_float = Function::new(|[x]| vec![uint_to_float(x).bits()]);
    for x in integers(32, 5000) {
        assert_eq!(to_float.call(&[x as u32]), [(x as f32).to_bits()]);
    }
    assert_eq!(Function::new(|[x]| vec![uint_to_float(x >> 1).bits()]).ops(), 2);
    let to_uint = Function::new(|[x]| vec![float_to_uint(x.float())]);
    for x in floats(2000).into_iter().chain(around_zero(5e9)) {
        let wanted = if (-2_147_483_648.0..4_294_967_296.0).contains(&x) { x as i64 as u32 } else { 1 << 31 };
        assert_eq!(to_uint.call(&[x.to_bits()]), [wanted], "{x:e}");
    }
}

#[test]
fn every_half_survives_the_trip_through_a_float() {
    let function = Function::new(|[half]| vec![half_to_float(half).bits(), float_to_half(half_to_float(half))]);
    for half in 0..=u16::MAX {
        let found = function.call(&[u32::from(half) | 0xA5A5_0000]);
        assert!(same(f32::from_bits(found[0]), f16::from_bits(half)), "{half:#x}");
        assert_eq!(found[1], u32::from(half));
    }
}

#[test]
fn floats_round_to_the_nearest_even_half() {
    let function = Function::new(|[x]| vec![float_to_half(x.float()), round_to_half(x.float()).bits()]);
    let tie_after = |half| (f16::from_bits(half).to_f32() + f16::from_bits(half + 1).to_f32()) / 2.0;
    let ties = (0..0x7BFF).step_by(11).chain([0x3FF]).map(tie_after).chain([65520.0]);
    for x in ties.flat_map(|tie| [tie.next_down(), tie, -tie, tie.next_up()]).chain(floats(5000)) {
        let (found, wanted) = (function.call(&[x.to_bits()]), f16::from_f32(x));
        assert!(same(f16::from_bits(found[0].try_into().unwrap()), wanted), "{x:e}");
        assert!(same(f32::from_bits(found[1]), wanted), "{x:e}");
    }
}
