//! Short transforms in a thread's registers.

use kernels::Value;

use crate::tables::root;

/// The discrete Fourier transform of these values.
pub fn transform(x: &[Value]) -> Vec<Value> {
    let n = x.len();
    match (2..n).find(|&factor| n.is_multiple_of(factor)) {
        _ if n == 1 => x.into(),
        _ if n == 2 => vec![x[0] + x[1], x[0] - x[1]],
        Some(_) if n > 4 && n.is_multiple_of(4) => of_composite(x, 4),
        Some(factor) => of_composite(x, factor),
        None => of_odd_prime(x),
    }
}

/// One step of Cooley and Tukey's method, by decimation in time.
fn of_composite(x: &[Value], factor: usize) -> Vec<Value> {
    let (n, rest) = (x.len(), x.len() / factor);
    let part = |start| transform(&Vec::from_iter(x[start..].iter().copied().step_by(factor)));
    let parts = Vec::from_iter((0..factor).map(part));
    let across = |k| Vec::from_iter((0..factor).map(|j| turned(parts[j][k], j * k, n)));
    let results = Vec::from_iter((0..rest).map(|k| transform(&across(k))));
    (0..n).map(|k| results[k % rest][k / rest]).collect()
}

/// The terms for `j` and `n - j` share their cosine and their sine, and so do those two results.
fn of_odd_prime(x: &[Value]) -> Vec<Value> {
    let (n, real) = (x.len(), x[0].ty().real());
    let pairs = Vec::from_iter((1..=n / 2).map(|j| (j, x[j] + x[n - j], x[j] - x[n - j])));
    let mut results = vec![pairs.iter().fold(x[0], |sum, pair| sum + pair.1); n];
    let add_scaled = |sum: Value, term: Value, factor: f64| {
        Value::complex(term.re().mul_add(factor, sum.re()), term.im().mul_add(factor, sum.im()))
    };
    for k in 1..=n / 2 {
        let w = |j: usize| root((j * k) as u64, n as u64);
        let even = pairs.iter().fold(x[0], |sum, &(j, term, _)| add_scaled(sum, term, w(j).re));
        let first = pairs[0].2 * real.value(w(1).im);
        let odd =
            pairs[1..].iter().fold(first, |sum, &(j, _, term)| add_scaled(sum, term, w(j).im));
        let odd = turned(odd, 3, 4);
        (results[k], results[n - k]) = (even + odd, even - odd);
    }
    results
}

/// `x * root(k, n)`. Quarter turns are exact, and need no arithmetic.
fn turned(x: Value, k: usize, n: usize) -> Value {
    if (4 * k).is_multiple_of(n) {
        return (0..4 * k / n).fold(x, |it, _| Value::complex(it.im(), -it.re()));
    }
    let (w, real) = (root(k as u64, n as u64), x.ty().real());
    x * Value::complex(real.value(w.re), real.value(w.im))
}
