//! The spatial transformer: an affine grid of points, and bilinear samples of an image at those. The coordinates
//! -1 and 1 are the centres of the outermost pixels, and the image is zero around them.

use blas::product::Input;
use kernels::*;

use crate::{
    Queued,
    pointwise::Chain,
    sums::{self, Reduction},
    tensor::{Blend, PassedTensor, Tensor},
    unfolded::{COLUMNS, Cursor, ROWS, Run},
};

/// A grid's dimensions are the image, the row, the column, and x or y.
pub fn make_grid(queue: &Queue, theta: u64, grid: Tensor) -> Queued {
    let pass = |pass: &mut Arguments| (pass.pointer(theta, grid.ty), grid.pass(pass));
    queue.for_each("affine_grid", grid.count(), pass, |(theta, grid), index| {
        let at = grid.coordinates(index);
        let row = (theta + (at[0] * 6 + at[3] * 3)).load_vector(3);
        let terms = row.elements().zip(point(&grid, at[1], at[2]));
        grid.pointer(&at)
            .store(terms.fold(grid.ty().zero(), |sum, (a, b)| b.mul_add(a.to(b.ty()), sum)));
    })
}

/// The homogeneous coordinates of a pixel.
fn point(grid: &PassedTensor, row: Value, column: Value) -> [Value; 3] {
    let scaled = |index: Value, size: Value| {
        (index * 2 - size + 1).to(grid.ty()) / (size - 1).max(1).to(grid.ty())
    };
    [scaled(column, grid.sizes[2]), scaled(row, grid.sizes[1]), grid.ty().value(1)]
}

pub fn grid_gradient(queue: &Queue, dgrid: Tensor, dtheta: u64) -> Queued {
    let rows = dgrid.unfold([&[3, 0], &[2, 1], &[]]);
    sums::reduce(queue, &rows, |pass| GridGradient {
        rows: rows.pass(pass),
        grid: dgrid.pass(pass),
        dtheta: pass.pointer(dtheta, dgrid.ty),
    })
}

/// Adds up each point's gradient times its homogeneous coordinates, which gives a row of the gradient of `theta`.
#[derive(Hash)]
struct GridGradient {
    rows: Cursor,
    grid: PassedTensor,
    dtheta: Pointer,
}

impl Reduction for GridGradient {
    const NAME: &str = "grid";
    const NUMBERS: u32 = 3;

    fn terms(&self, run: Run) -> Vec<Vec<Value>> {
        // The runs are pairs of x and y, which have their pixel in common.
        assert_eq!(run.axis, ROWS);
        let (pixel, width) = (run.first[COLUMNS], self.grid.sizes[2]);
        let point = point(&self.grid, pixel / width, pixel % width);
        self.rows.get(run).into_iter().map(|it| point.map(|factor| it * factor).into()).collect()
    }

    fn finish(&self, row: Value, total: &[Value]) {
        (0..).zip(total).for_each(|(at, &it)| self.dtheta.set(row * 3 + at, it));
    }
}

/// One of the four pixels around a point.
struct Corner {
    at: [Value; 2],
    is_inside: Condition,
    weight: Value,
    /// The derivatives of the weight by the point's x and y.
    slopes: [Value; 2],
}

/// One of the two pixels beside a point, along one axis.
#[derive(Clone, Copy)]
struct Neighbour {
    index: Value,
    is_inside: Condition,
    weight: Value,
    /// The derivative of the weight by the point's coordinate.
    slope: Value,
}

/// `at` has the image, the row and the column in the grid.
fn corners(x: &PassedTensor, grid: &PassedTensor, at: [Value; 3]) -> Vec<Corner> {
    let [columns, rows] = [0, 1].map(|axis| {
        let size = x.sizes[3 - axis];
        let scale = (size - 1).to(x.ty()) * 0.5;
        let position = (grid.get(&[at[0], at[1], at[2], Type::I64.value(axis)]) + 1) * scale;
        let first = position.floor();
        let fraction = position - first.to(x.ty());
        let both = [(first, -fraction + 1, -scale), (first + 1, fraction, scale)];
        both.map(|(index, weight, slope)| Neighbour {
            index,
            is_inside: index.is_within(size),
            weight,
            slope,
        })
    });
    let corner = |row: Neighbour, column: Neighbour| Corner {
        at: [row.index, column.index],
        is_inside: row.is_inside & column.is_inside,
        weight: column.weight * row.weight,
        slopes: [column.slope * row.weight, column.weight * row.slope],
    };
    rows.into_iter().flat_map(|row| columns.map(|column| corner(row, column))).collect()
}

pub fn sample(queue: &Queue, [x, grid, y]: [Tensor; 3], blend: Blend) -> Queued {
    let pass =
        |pass: &mut Arguments| ([x, grid, y].map(|it| it.pass(pass)), blend.pass(pass, y.ty));
    queue.for_each("sample", y.count(), pass, |([x, grid, y], blend), index| {
        let (at, sum) = (y.coordinates(index), var(y.ty().zero()));
        for Corner { at: [row, column], is_inside, weight, .. } in
            corners(&x, &grid, [at[0], at[2], at[3]])
        {
            when(is_inside, || {
                sum.update(|it| weight.mul_add(x.get(&[at[0], at[1], row, column]), it))
            });
        }
        blend.store(y.pointer(&at), sum.get());
    })
}

/// Any number of points may lie at one pixel, so the image's gradient is added up with atomics, as NVIDIA's is.
pub fn sample_gradient(
    queue: &Queue,
    [x, grid, dy]: [Tensor; 3],
    dx: &Chain,
    (dgrid, blend): (Tensor, Blend),
) -> Queued {
    let sums = Tensor::dense(x.ty.widened(), x.shape());
    let scratch = queue.scratch(sums.bytes())?;
    let sums = sums.at(scratch.address());
    Chain::to(sums).apply(queue, None)?;
    let pass = |pass: &mut Arguments| {
        ([x, grid, dy, dgrid, sums].map(|it| it.pass(pass)), blend.pass(pass, x.ty))
    };
    queue.for_each(
        "sample_gradient",
        grid.count() / 2,
        pass,
        |([x, grid, dy, dgrid, sums], blend), index| {
            let at = grid.coordinates(index * 2);
            let (corners, slopes) =
                (corners(&x, &grid, [at[0], at[1], at[2]]), [(); 2].map(|()| var(x.ty().zero())));
            rolled_loop(0, x.sizes[1], 1, |channel| {
                let gradient = dy.get(&[at[0], channel, at[1], at[2]]);
                for corner in &corners {
                    let pixel = [at[0], channel, corner.at[0], corner.at[1]];
                    when(corner.is_inside, || {
                        sums.pointer(&pixel).add_atomically(gradient * corner.weight);
                        let product = gradient * x.get(&pixel);
                        slopes
                            .iter()
                            .zip(corner.slopes)
                            .for_each(|(sum, it)| sum.update(|sum| it.mul_add(product, sum)));
                    });
                }
            });
            (0..)
                .zip(slopes)
                .for_each(|(axis, it)| blend.store(dgrid.pointer(&at) + axis, it.get()));
        },
    )?;
    dx.apply(queue, Some(sums))
}
