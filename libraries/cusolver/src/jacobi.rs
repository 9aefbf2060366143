//! Jacobi's method for a batch of small matrices, each in one block's LDS.
//!
//! A rotation makes a Hermitian matrix of order two diagonal. For an eigenproblem that is a part of the matrix,
//! and the rotation goes on both sides. For singular values it is the Gram matrix of two columns, which the
//! rotation makes orthogonal. In a step all columns are paired, as the players of a round-robin tournament are.

use blas::{Matrix, PassedMatrix, product::Load};
use kernels::*;

pub const LARGEST: i64 = 32;

#[derive(Clone, Copy)]
pub struct Settings {
    /// A tolerance below the precision of the type counts as that.
    pub tolerance: f64,
    pub sweeps: i32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { tolerance: 0.0, sweeps: 100 }
    }
}

/// A batch of problems with no fewer rows than columns.
pub struct Problems {
    pub sizes: [i64; 3],
    /// For an eigenproblem only the lower triangle is read.
    pub a: Matrix,
    /// Eigenvalues ascend, and singular values descend.
    pub values: Matrix,
    pub vectors: Option<Matrix>,
    /// For singular values: where A times the vectors goes, scaled by some power of two.
    pub rotated: Option<Matrix>,
    pub info: u64,
}

pub fn run(queue: &Queue, problems: Problems, settings: Settings) -> Result<(), Error> {
    let Problems { sizes: [m, n, batches], a, values, vectors, rotated, info } = problems;
    let epsilon = if values.ty() == Type::F64 { f64::EPSILON } else { f32::EPSILON.into() };
    // The products of two columns have rounding errors of their own.
    let tolerance = settings.tolerance.max(if rotated.is_some() { 4.0 * epsilon } else { epsilon });
    queue.launch(batches, |pass| Jacobi {
        room: if m <= 8 { 8 } else { LARGEST as u32 },
        sizes: [m, n].map(|it| pass.int(it as i32)),
        a: a.pass_strided(pass),
        values: values.pass_strided(pass),
        vectors: (pass.flag(vectors.is_some()), vectors.unwrap_or(a).pass_strided(pass)),
        rotated: rotated.map(|it| it.pass_strided(pass)),
        tolerances: [tolerance, epsilon * epsilon].map(|it| pass.float(Type::F64, it)),
        sweeps: pass.int(settings.sweeps),
        info: pass.pointer(info, Type::I32),
    })
}

#[derive(Hash)]
struct Jacobi {
    /// The order of the squares in LDS. A smaller matrix is padded with zeros.
    room: u32,
    sizes: [Value; 2],
    a: PassedMatrix,
    values: PassedMatrix,
    vectors: (Condition, PassedMatrix),
    rotated: Option<PassedMatrix>,
    /// A pair of columns is rotated only if it exceeds both. The first is relative to the pair's own diagonal
    /// elements, and the second to the largest element of the matrix.
    tolerances: [Value; 2],
    sweeps: Value,
    info: Pointer,
}

/// A square matrix in LDS.
#[derive(Clone, Copy)]
struct Square {
    elements: Pointer,
    pitch: u32,
}

impl Square {
    fn at(self, row: Value, column: Value) -> Pointer {
        self.elements + (column * self.pitch + row)
    }
}

fn largest(value: Value) -> Value {
    reduce_block(&[value], |a, b| vec![a[0].max(b[0])])[0]
}

impl Kernel for Jacobi {
    fn name(&self) -> String {
        format!("{}_{}", if self.rotated.is_some() { "gesvdj" } else { "syevj" }, self.a.ty())
    }

    fn threads(&self) -> u32 {
        self.room / 2 * self.lanes()
    }

    fn body(&self) {
        let (n, pitch) = (self.sizes[1], self.room + 1);
        let [a, v] =
            [(); 2].map(|()| Square { elements: shared(self.a.ty(), self.room * pitch), pitch });
        let scale = self.load(a, v);
        let (sweeps, has_rotated) = (var(Type::I32.zero()), var(Type::I32.value(1)));
        // The last sweep only finds that nothing is left to do.
        while_loop(
            || has_rotated.get().ne(0) & sweeps.get().le(self.sweeps) & !scale.is_nan(),
            || {
                has_rotated.set(0);
                let others = n + (n & 1) - 1;
                rolled_loop(0, others, 1, |step| {
                    let pair = thread_idx() / self.lanes();
                    let columns = [
                        pair.eq(0).select(others, (step + pair) % others),
                        (step + others - pair % others) % others,
                    ];
                    let is_rotated = self.rotate(a, v, columns, (pair * 2).le(others));
                    has_rotated.update(|it| is_rotated.select(Type::I32.value(1), it));
                });
                has_rotated.update(largest);
                sweeps.update(|it| it + 1);
            },
        );
        self.store(a, v, scale);
        blas::lu::report(self.info, Type::I32.zero(), has_rotated.get().ne(0).select(n + 1, 0));
    }
}

impl Jacobi {
    /// The threads that share a pair of columns.
    fn lanes(&self) -> u32 {
        self.room.min(16)
    }

    fn each_element(&self, body: impl FnOnce(Value, Value)) {
        rolled_loop(thread_idx(), self.room * self.room, self.threads(), |it| {
            body(it % self.room, it / self.room)
        });
    }

    /// Returns the power of two by which A has been divided, so that no square overflows. That is a NaN if an
    /// element is not finite.
    fn load(&self, a: Square, v: Square) -> Value {
        let (input, [m, n], ty) = (self.a.in_batch(block_idx()), self.sizes, self.a.ty());
        let most = var(ty.real().zero());
        self.each_element(|row, column| {
            let get = || match self.rotated {
                Some(_) => input.get(row, column),
                None => {
                    let lower = input.get(row.max(column), row.min(column));
                    row.eq(column).select(lower.re(), row.lt(column).select(lower.conj(), lower))
                }
            };
            let element = (row.lt(m) & column.lt(n)).then_or(get, ty.zero());
            most.update(|it| {
                element.is_nan().select(
                    ty.real().value(f64::INFINITY),
                    it.max(element.re().abs()).max(element.im().abs()),
                )
            });
            a.at(row, column).store(element);
            v.at(row, column).store(row.eq(column).select(ty.value(1), 0));
        });
        let (most, least) =
            (largest(most.get()), if ty.real() == Type::F64 { -1022 } else { -126 });
        let scale = most
            .lt(f64::INFINITY)
            .select(most.exponent().max(least).to(ty.real()).exp2(), f64::NAN);
        self.each_element(|row, column| a.at(row, column).store(a.at(row, column).load() / scale));
        syncthreads();
        scale
    }

    fn rows(&self) -> impl Iterator<Item = Value> {
        (0..self.room)
            .step_by(self.lanes() as usize)
            .map(|start| thread_idx() % self.lanes() + start)
    }

    /// Returns whether the two columns needed a rotation.
    fn rotate(&self, a: Square, v: Square, [p, q]: [Value; 2], is_pair: Condition) -> Condition {
        let [tolerance, negligible] = self.tolerances.map(|it| it.to(self.values.ty()));
        let entries = [[p, p], [p, q], [q, q]];
        let entries = match self.rotated {
            None => entries.map(|[row, column]| a.at(row, column).load()).into(),
            Some(_) => {
                let dot = |[x, y]: [Value; 2]| {
                    self.rows().fold(self.a.ty().zero(), |sum, row| {
                        a.at(row, x).load().conj().mul_add(a.at(row, y).load(), sum)
                    })
                };
                reduce_lanes(self.lanes(), &entries.map(dot), |a, b| {
                    a.iter().zip(b).map(|(&a, &b)| a + b).collect()
                })
            }
        };
        let (first, beside, last) = (entries[0].re(), entries[1].abs(), entries[2].re());
        let matters = if self.rotated.is_some() { first.min(last) } else { beside }.gt(negligible);
        let is_needed = is_pair & matters & beside.gt(tolerance * (first * last).abs().sqrt());

        let (ratio, one) = ((last - first) / (beside * 2), first.ty().value(1));
        let tangent = one.copysign(ratio) / (ratio.abs() + ratio.hypot(one));
        let cosine = one / tangent.mul_add(tangent, 1).sqrt();
        let sine = entries[1] / beside * (tangent * cosine);
        let turn = |[x, y]: [Pointer; 2], sine: Value| {
            let [old_x, old_y] = [x.load(), y.load()];
            x.store(old_x * cosine - sine.conj() * old_y);
            y.store(old_y * cosine + sine * old_x);
        };
        syncthreads();
        when(is_needed, || {
            self.rows().for_each(|row| {
                [a, v].iter().for_each(|it| turn([it.at(row, p), it.at(row, q)], sine))
            })
        });
        syncthreads();
        if self.rotated.is_none() {
            when(is_needed, || {
                for column in self.rows() {
                    turn([a.at(p, column), a.at(q, column)], sine.conj());
                    // The pair's own four elements have a closed form, which has less rounding error.
                    for (own, other, diagonal) in
                        [(p, q, first - tangent * beside), (q, p, last + tangent * beside)]
                    {
                        when(column.eq(own), || {
                            a.at(own, own).store(diagonal);
                            a.at(other, own).store(0);
                        });
                    }
                }
            });
            syncthreads();
        }
        is_needed
    }

    fn store(&self, a: Square, v: Square, scale: Value) {
        let ([m, n], own, values) = (self.sizes, thread_idx(), shared(self.values.ty(), self.room));
        when(own.lt(n), || {
            let squares = var(self.values.ty().zero());
            if self.rotated.is_some() {
                rolled_loop(0, m, 1, |row| {
                    squares.update(|it| {
                        it + (a.at(row, own).load().conj() * a.at(row, own).load()).re()
                    })
                });
            }
            values.set(
                own,
                if self.rotated.is_some() {
                    squares.get().sqrt()
                } else {
                    a.at(own, own).load().re()
                },
            );
        });
        syncthreads();
        self.each_element(|row, column| {
            when(row.lt(m) & column.lt(n), || {
                let (value, rank) = (values.at(column), var(Type::I32.zero()));
                rolled_loop(0, n, 1, |other| {
                    let [x, y] = if self.rotated.is_some() {
                        [value, values.at(other)]
                    } else {
                        [values.at(other), value]
                    };
                    rank.update(|it| (x.lt(y) | (!x.gt(y) & other.lt(column))).select(it + 1, it));
                });
                let (rank, vectors) = (rank.get(), self.vectors.1.in_batch(block_idx()));
                when(row.eq(0), || self.values.in_batch(block_idx()).set(rank, 0, value * scale));
                let element = scale.is_nan().select(scale, v.at(row, column).load());
                when(row.lt(n) & self.vectors.0, || {
                    vectors.set(row, rank, vectors.finish(element))
                });
                self.rotated.inspect(|it| {
                    it.in_batch(block_idx()).set(row, rank, a.at(row, column).load())
                });
            });
        });
    }
}
