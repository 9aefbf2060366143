//! Triangular solves. A large triangle is halved until its parts suit one block, and the product does the
//! work between the parts.

use kernels::*;

use crate::{
    Matrix, PassedMatrix, Scalar, Structured, add, multiply,
    operands::PassedStructured,
    product::{Input, Load, Product, Scaled},
};

/// The order of the triangle that a warp solves in its registers.
const ORDER: u32 = 32;

/// The right-hand sides of a block: one for each warp.
const SIDES: u32 = THREADS / ORDER;

/// The largest triangle that is not halved.
const LEAF: i64 = 2 * ORDER as i64;

/// `B = alpha * inverse(A) * B`. `sizes` are B's rows and columns, and the number of systems.
pub fn solve(
    queue: &Queue,
    sizes: [i64; 3],
    alpha: Scalar,
    a: Structured,
    b: Matrix,
) -> Result<(), Error> {
    if !alpha.is(0.0) && !sizes.contains(&0) {
        solve_by_halves(queue, sizes, a, b)?;
    }
    // B is scaled last, so that an `alpha` of zero on the device gives zeros even if A has NaNs.
    if alpha.is(1.0) {
        Ok(())
    } else {
        add(queue, sizes, [(alpha, b), (Scalar::real(b.ty, 0.0), b)], b)
    }
}

fn solve_by_halves(
    queue: &Queue,
    [m, n, batches]: [i64; 3],
    a: Structured,
    b: Matrix,
) -> Result<(), Error> {
    let is_upper = a.band.above > 0;
    if m <= LEAF || !a.is_plain_triangle() {
        let groups = blocks_for(n, SIDES);
        return queue.launch(groups.saturating_mul(batches), |pass| Substitute {
            sizes: [m, n].map(|it| pass.long(it)),
            groups: pass.int(groups as i32),
            is_upper: pass.flag(is_upper),
            a: a.pass(pass),
            b: b.pass_strided(pass),
        });
    }
    let half = blocks_for(m, 2 * LEAF) * LEAF;
    let (upper, lower) = ((0, half), (half, m - half));
    let [(first, solved), (second, rest)] = if is_upper { [lower, upper] } else { [upper, lower] };
    let part =
        |start, order| solve_by_halves(queue, [order, n, batches], a.part(start), b.from(start, 0));

    part(first, solved)?;
    let product = Product::new([rest, n, solved], Scalar::real(b.ty, -1.0)).batched(batches);
    let remaining = Scaled::new(b.from(second, 0), Scalar::real(b.ty, 1.0));
    multiply(queue, product, &a.matrix.from(second, first), &b.from(first, 0).t(), remaining)?;
    part(second, rest)
}

/// Solves a triangle of any order and storage, [`ORDER`] unknowns at a time.
#[derive(Hash)]
struct Substitute {
    sizes: [Value; 2],
    groups: Value,
    is_upper: Condition,
    a: PassedStructured,
    b: PassedMatrix,
}

impl Kernel for Substitute {
    fn name(&self) -> String {
        format!("substitute_{}", self.b.ty())
    }

    fn body(&self) {
        let ([m, n], ty, batch) = (self.sizes, self.b.ty(), block_idx() / self.groups);
        let (a, b) = (self.a.in_batch(batch), self.b.in_batch(batch));
        // Counted from its end, an upper triangle is a lower one.
        let index = |it: Value| self.is_upper.select(m - 1 - it, it);
        let (lane, warp) = (thread_idx() % ORDER, thread_idx() / ORDER);
        let left = (block_idx() % self.groups).to(Type::I64) * SIDES;
        let sides = (n - left).min(SIDES).to(Type::I32);
        let (triangle, solved) = (shared(ty, ORDER * ORDER), shared(ty, ORDER * SIDES));

        rolled_loop(0, m, ORDER, |top| {
            let order = (m - top).min(ORDER).to(Type::I32);
            let own = |within: Value| index(top + within.min(order - 1));
            rolled_loop(warp, ORDER, SIDES, |column| {
                triangle.set(lane + column * ORDER, a.get(own(lane), own(column)))
            });
            let unknown = b.pointer(own(lane), left + warp.min(sides - 1));
            let x = var(unknown.load());
            syncthreads();

            rolled_loop(0, order, 1, |column| {
                let known = x.get().shuffle(column);
                let known = self.a.is_unit.select(known, known / triangle.at(column * (ORDER + 1)));
                let reduced = (-known).mul_add(triangle.at(lane + column * ORDER), x.get());
                x.update(|it| lane.gt(column).select(reduced, lane.eq(column).select(known, it)));
            });
            solved.set(thread_idx(), x.get());
            when(lane.lt(order) & warp.lt(sides), || unknown.store(x.get()));
            syncthreads();

            // With few right-hand sides, the spare warps take more rows.
            let (side, share, shares) =
                (warp % sides, warp / sides, Type::I32.value(SIDES) / sides);
            let end =
                share.lt(shares).select(m.min(top + ORDER + a.band.below.max(a.band.above)), 0);
            rolled_loop(top + (share * ORDER + lane + ORDER), end, shares * ORDER, |row| {
                let rest = var(b.get(index(row), left + side));
                rolled_loop(0, ORDER, 4, |start| {
                    let terms = [0, 1, 2, 3].map(|it| {
                        (
                            a.get(index(row), index(top + start + it)),
                            solved.at(side * ORDER + start + it),
                        )
                    });
                    rest.update(|rest| {
                        terms.into_iter().fold(rest, |rest, (a, x)| (-x).mul_add(a, rest))
                    });
                });
                b.set(index(row), left + side, rest.get());
            });
            syncthreads();
        });
    }
}
