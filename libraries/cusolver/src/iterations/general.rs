//! The eigenvalues and right eigenvectors of a general matrix.

use faer::{
    Col, ColMut, ColRef, Mat, MatMut, MatRef, Par, Scale, c64,
    dyn_stack::{MemBuffer, MemStack},
    linalg::evd::{self, ComputeEigenvectors},
    prelude::{Reborrow, ReborrowMut},
    traits::math_utils as math,
};

use super::{Element, largest_residual, normalise, probe, vector_mode, wanted};
use crate::host::Matrices;

type Solver<T> = fn(MatRef<T>, ColMut<c64>, MatMut<c64>) -> bool;

/// Finds the complex eigenvalues and the right eigenvectors, by trying each of the `solvers` in turn.
///
/// The vectors of a repeated eigenvalue can overflow in `faer`. Then a change as small as a rounding error
/// separates the values. An imaginary part that is not zero comes out as at least `least_imaginary`.
fn general<T: Element>(
    mut a: MatMut<T>,
    mut values: MatMut<c64>,
    mut vectors: MatMut<c64>,
    solvers: &[Solver<T>],
    least_imaginary: f64,
) -> bool {
    let (Some(factor), n) = (normalise(a.rb_mut()), a.nrows()) else { return false };
    let complex = Mat::from_fn(n, n, |row, column| {
        c64::new(math::real(&a[(row, column)]), math::imag(&a[(row, column)]))
    });
    let is_solved = [0.0, 1.0, 8.0].into_iter().any(|roundings| {
        let noise =
            |row, column| (((row + n * column) as f64).powi(2)).sin() * roundings * f64::EPSILON;
        let changed = Mat::from_fn(n, n, |row, column| {
            math::add(&a[(row, column)], &math::from_f64(noise(row, column)))
        });
        solvers.iter().any(|solve| {
            values.fill(f64::NAN.into());
            solve(changed.as_ref(), values.rb_mut().col_mut(0), vectors.rb_mut())
                && finish(complex.as_ref(), values.rb().col(0), vectors.rb_mut())
        })
    });
    for value in values.col_mut(0).iter_mut() {
        let least = if value.im == 0.0 { 0.0 } else { least_imaginary };
        let imaginary = (value.im * factor).abs().max(least).copysign(value.im);
        *value = c64::new(value.re * factor, imaginary);
    }
    is_solved
}

/// The vectors are in LAPACK's form: those of a conjugate pair are the real and the imaginary part of the first.
/// Only the values tell the caller which columns are pairs, so no imaginary part may underflow in the caller's precision.
pub fn general_real<const IS_SINGLE: bool>(mut matrices: Matrices) -> bool {
    let least = if IS_SINGLE { 0_f32.next_up().into() } else { 0_f64.next_up() };
    let (a, mut values, mut packed) =
        (matrices.take::<f64>(), matrices.take::<c64>(), matrices.take::<f64>());
    let mut vectors = Mat::zeros(packed.nrows(), packed.ncols());
    let is_solved =
        general(a, values.rb_mut(), vectors.as_mut(), &[solve_real, solve_as_complex], least);
    for (row, column) in
        (0..vectors.ncols()).flat_map(|column| (0..vectors.nrows()).map(move |row| (row, column)))
    {
        let element = vectors[(row, column)];
        packed[(row, column)] = if values[(column, 0)].im < 0.0 { -element.im } else { element.re };
    }
    is_solved
}

fn solve_real(a: MatRef<f64>, mut values: ColMut<c64>, mut vectors: MatMut<c64>) -> bool {
    let (n, mut packed) = (a.nrows(), Mat::zeros(a.nrows(), vectors.ncols()));
    let mut room = general_room::<f64>(n, vector_mode(&vectors));
    let [mut re, mut im] = [(); 2].map(|()| Col::full(n, f64::NAN));
    let ([s_re, s_im], room) =
        ([&mut re, &mut im].map(|it| it.as_diagonal_mut()), MemStack::new(&mut room));
    let is_solved = evd::evd_real(
        a,
        s_re,
        s_im,
        None,
        wanted(packed.as_mut()),
        Par::Seq,
        room,
        Default::default(),
    )
    .is_ok();
    let mut j = 0;
    while j < n {
        let is_pair = im[j] != 0.0 && j + 1 < n;
        for (column, sign) in [(j, 1.0), (j + 1, -1.0)].into_iter().take(1 + usize::from(is_pair)) {
            values[column] = c64::new(re[j], sign * im[j].abs());
            for row in 0..packed.ncols() {
                let imaginary =
                    if is_pair { packed[(row, j + 1)] * sign * im[j].signum() } else { 0.0 };
                vectors[(row, column)] = c64::new(packed[(row, j)], imaginary);
            }
        }
        j += 1 + usize::from(is_pair);
    }
    is_solved
}

/// `faer`'s real solver loses accuracy in the vectors of tiny conjugate pairs. This takes only the values from it,
/// and for each the complex solver's vector whose value is nearest.
fn solve_as_complex(a: MatRef<f64>, mut values: ColMut<c64>, mut vectors: MatMut<c64>) -> bool {
    let (n, columns) = (a.nrows(), vectors.ncols());
    let (mut others, mut of_others) = (Col::zeros(n), Mat::zeros(n, columns));
    let complex = Mat::from_fn(n, n, |row, column| a[(row, column)].into());
    let is_solved = solve_real(a, values.rb_mut(), vectors.rb_mut())
        && solve_complex(complex.as_ref(), others.as_mut(), of_others.as_mut());
    let mut unused = Vec::from_iter(0..n);
    for j in 0..columns {
        let distance = |&it: &usize| (others[unused[it]] - values[j]).norm();
        let nearest = (0..unused.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let mut vector =
            of_others.col(unused.swap_remove(nearest.expect("there are as many"))).to_owned();
        normalise_vector(vector.as_mut());
        for row in 0..n {
            vectors[(row, j)] = match values[j].im {
                0.0 => vector[row].re.into(),
                ..0.0 => vectors[(row, j - 1)].conj(),
                _ => vector[row],
            };
        }
    }
    is_solved
}

pub fn general_complex(mut matrices: Matrices) -> bool {
    let [a, values, vectors] = [(); 3].map(|()| matrices.take::<c64>());
    general(a, values, vectors, &[solve_complex], 0.0)
}

fn solve_complex(a: MatRef<c64>, values: ColMut<c64>, vectors: MatMut<c64>) -> bool {
    let mut room = general_room::<c64>(a.nrows(), vector_mode(&vectors));
    let room = MemStack::new(&mut room);
    evd::evd_cplx(
        a,
        values.as_diagonal_mut(),
        None,
        wanted(vectors),
        Par::Seq,
        room,
        Default::default(),
    )
    .is_ok()
}

fn general_room<T: Element>(n: usize, mode: ComputeEigenvectors) -> MemBuffer {
    MemBuffer::new(evd::evd_scratch::<T>(
        n,
        ComputeEigenvectors::No,
        mode,
        Par::Seq,
        Default::default(),
    ))
}

/// Gives a vector the norm 1 and a real largest element, as LAPACK does.
fn normalise_vector(mut vector: ColMut<c64>) {
    let largest = (0..vector.nrows())
        .max_by(|&i, &j| vector[i].norm().total_cmp(&vector[j].norm()))
        .unwrap_or(0);
    let turn = vector[largest].conj() / vector[largest].norm() / vector.norm_l2();
    vector *= Scale(turn);
    vector[largest].im = 0.0;
}

/// Normalises the vectors, and returns whether they and the values are right.
fn finish(a: MatRef<c64>, found: ColRef<c64>, mut vectors: MatMut<c64>) -> bool {
    vectors.rb_mut().col_iter_mut().for_each(normalise_vector);
    let x = probe::<c64>(a.nrows());
    let residual = match vectors.ncols() {
        0 => (found.sum() - a.diagonal().column_vector().sum()).norm(),
        _ => (a * (vectors.rb() * &x) - vectors.rb() * (found.as_diagonal() * &x)).norm_l2(),
    };
    residual <= largest_residual(a)
}
