use std::f32::consts::{FRAC_PI_2, PI};

use super::*;
use crate::execute::kernel::math::trigonometric::*;

#[test]
fn circular_functions_are_accurate_far_from_zero() {
    unary(sin).sweep(f64::sin, around_zero(1e4).chain(between(-1e5, 1e5)), ABSOLUTE, 2e-7);
    unary(cos).sweep(f64::cos, around_zero(1e4).chain(between(-1e4, 1e4)), ABSOLUTE, 2.5e-7);
    unary(sin).sweep(f64::sin, between(1e5, 1e6), ABSOLUTE, 2e-6);
    unary(cos).sweep(f64::cos, between(1e4, 1e6), ABSOLUTE, 2e-6);
    unary(sin).sweep(f64::sin, around_zero(PI), ULP, 2.5);
    unary(tan).sweep(f64::tan, around_zero(PI).chain([FRAC_PI_2]), ULP, 4.0);
    // Far out, what the reduction loses shows next to a zero or a pole, so the error counts as an angle.
    unary(tan).sweep(f64::tan, between(-1e4, 1e4), |_, exact| 1.0 + exact * exact, 2.5e-7);
}

#[test]
fn circular_functions_stay_in_range_for_every_finite_angle() {
    let (sin, cos, tan) = (unary(sin), unary(cos), unary(tan));
    for x in around_zero(f32::MAX).chain(between(1.57, 1.572)) {
        assert!(sin.at([x]).abs() <= 1.0 && cos.at([x]).abs() <= 1.0 && tan.at([x]).is_finite(), "{x}");
    }
}

#[test]
fn circular_functions_have_their_special_values() {
    unary(sin).gives(&[(0.0, 0.0), (FRAC_PI_2, 1.0), (-FRAC_PI_2, -1.0), (INF, NAN), (-INF, NAN)]);
    unary(cos).gives(&[(0.0, 1.0), (PI, -1.0), (2.0 * PI, 1.0), (INF, NAN), (-INF, NAN)]);
    unary(tan).gives(&[(0.0, 0.0), (INF, NAN), (-INF, NAN)]);
}

#[test]
fn inverse_functions_have_a_small_relative_error() {
    unary(asin).sweep(f64::asin, around_zero(1.0), ULP, 4.0);
    unary(acos).sweep(f64::acos, around_zero(1.0), ULP, 5.0);
    unary(atan).sweep(f64::atan, around_zero(f32::MAX), ULP, 14.0);
    unary(atan).sweep(f64::atan, around_zero(f32::MAX), ABSOLUTE, 8e-7);
}

#[test]
fn inverse_functions_have_their_special_values() {
    unary(asin).gives(&[(0.0, 0.0), (1.0, FRAC_PI_2), (-1.0, -FRAC_PI_2), (1f32.next_up(), NAN), (-INF, NAN)]);
    unary(acos).gives(&[(1.0, 0.0), (0.0, FRAC_PI_2), (-1.0, PI), (1f32.next_up(), NAN), (-INF, NAN)]);
    unary(atan).gives(&[(0.0, 0.0), (INF, FRAC_PI_2), (-INF, -FRAC_PI_2)]);
}

#[test]
fn atan2_agrees_with_c_in_every_quadrant_and_on_every_axis() {
    let function = binary(atan2);
    let circle = between(-PI, PI).map(f32::sin_cos);
    for (y, x) in pairs(&floats(60)).chain(circle) {
        let (found, wanted) = (function.at([y, x]), f64::from(y).atan2(x.into()));
        let close = (f64::from(found) - wanted).abs() <= (14.0 * ULP(0.0, wanted)).min(1e-6);
        assert!(close || found.is_nan() && wanted.is_nan(), "{found} for {wanted} at ({x}, {y})");
    }
    assert!(same(function.at([0.0, 0.0]), 0.0));
}

#[test]
fn the_hot_functions_stay_short() {
    let both = Function::new(|[x]| vec![sin(x.float()).bits(), cos(x.float()).bits()]);
    assert_eq!([unary(sin).ops(), unary(cos).ops(), both.ops()], [14, 12, 20]);
}
