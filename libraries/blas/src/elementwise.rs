//! The routines that compute each element of a matrix on its own.

use std::hash::{Hash, Hasher};

use kernels::*;

use crate::{
    Band, Matrix, PassedMatrix, PassedScalar, Scalar, Structured,
    operands::PassedStructured,
    product::{Input, Load},
};

/// What a thread does with its element.
pub(crate) trait Elementwise: Hash + 'static {
    fn name(&self) -> String;

    fn apply(&self, batch: Value, row: Value, column: Value);
}

#[derive(Hash)]
struct EachElement<T> {
    sizes: [Value; 2],
    tiles: [Value; 2],
    /// A block has two to the power of this many rows.
    row_bits: Value,
    work: T,
}

impl<T: Elementwise> Kernel for EachElement<T> {
    fn name(&self) -> String {
        self.work.name()
    }

    fn body(&self) {
        let (index, [down, across], bits) = (block_idx(), self.tiles, self.row_bits);
        let within = thread_idx() >> bits;
        let row = ((index % down).to(Type::I64) << bits) + (thread_idx() - (within << bits));
        let column = ((index / down % across).to(Type::I64) << (-bits + THREADS.ilog2())) + within;
        when(row.lt(self.sizes[0]) & column.lt(self.sizes[1]), || {
            self.work.apply(index / down / across, row, column)
        });
    }
}

/// Runs on each element of a batch of `m` by `n` matrices. Blocks are tall if all `matrices` have contiguous
/// columns, and else square, so that they use most of each cache line either way.
pub(crate) fn for_each_element<T: Elementwise>(
    queue: &Queue,
    [m, n, batches]: [i64; 3],
    matrices: &[Matrix],
    work: impl FnOnce(&mut Arguments) -> T,
) -> Result<(), Error> {
    let is_tall = n == 1 || matrices.iter().all(|it| it.has_contiguous_columns());
    let height = (m.min(if is_tall { THREADS.into() } else { 16 }) as u32).next_power_of_two();
    let tiles = [blocks_for(m, height), blocks_for(n, THREADS / height)];
    queue.launch(tiles[0].saturating_mul(tiles[1]).saturating_mul(batches), |pass| EachElement {
        sizes: [m, n].map(|it| pass.long(it)),
        tiles: tiles.map(|it| pass.int(it as i32)),
        row_bits: pass.int(height.ilog2() as i32),
        work: work(pass),
    })
}

struct Closure<A, F> {
    name: &'static str,
    arguments: A,
    body: F,
}

/// The closure needs no hash, because it captures nothing, and its type is part of the kernel's key.
impl<A: Hash, F> Hash for Closure<A, F> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.arguments.hash(state);
    }
}

impl<A: Hash + Clone + 'static, F: Fn(A, [Value; 3]) + 'static> Elementwise for Closure<A, F> {
    fn name(&self) -> String {
        self.name.into()
    }

    fn apply(&self, batch: Value, row: Value, column: Value) {
        (self.body)(self.arguments.clone(), [row, column, batch]);
    }
}

/// [`Queue::for_each`] over a batch of matrices like `like`. The body gets a row, a column and a batch index.
pub fn each_element<A: Hash + Clone + 'static, F: Fn(A, [Value; 3]) + 'static>(
    queue: &Queue,
    name: &'static str,
    (sizes, like): ([i64; 3], &[Matrix]),
    pass: impl FnOnce(&mut Arguments) -> A,
    body: F,
) -> Result<(), Error> {
    const { assert!(size_of::<F>() == 0, "the body of a kernel captures something") };
    for_each_element(queue, sizes, like, |arguments| Closure {
        name,
        arguments: pass(arguments),
        body,
    })
}

/// Copies a band, and converts it. A view that conjugates does so on either side.
pub fn copy(
    queue: &Queue,
    sizes: [i64; 3],
    band: Band,
    from: Matrix,
    to: Matrix,
) -> Result<(), Error> {
    let pass = |pass: &mut _| (band.pass(pass), [from, to].map(|it| it.pass_strided(pass)));
    each_element(
        queue,
        "copy_matrix",
        (sizes, &[from, to]),
        pass,
        |(band, matrices), [row, column, batch]| {
            let [from, to] = matrices.map(|it| it.in_batch(batch));
            when(band.holds(row, column), || to.set(row, column, to.finish(from.get(row, column))));
        },
    )
}

/// Sets the diagonals of some matrices to a number, and all other elements to zero.
pub fn set_diagonal(queue: &Queue, sizes: [i64; 3], number: i32, c: Matrix) -> Result<(), Error> {
    let pass = |pass: &mut Arguments| (pass.int(number), c.pass_strided(pass));
    each_element(queue, "set_diagonal", (sizes, &[c]), pass, |(number, c), [row, column, batch]| {
        c.in_batch(batch).set(row, column, row.eq(column).select(number, 0).to(c.ty().widened()));
    })
}

/// `C = alpha * A + beta * B`, in the type of `alpha`. A matrix is not read if its factor is zero. `sizes`
/// are the rows, the columns and the number of matrices.
pub fn add(
    queue: &Queue,
    sizes: [i64; 3],
    terms: [(Scalar, Matrix); 2],
    c: Matrix,
) -> Result<(), Error> {
    for_each_element(queue, sizes, &[terms[0].1, terms[1].1, c], |pass| Add {
        terms: terms.map(|(factor, matrix)| (factor.pass(pass), matrix.pass_strided(pass))),
        c: c.pass_strided(pass),
    })
}

#[derive(Hash)]
struct Add {
    terms: [(PassedScalar, PassedMatrix); 2],
    c: PassedMatrix,
}

impl Elementwise for Add {
    fn name(&self) -> String {
        format!("add_{}", self.c.ty())
    }

    fn apply(&self, batch: Value, row: Value, column: Value) {
        let [(a, has_a), (b, has_b)] = self.terms.map(|(factor, matrix)| {
            let factor = factor.get();
            let term = || {
                let element = matrix.in_batch(batch).get(row, column).to(factor.ty());
                // A complex product with 1 would turn an infinity into a NaN.
                factor.eq(1).select(element, factor * element)
            };
            // Adding -0 changes no number, and no zero's sign.
            (factor.ne(0).then_or(term, -factor.ty().zero()), factor.ne(0))
        });
        self.c.in_batch(batch).set(row, column, (has_a | has_b).select(a + b, 0));
    }
}

/// `C = diag(x) * A`
pub fn scale_rows(
    queue: &Queue,
    [m, n]: [i64; 2],
    x: Matrix,
    a: Matrix,
    c: Matrix,
) -> Result<(), Error> {
    // With the transposes, x is the same throughout a column.
    let is_turned = !c.has_contiguous_columns();
    let ([m, n], matrices) =
        if is_turned { ([n, m], [x, a, c].map(Matrix::t)) } else { ([m, n], [x, a, c]) };
    for_each_element(queue, [m, n, 1], &matrices[1..], |pass| {
        Multiply(matrices.map(|it| it.pass_strided(pass)))
    })
}

#[derive(Hash)]
struct Multiply([PassedMatrix; 3]);

impl Elementwise for Multiply {
    fn name(&self) -> String {
        format!("scale_rows_{}", self.0[2].ty())
    }

    fn apply(&self, batch: Value, row: Value, column: Value) {
        let [x, a, c] = self.0.map(|it| it.in_batch(batch));
        c.set(row, column, x.get(row, column) * a.get(row, column));
    }
}

/// Adds `alpha * x * y'` to the band of A for each of the `terms`, where `y'` is the transpose of y.
pub fn rank_update(
    queue: &Queue,
    [m, n]: [i64; 2],
    terms: &[(Scalar, Matrix, Matrix)],
    a: Structured,
) -> Result<(), Error> {
    for_each_element(queue, [m, n, 1], &[a.matrix], |pass| RankUpdate {
        terms: terms
            .iter()
            .map(|(alpha, x, y)| (alpha.pass(pass), [x, y].map(|it| it.pass_strided(pass))))
            .collect(),
        a: a.pass(pass),
    })
}

#[derive(Hash)]
struct RankUpdate {
    terms: Vec<(PassedScalar, [PassedMatrix; 2])>,
    a: PassedStructured,
}

impl Elementwise for RankUpdate {
    fn name(&self) -> String {
        format!("rank_{}_update_{}", self.terms.len(), self.a.ty())
    }

    fn apply(&self, batch: Value, row: Value, column: Value) {
        return_if(self.terms[0].0.get().eq(0) | !self.a.band.holds(row, column));
        let element = self.a.in_batch(batch).pointer(row, column);
        let sum = self.terms.iter().fold(element.load(), |sum, (alpha, [x, y])| {
            x.in_batch(batch)
                .get(row, 0)
                .mul_add(alpha.get() * y.in_batch(batch).get(column, 0), sum)
        });
        element.store((self.a.is_hermitian & row.eq(column)).select(sum.re(), sum));
    }
}

/// Copies the band of a matrix of order `n` to another kind of storage.
pub fn copy_band(queue: &Queue, n: i64, from: Structured, to: Structured) -> Result<(), Error> {
    for_each_element(queue, [n, n, 1], &[], |pass| CopyBand([from, to].map(|it| it.pass(pass))))
}

#[derive(Hash)]
struct CopyBand([PassedStructured; 2]);

impl Elementwise for CopyBand {
    fn name(&self) -> String {
        format!("copy_band_{}", self.0[0].ty())
    }

    fn apply(&self, batch: Value, row: Value, column: Value) {
        let [from, to] = self.0.map(|it| it.in_batch(batch).pointer(row, column));
        when(self.0[0].band.holds(row, column), || to.store(from.load()));
    }
}
