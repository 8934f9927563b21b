use super::*;
use crate::execute::kernel::math::integer::*;

fn divisions<'b>(dividend: Word<'b>, divisor: Word<'b>) -> Vec<Word<'b>> {
    [udiv, urem, sdiv, srem, smod].map(|function| function(dividend, divisor)).to_vec()
}

fn exact_divisions(dividend: u32, divisor: u32) -> [u32; 5] {
    let divisor = if divisor == 0 { u32::MAX } else { divisor };
    let (a, b) = (i64::from(dividend as i32), i64::from(divisor as i32));
    [dividend / divisor, dividend % divisor, (a / b) as u32, (a % b) as u32, ((a % b + b) % b) as u32]
}

fn words(count: usize) -> Vec<u32> {
    integers(32, count).into_iter().map(|x| x as u32).collect()
}

#[test]
fn division_is_exact_for_every_kind_of_divisor_and_bound() {
    let dividends = words(10);
    for at_most in [u32::MAX, u32::MAX >> 1, 1_000_000, 65_535, 200] {
        let variable = Function::new(|[a, b]| divisions(a.umin(at_most), b));
        for divisor in words(20).into_iter().chain(3..30).chain([100, 255, 641, 1000]) {
            let constant = Function::new(|[a]| divisions(a.umin(at_most), a.builder.word(divisor)));
            // A reciprocal that is too coarse fails first just below the last multiple.
            let last = at_most - at_most % divisor.max(1);
            for dividend in dividends.iter().copied().chain([last.wrapping_sub(1), last]) {
                let wanted = exact_divisions(dividend.min(at_most), divisor);
                assert_eq!(variable.call(&[dividend, divisor]), wanted, "{dividend} / {divisor} up to {at_most}");
                assert_eq!(constant.call(&[dividend]), wanted, "{dividend} / {divisor} up to {at_most}");
            }
        }
    }
}

#[test]
fn a_small_dividend_needs_only_a_multiply_and_a_shift() {
    assert_eq!(Function::new(|[x]| vec![sdiv(x & 0xFFF, x.builder.word(7))]).ops(), 3);
}

#[test]
fn the_signed_high_product_is_exact() {
    let function = Function::new(|[a, b]| vec![smul_high(a, b)]);
    for (a, b) in pairs(&words(20)) {
        assert_eq!(function.call(&[a, b]), [((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32]);
    }
}

#[test]
fn bits_are_counted_reversed_and_found() {
    let function = Function::new(|[x]| vec![bit_count(x), bit_reverse(x), find_lsb(x), find_umsb(x), find_smsb(x)]);
    let top = |x: u32| x.checked_ilog2().unwrap_or(u32::MAX);
    for x in words(2000).into_iter().chain((0..32).flat_map(|place| [1 << place, u32::MAX >> place])) {
        let lowest = if x == 0 { u32::MAX } else { x.trailing_zeros() };
        let wanted = [x.count_ones(), x.reverse_bits(), lowest, top(x), top(if (x as i32) < 0 { !x } else { x })];
        assert_eq!(function.call(&[x]), wanted, "{x:#x}");
    }
}
