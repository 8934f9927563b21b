use super::*;
use crate::execute::kernel::math::exponential::*;

/// Vulkan's bound for an exponential.
const EXPONENTIAL: Unit = |x, exact| (3.0 + 2.0 * x.abs()) * ULP(x, exact);

#[test]
fn exponentials_are_within_vulkans_bound() {
    unary(exp2).sweep(f64::exp2, between(-126.0, 127.9999).chain(around_zero(2.0)), ULP, 2.9);
    unary(exp).sweep(f64::exp, between(-87.3, 88.72).chain(around_zero(2.0)), EXPONENTIAL, 1.0);
}

#[test]
fn exponentials_saturate() {
    for function in [exp, exp2] {
        unary(function).gives(&[(0.0, 1.0), (128.0, INF), (1e30, INF), (INF, INF), (-126.5, 0.0), (-INF, 0.0)]);
    }
}

#[test]
fn powers_of_two_are_exact_both_ways() {
    for exponent in -126..128 {
        unary(exp2).gives(&[(exponent as f32, 2f32.powi(exponent))]);
        unary(log2).gives(&[(2f32.powi(exponent), exponent as f32)]);
    }
}

#[test]
fn logarithms_are_within_vulkans_bound() {
    let inputs = || binades(f32::MIN_POSITIVE, f32::MAX).chain(binades(0.2, 5.0));
    for (function, exact) in [(unary(log2), f64::log2 as fn(f64) -> f64), (unary(log), f64::ln)] {
        function.sweep(exact, inputs().filter(|x| !(0.5..=2.0).contains(x)), ULP, 2.0);
        // Vulkan asks only for an absolute 2⁻²¹ here, but the relative error is small too.
        function.sweep(exact, binades(0.5, 2.0), ULP, 10.0);
        function.sweep(exact, binades(0.5, 2.0), ABSOLUTE, 1.5e-7);
    }
}

#[test]
fn logarithms_have_their_special_values() {
    for function in [unary(log), unary(log2)] {
        function.gives(&[(1.0, 0.0), (0.0, -INF), (-0.0, -INF), (1e-40, -INF), (INF, INF)]);
        function.gives(&[(-1e-40, NAN), (-1.0, NAN), (-INF, NAN)]);
    }
}

/// What an exponential of a product with a logarithm may be off by, relatively.
fn power_bound(x: f64, y: f64) -> f64 {
    (3.0 + 4.0 * (y * x.log2()).abs()) * f64::from(f32::EPSILON)
}

#[test]
fn powers_are_accurate_for_variable_and_constant_exponents() {
    let variable = binary(pow);
    for y in [-7.0, -2.5, -1.0, -0.5, 0.0, 0.4545, 0.5, 1.0, 1.5, 2.0, 2.2, 3.0, 5.0, 31.0, 32.0, 255.5, 300.0] {
        let constant = Function::new(|[x]| vec![pow(x.float(), x.builder.float(y)).bits()]);
        for x in binades(1e-3, 1e3).step_by(23) {
            let exact = f64::from(x).powf(y.into());
            if (1e-37..1e37).contains(&exact) {
                let error = |found: f32| (f64::from(found) / exact - 1.0).abs();
                let bound = power_bound(x.into(), y.into());
                assert!(error(variable.at([x, y])) <= bound, "{x} to the {y}");
                assert!(error(constant.at([x])) <= bound + f64::from(y.abs() * f32::EPSILON), "{x} to the {y}");
            }
        }
    }
}

#[test]
fn powers_have_their_special_values() {
    let function = binary(pow);
    for other in floats(100) {
        assert_eq!(function.at([other, 0.0]), 1.0);
        assert!(same(function.at([1.0, other]), if other.is_nan() { NAN } else { 1.0 }));
        assert!(other == 0.0 || function.at([-2.0, other]).is_nan() && function.at([NAN, other]).is_nan());
    }
    let cases = [[0.0, 1e-9], [-0.0, 2.2], [0.0, -1.0], [INF, 0.1], [INF, -0.1], [0.5, INF], [2.0, INF], [2.0, 10.0]];
    assert_eq!(cases.map(|case| function.at(case)), [0.0, 0.0, INF, INF, 0.0, 0.0, INF, 1024.0]);
}

#[test]
fn a_small_constant_power_is_a_product() {
    let fifth = unary(|x| pow(x, x.builder().float(5.0)));
    assert_eq!((fifth.ops(), fifth.at([-2.0])), (3, -32.0));
    assert_eq!(unary(|x| pow(x, x.builder().float(0.5))).ops(), 1);
    unary(|x| pow(x, x.builder().float(NAN))).gives(&[(2.0, NAN)]);
}

#[test]
fn the_inverse_root_is_within_vulkans_bound() {
    unary(inverse_sqrt).sweep(|x| x.sqrt().recip(), binades(1e-45, f32::MAX), ULP, 1.5);
    unary(inverse_sqrt).gives(&[(4.0, 0.5), (0.0, INF), (-0.0, -INF), (INF, 0.0), (-1.0, NAN)]);
}

#[test]
fn hyperbolic_functions_are_accurate_from_zero_to_their_overflow() {
    unary(sinh).sweep(f64::sinh, around_zero(89.4), EXPONENTIAL, 1.0);
    unary(cosh).sweep(f64::cosh, around_zero(89.4), EXPONENTIAL, 1.0);
    unary(tanh).sweep(f64::tanh, around_zero(f32::MAX), ULP, 7.0);
    unary(asinh).sweep(f64::asinh, around_zero(f32::MAX), ULP, 9.0);
    unary(acosh).sweep(f64::acosh, binades(1.1, f32::MAX), ULP, 5.0);
    unary(acosh).sweep(f64::acosh, between(1.0, 1.1), ABSOLUTE, 2e-7);
    unary(atanh).sweep(f64::atanh, around_zero(1f32.next_down()), ULP, 4.0);
}

#[test]
fn hyperbolic_functions_have_their_special_values() {
    unary(sinh).gives(&[(0.0, 0.0), (90.0, INF), (-INF, -INF)]);
    unary(cosh).gives(&[(0.0, 1.0), (90.0, INF), (-INF, INF)]);
    unary(tanh).gives(&[(0.0, 0.0), (100.0, 1.0), (-INF, -1.0)]);
    unary(asinh).gives(&[(0.0, 0.0), (INF, INF), (-INF, -INF)]);
    unary(acosh).gives(&[(1.0, 0.0), (INF, INF), (0.99, NAN), (0.0, NAN), (-1.0, NAN), (-1e30, NAN), (-INF, NAN)]);
    unary(atanh).gives(&[(0.0, 0.0), (1.0, INF), (-1.0, -INF), (1.01, NAN), (-1e30, NAN), (INF, NAN)]);
}

#[test]
fn the_hot_functions_stay_short() {
    assert_eq!([unary(exp2).ops(), unary(log2).ops(), binary(pow).ops()], [12, 18, 35]);
}
