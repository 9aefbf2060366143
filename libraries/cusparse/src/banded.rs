//! Tridiagonal and pentadiagonal systems, by Gaussian elimination with partial pivoting. A thread has a system.

use blas::{Matrix, PassedMatrix};
use kernels::*;

/// The size of the workspace, which keeps the rows of U for the back substitution.
pub fn bytes(ty: Type, diagonals: usize, [m, systems]: [i64; 2]) -> u64 {
    (m * systems) as u64 * diagonals as u64 * u64::from(ty.bytes())
}

/// The diagonals go from the lowest to the highest. They and `x` have a row for each equation, and a column for
/// each system. Only `x` changes.
pub fn solve(
    queue: &Queue,
    [m, systems]: [i64; 2],
    diagonals: &[Matrix],
    x: Matrix,
) -> Result<(), Error> {
    let scratch = queue.scratch(bytes(x.ty(), diagonals.len(), [m, systems]))?;
    queue.launch(blocks_for(systems, 64), |pass| Eliminate {
        sizes: [m, systems].map(|it| pass.long(it)),
        diagonals: diagonals.iter().map(|it| it.pass_strided(pass)).collect(),
        x: x.pass_strided(pass),
        upper: pass.pointer(scratch.address(), x.ty()),
    })
}

#[derive(Hash)]
struct Eliminate {
    sizes: [Value; 2],
    diagonals: Vec<PassedMatrix>,
    x: PassedMatrix,
    upper: Pointer,
}

impl Kernel for Eliminate {
    fn name(&self) -> String {
        format!("{}_{}", if self.diagonals.len() == 3 { "gtsv" } else { "gpsv" }, self.x.ty())
    }

    fn threads(&self) -> u32 {
        64
    }

    fn body(&self) {
        let ([m, systems], system, x, zero) =
            (self.sizes, global_thread_idx(), self.x.alone(), self.x.ty().zero());
        let (width, half) = (self.diagonals.len(), self.diagonals.len() / 2);
        return_if(system.ge(systems));
        let upper =
            |row: Value, place: usize| self.upper + ((row * width + place) * systems + system);
        // An equation is its coefficients from some column on, and then its right side.
        let equation = |row: Value, skipped: usize| {
            let coefficient = |place: usize| match self.diagonals.get(place) {
                Some(diagonal) => (row.lt(m) & (row + place - half).lt(m))
                    .then_or(|| diagonal.alone().get(row, system), zero),
                None => zero,
            };
            Vec::from_iter(
                (skipped..skipped + width)
                    .map(coefficient)
                    .chain([row.lt(m).then_or(|| x.get(row, system), zero)]),
            )
        };

        let waiting = (0..half).map(|row| {
            Vec::from_iter(equation(Type::I64.value(row), half - row).into_iter().map(var))
        });
        let waiting = Vec::from_iter(waiting);
        rolled_loop(0, m, 1, |row| {
            let mut rows = Vec::from_iter(
                waiting.iter().map(|it| Vec::from_iter(it.iter().map(|it| it.get()))),
            );
            rows.push(equation(row + half, 0));
            let mut pivot = rows.remove(0);
            for other in &mut rows {
                let is_larger = other[0].abs1().gt(pivot[0].abs1());
                pivot.iter_mut().zip(other).for_each(|(a, b)| {
                    (*a, *b) = (is_larger.select(*b, *a), is_larger.select(*a, *b))
                });
            }
            (0..width).for_each(|place| upper(row, place).store(pivot[place]));
            x.set(row, system, pivot[width]);
            for (variables, other) in waiting.iter().zip(rows) {
                let multiplier = -other[0] / pivot[0];
                let mut rest =
                    Vec::from_iter((1..=width).map(|it| multiplier.mul_add(pivot[it], other[it])));
                rest.insert(width - 1, zero);
                variables.iter().zip(rest).for_each(|(to, it)| to.set(it));
            }
        });

        let later = Vec::from_iter((1..width).map(|_| var(zero)));
        rolled_loop(0, m, 1, |step| {
            let (row, known) = (m - 1 - step, Vec::from_iter(later.iter().map(|it| it.get())));
            let rest = (1..).zip(&known).fold(x.get(row, system), |rest, (place, &it)| {
                (-upper(row, place).load()).mul_add(it, rest)
            });
            let unknown = rest / upper(row, 0).load();
            x.set(row, system, unknown);
            later.iter().zip([unknown].into_iter().chain(known)).for_each(|(to, it)| to.set(it));
        });
    }
}
