//! Compares float instructions with `rustc_apfloat` in every rounding and denormal mode. It also
//! tests LLVM's division sequence, and the error bounds of the approximate instructions.

use rustc_apfloat::{
    Float, FloatConvert, Round,
    ieee::{Double, Half, Single},
};

use crate::machine::evaluate;

/// In the order of MODE's field.
const ROUNDINGS: [Round; 4] =
    [Round::NearestTiesToEven, Round::TowardPositive, Round::TowardNegative, Round::TowardZero];

/// Mostly extreme exponents and fractions, which is where rounding goes wrong.
fn sample<F: Float>(random: &mut fastrand::Rng) -> F {
    let fraction_bits = F::PRECISION as u32 - 1;
    let (top, all) = (2 * F::MAX_EXP as u64 + 1, (1 << fraction_bits) - 1);
    let near = random.u64(..=u64::from(fraction_bits) + 2);
    let exponents =
        [0, near, top - near, top / 2, top / 2 + near, top / 2 - near, random.u64(..top)];
    let (any, shift) = (random.u64(..=all), random.u32(..fraction_bits));
    let fractions = [0, all, 1 << shift, all >> shift, all - (1 << shift), any >> shift, any, any];
    let [exponent, fraction] = [&exponents[..], &fractions].map(|of| *random.choice(of).unwrap());
    let sign = random.u64(..2) << (F::BITS - 1);
    F::from_bits((sign | exponent << fraction_bits | fraction).into())
}

/// The register that holds an `F` from `first` on.
fn register<F: Float>(first: usize) -> String {
    match F::BITS {
        16 => format!("v{first}.l"),
        32 => format!("v{first}"),
        _ => format!("v[{first}:{}]", first + 1),
    }
}

/// Runs `code` on `count` triples, which it finds from `v0`, `v2` and `v4` on.
fn results<F: Float, R: Float>(
    code: &str,
    count: usize,
) -> impl Iterator<Item = ([F; 3], R)> + use<F, R> {
    let mut random = fastrand::Rng::with_seed(1);
    let inputs: Vec<[F; 3]> = (0..count).map(|_| [(); 3].map(|()| sample(&mut random))).collect();
    let word =
        |input: &[F; 3], index: usize| (input[index / 2 % 3].to_bits() >> (index % 2 * 32)) as u32;
    let rows: Vec<_> =
        inputs.iter().map(|input| std::array::from_fn(|at| word(input, at))).collect();
    let outputs = evaluate(code, &rows).into_iter().map(|[low, high, ..]| {
        R::from_bits((u128::from(high) << 32 | u128::from(low)) & ((1 << R::BITS) - 1))
    });
    inputs.into_iter().zip(outputs)
}

fn compare<F: Float, R: Float>(code: &str, count: usize, model: impl Fn([F; 3]) -> R) {
    for (inputs, found) in results::<F, R>(code, count) {
        let wanted = model(inputs);
        assert!(
            found.to_bits() == wanted.to_bits() || found.is_nan() && wanted.is_nan(),
            "{code}\nof {:x?} is {:x}, not {:x}",
            inputs.map(F::to_bits),
            found.to_bits(),
            wanted.to_bits()
        );
    }
}

fn flushed<F: Float>(value: F, kept: bool) -> F {
    if value.is_denormal() && !kept { F::ZERO.copy_sign(value) } else { value }
}

/// Sets only the fields of MODE that should matter, and the others to something else.
fn in_every_mode<F: Float, R: Float>(code: &str, model: impl Fn([F; 3], Round) -> R) {
    let fields = |setting: usize, single: bool, wide: bool| {
        let field = |matters| if matters { setting } else { 3 - setting };
        field(single) | field(wide) << 2
    };
    for (index, rounding) in ROUNDINGS.into_iter().enumerate() {
        for denormals in 0..4 {
            let single = F::BITS == 32 && R::BITS == 32;
            let round = fields(index, F::BITS == 32 || R::BITS == 32, !single);
            let keep = fields(denormals, F::BITS == 32 || R::BITS == 32, !single);
            let code = format!("s_round_mode {round}; s_denorm_mode {keep}; {code}");
            compare::<F, R>(&code, 4000, |inputs| {
                let result = model(inputs.map(|x| flushed(x, denormals & 1 != 0)), rounding);
                flushed(result, denormals & 2 != 0)
            });
        }
    }
}

fn arithmetic<F: Float>() {
    let ([d, a, b, c], bits) = ([8, 0, 2, 4].map(register::<F>), F::BITS);
    let check = |code: String, model: fn([F; 3], Round) -> F| in_every_mode(&code, model);
    check(format!("v_add_f{bits} {d}, {a}, {b}"), |[a, b, _], round| a.add_r(b, round).value);
    check(format!("v_mul_f{bits} {d}, -{a}, {b}"), |[a, b, _], round| (-a).mul_r(b, round).value);
    check(format!("v_fma_f{bits} {d}, {a}, {b}, |{c}|"), |[a, b, c], round| {
        a.mul_add_r(b, c.abs(), round).value
    });
    // The product less its own rounding cancels all of the leading bits.
    let residue = format!("v_mul_f{bits} {c}, {a}, {b}; v_fma_f{bits} {d}, {a}, {b}, -{c}");
    for (index, round) in ROUNDINGS.into_iter().enumerate() {
        compare::<F, F>(&format!("s_round_mode {}; {residue}", 5 * index), 4000, |[a, b, _]| {
            a.mul_add_r(b, -a.mul_r(b, round).value, round).value
        });
    }
    for scale in [-2000, -20, 3, 2000] {
        let code = format!("v_ldexp_f{bits} {d}, {a}, {scale}");
        in_every_mode::<F, F>(&code, |[a, ..], round| a.scalbn_r(scale, round));
    }
    check(format!("v_rndne_f{bits} {d}, {a}"), |[a, ..], _| {
        a.round_to_integral(ROUNDINGS[0]).value
    });
    check(format!("v_floor_f{bits} {d}, {a}"), |[a, ..], _| {
        a.round_to_integral(ROUNDINGS[2]).value
    });
    check(format!("v_frexp_mant_f{bits} {d}, {a}"), |[a, ..], _| a.frexp(&mut 0));
}

#[test]
fn f16_arithmetic_is_exact_in_every_mode() {
    arithmetic::<Half>();
}

#[test]
fn f32_arithmetic_is_exact_in_every_mode() {
    arithmetic::<Single>();
}

#[test]
fn f64_arithmetic_is_exact_in_every_mode() {
    arithmetic::<Double>();
}

#[test]
fn conversions_are_exact_in_every_mode() {
    fn between<F: FloatConvert<R>, R: Float>() {
        let (to, from) = (register::<R>(8), register::<F>(0));
        let code = format!("v_cvt_f{}_f{} {to}, {from}", R::BITS, F::BITS);
        in_every_mode::<F, R>(&code, |[a, ..], round| a.convert_r(round, &mut false).value);
    }
    between::<Single, Half>();
    between::<Half, Single>();
    between::<Double, Single>();
    between::<Single, Double>();
    for (index, round) in ROUNDINGS.into_iter().enumerate() {
        compare(
            &format!("s_round_mode {index}; v_cvt_f32_i32 v8, v0"),
            4000,
            |[a, ..]: [Single; 3]| Single::from_i128_r((a.to_bits() as i32).into(), round).value,
        );
        let code = format!("s_round_mode {}; v_cvt_f16_u16 v8.l, v0.l", index << 2);
        compare(&code, 4000, |[a, ..]: [Half; 3]| Half::from_u128_r(a.to_bits(), round).value);
    }
}

/// What LLVM emits for `fdiv`, which AMD documents as correctly rounded.
fn division<F: Float>() {
    let [result, n, d, scaled_d, scaled_n, r, e, q] =
        [8, 0, 2, 12, 14, 16, 18, 20].map(register::<F>);
    let f = format!("f{}", F::BITS);
    let refine_reciprocal =
        format!("v_fma_{f} {e}, -{scaled_d}, {r}, 1.0; v_fma_{f} {r}, {e}, {r}, {r}");
    let residue = format!("v_fma_{f} {e}, -{scaled_d}, {q}, {scaled_n}");
    let (more_reciprocal, more_quotient) = match F::BITS {
        32 => (String::new(), format!("v_fma_{f} {q}, {e}, {r}, {q}; {residue}")),
        _ => (refine_reciprocal.clone(), String::new()),
    };
    let code = format!(
        "v_div_scale_{f} {scaled_d}, null, {d}, {d}, {n}
         v_div_scale_{f} {scaled_n}, vcc_lo, {n}, {d}, {n}
         v_rcp_{f} {r}, {scaled_d}; s_waitcnt_depctr 0xfff; {refine_reciprocal}; {more_reciprocal}
         v_mul_{f} {q}, {scaled_n}, {r}; {residue}; {more_quotient}
         v_div_fmas_{f} {q}, {e}, {r}, {q}; v_div_fixup_{f} {result}, {q}, {d}, {n}"
    );
    compare::<F, F>(&code, 500_000, |[n, d, _]| (n / d).value);
}

#[test]
fn f32_division_is_correctly_rounded_at_every_exponent() {
    division::<Single>();
}

#[test]
fn f64_division_is_correctly_rounded_at_every_exponent() {
    division::<Double>();
}

#[test]
fn f32_approximations_are_within_one_unit_and_not_always_nearest() {
    type Model = fn(f64) -> f64;
    let functions: [(&str, Model); 5] = [
        ("rcp", f64::recip),
        ("sqrt", f64::sqrt),
        ("rsq", |x| x.sqrt().recip()),
        ("exp", f64::exp2),
        ("log", f64::log2),
    ];
    let host = |value: Single| f32::from_bits(flushed(value, false).to_bits() as u32);
    for (name, model) in functions {
        let errors = results::<Single, Single>(&format!("v_{name}_f32 v8, v0"), 20_000).map(
            |([a, ..], found)| {
                assert!(!found.is_denormal(), "{name} of {a} is denormal");
                let nearest = model(host(a).into()) as f32;
                let nearest = host(Single::from_bits(nearest.to_bits().into()));
                assert_eq!(found.is_nan(), nearest.is_nan(), "{name} of {a}");
                let least = nearest.abs() == f32::MIN_POSITIVE;
                if found.is_nan() || least {
                    0
                } else {
                    host(found).to_bits().abs_diff(nearest.to_bits())
                }
            },
        );
        assert_eq!(errors.max(), Some(1), "{name}");
    }
}

#[test]
fn the_f64_reciprocal_has_only_its_documented_precision() {
    let errors =
        results::<Double, Double>("v_rcp_f64 v[8:9], v[0:1]", 20_000).map(|([a, ..], found)| {
            let wanted = (Double::from_u128(1).value / a).value;
            if a.is_nan() { 0 } else { found.to_bits().abs_diff(wanted.to_bits()) }
        });
    assert!((1 << 28..1 << 29).contains(&errors.max().unwrap()));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_host_thread_that_flushes_denormals_changes_no_result() {
    let flushing = std::thread::spawn(|| {
        // SAFETY: sets FTZ and DAZ as `-ffast-math` does, on a thread that only runs the emulator.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &0x9fc0u32) };
        evaluate("v_add_f32 v8, v0, v0", &[[1; 8]])[0][0]
    });
    assert_eq!(flushing.join().unwrap(), 2);
}
