//! The host's jobs, which `faer` does. A matrix of vectors that has no columns is not wanted.
//!
//! Each job scales its matrix, so that no square overflows, and refuses one that is not finite. `faer` does not
//! report every failure to converge, so all results are checked, by products with one vector.

mod general;

use bytemuck::Pod;
use faer::{
    Col, ColMut, ColRef, Mat, MatMut, MatRef, Par, Spec, c64,
    diag::DiagMut,
    dyn_stack::{MemBuffer, MemStack},
    linalg::{
        evd::{self, ComputeEigenvectors, SelfAdjointEvdParams},
        svd::{self, ComputeSvdVectors, SvdParams},
    },
    prelude::{Reborrow, ReborrowMut},
    traits::{ComplexField, math_utils as math},
};

pub use self::general::{general_complex, general_real};
use crate::host::Matrices;

pub trait Element: ComplexField<Real = f64> + Pod {}

impl Element for f64 {}
impl Element for c64 {}

/// A residual is about epsilon times the order and the norm. One above this is no rounding error.
fn largest_residual<T: Element>(a: MatRef<T>) -> f64 {
    30.0 * f64::EPSILON * a.nrows() as f64 * a.norm_l2()
}

/// Divides by a power of two near the largest element, and returns that. Gives `None` if an element is not finite.
fn normalise<T: Element>(mut a: MatMut<T>) -> Option<f64> {
    let exponent = a.is_all_finite().then(|| a.norm_max().log2().floor().clamp(-1000.0, 1000.0))?;
    scale(a.rb_mut(), (-exponent).exp2());
    Some(exponent.exp2())
}

fn scale<T: Element>(a: MatMut<T>, factor: f64) {
    a.col_iter_mut().flat_map(|it| it.iter_mut()).for_each(|it| *it = math::mul_real(it, &factor));
}

/// Clears a matrix of vectors, since `faer` expects zeros in a whole U. Gives `None` if the vectors are not wanted.
fn wanted<T: Element>(mut vectors: MatMut<T>) -> Option<MatMut<T>> {
    vectors.fill(math::zero());
    (vectors.ncols() > 0).then_some(vectors)
}

fn vector_mode<T>(vectors: &MatMut<T>) -> ComputeEigenvectors {
    if vectors.ncols() > 0 { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

/// Runs `solve`, and stores the real values that it finds, times the factor. `solve` gets the order up to which it is
/// to use QR iterations. Divide and conquer is faster for vectors but less robust, so it is tried first, and QR
/// iterations alone are the fallback.
fn with_values<T: Element>(
    values: MatMut<f64>,
    (factor, has_vectors): (f64, bool),
    mut solve: impl FnMut(ColMut<T>, usize) -> bool,
) -> bool {
    let mut found = Col::<T>::zeros(values.nrows());
    let mut thresholds = [128, values.nrows() + 128].into_iter().skip(usize::from(!has_vectors));
    let is_solved = thresholds.any(|it| solve(found.as_mut(), it) && found.is_all_finite());
    values
        .col_mut(0)
        .iter_mut()
        .zip(found.iter())
        .for_each(|(to, it)| *to = math::real(it) * factor);
    is_solved
}

/// Whether `A * V = U * S`, where U and V are orthonormal. Without them, whether the values have A's norm.
fn is_right<T: Element>(a: MatRef<T>, values: ColRef<T>, [u, v]: [MatRef<T>; 2]) -> bool {
    let (x, bound) = (probe::<T>(a.ncols()), largest_residual(a));
    if v.ncols() == 0 {
        return (values.norm_l2() - a.norm_l2()).abs() <= bound;
    }
    let is_orthonormal = |q: MatRef<T>| {
        let x = probe::<T>(q.ncols());
        (q.adjoint() * (q * &x) - &x).norm_l2() <= largest_residual(q)
    };
    let residual = a * (v * &x) - u.subcols(0, a.ncols()) * (values.as_diagonal() * &x);
    residual.norm_l2() <= bound && is_orthonormal(u) && is_orthonormal(v)
}

fn ascends<'a, T: Element>(values: impl Iterator<Item = &'a T>) -> bool {
    values.map(math::real).is_sorted()
}

/// `solve` is one of `faer`'s two routines for this Hermitian matrix.
fn eigenproblem<T: Element>(
    a: MatRef<T>,
    (values, factor): (MatMut<f64>, f64),
    mut vectors: MatMut<T>,
    solve: impl Fn(DiagMut<T>, Option<MatMut<T>>, &mut MemStack, Spec<SelfAdjointEvdParams, T>) -> bool,
) -> bool {
    with_values(values, (factor, vectors.ncols() > 0), |mut values, threshold| {
        let mut settings = Spec::<SelfAdjointEvdParams, T>::default();
        settings.recursion_threshold = threshold;
        let mut room = MemBuffer::new(evd::self_adjoint_evd_scratch(
            a.nrows(),
            vector_mode(&vectors),
            Par::Seq,
            settings,
        ));
        solve(
            values.rb_mut().as_diagonal_mut(),
            wanted(vectors.rb_mut()),
            MemStack::new(&mut room),
            settings,
        ) && ascends(values.rb().iter())
            && is_right(a, values.rb(), [vectors.rb(); 2])
    })
}

/// A vector with no special structure.
fn probe<T: Element>(length: usize) -> Col<T> {
    Col::from_fn(length, |index| math::from_f64(((index + 1) as f64).sin()))
}

/// Takes the lower triangle, the values and the vectors.
pub fn hermitian<T: Element>(mut matrices: Matrices) -> bool {
    let (mut a, values, vectors) = (matrices.take::<T>(), matrices.take(), matrices.take::<T>());
    for j in 0..a.nrows() {
        (0..j).for_each(|i| a[(i, j)] = math::conj(&a[(j, i)]));
        a[(j, j)] = math::from_real(&math::real(&a[(j, j)]));
    }
    let Some(factor) = normalise(a.rb_mut()) else { return false };
    eigenproblem(a.rb(), (values, factor), vectors, |values, vectors, room, settings| {
        evd::self_adjoint_evd(a.rb(), values, vectors, Par::Seq, room, settings).is_ok()
    })
}

/// Takes the diagonal, the subdiagonal with a spare element at its end, the values and the vectors.
pub fn tridiagonal(mut matrices: Matrices) -> bool {
    let [diagonal, beside, values, vectors] = [(); 4].map(|()| matrices.take::<f64>());
    let n = diagonal.nrows();
    let mut a = Mat::from_fn(n, n, |row, column| match row.abs_diff(column) {
        0 => diagonal[(row, 0)],
        1 => beside[(row.min(column), 0)],
        _ => 0.0,
    });
    let Some(factor) = normalise(a.as_mut()) else { return false };
    let beside = Col::from_fn(n, |row| if row + 1 < n { a[(row + 1, row)] } else { 0.0 });
    eigenproblem(a.as_ref(), (values, factor), vectors, |values, vectors, room, settings| {
        evd::tridiagonal_self_adjoint_evd(
            a.diagonal(),
            beside.as_diagonal(),
            values,
            vectors,
            Par::Seq,
            room,
            settings,
        )
        .is_ok()
    })
}

/// Takes a matrix with no fewer rows than columns, the values, U and V. Both or neither are wanted.
pub fn singular<T: Element>(mut matrices: Matrices) -> bool {
    let (mut a, values) = (matrices.take::<T>(), matrices.take());
    let [mut u, mut v] = [(); 2].map(|()| matrices.take::<T>());
    let (Some(factor), (m, n)) = (normalise(a.rb_mut()), a.shape()) else { return false };
    let mode = match u.ncols() {
        0 => ComputeSvdVectors::No,
        columns if columns == m => ComputeSvdVectors::Full,
        _ => ComputeSvdVectors::Thin,
    };
    with_values(values, (factor, u.ncols() > 0), |mut values, threshold| {
        let mut settings = Spec::<SvdParams, T>::default();
        settings.recursion_threshold = threshold;
        let mut room = MemBuffer::new(svd::svd_scratch(m, n, mode, mode, Par::Seq, settings));
        let (room, [left, right]) =
            (MemStack::new(&mut room), [u.rb_mut(), v.rb_mut()].map(wanted));
        svd::svd(a.rb(), values.rb_mut().as_diagonal_mut(), left, right, Par::Seq, room, settings)
            .is_ok()
            && ascends(values.rb().iter().rev())
            && is_right(a.rb(), values.rb(), [u.rb(), v.rb()])
    })
}
