//! The tridiagonal and pentadiagonal solvers. All of them pivot, and none changes its diagonals.

use blas::Matrix;

use crate::{
    Out, Result, banded,
    call::{Call, Device, check_array, check_reach, check_sizes},
    valid,
};

/// Checks the order and the number of the systems, and gives the size of their workspace.
fn workspace(call: &Call, diagonals: usize, sizes: [i64; 2]) -> Result<u64> {
    check_sizes(&sizes)?;
    check_reach(sizes[0], sizes[1])?;
    Ok(banded::bytes(call.ty, diagonals, sizes))
}

fn size(call: &Call, diagonals: usize, sizes: [i64; 2], size: Out<u64>) -> Result {
    size.set(workspace(call, diagonals, sizes)?.max(1))
}

/// `view` makes the matrix of a diagonal, with a column for each system.
fn solve(
    call: &Call,
    sizes: [i64; 2],
    diagonals: &[Device],
    view: impl Fn(Device) -> Matrix,
    x: Matrix,
    buffer: Device,
) -> Result {
    let bytes = workspace(call, diagonals.len(), sizes)?;
    diagonals
        .iter()
        .chain([&x.address()])
        .try_for_each(|&it| check_array(it, call.ty, sizes[0] * sizes[1]))?;
    let queue = call.lend(buffer, bytes);
    Ok(banded::solve(queue, sizes, &Vec::from_iter(diagonals.iter().map(|&it| view(it))), x)?)
}

fn interleaved(
    call: &Call,
    [m, count]: [i64; 2],
    diagonals: &[Device],
    x: Device,
    buffer: Device,
) -> Result {
    let view = |address| Matrix::new(address, call.ty, count).t();
    solve(call, [m, count], diagonals, view, view(x), buffer)
}

typed! { cusparse:
    fn gtsv2_bufferSizeExt | gtsv2_nopivot_bufferSizeExt(
        call, m: Int, n: Int, _lower: Device, _main: Device, _upper: Device, _b: Device, _ldb: Int,
        bytes: Out<u64>,
    ) {
        size(call, 3, [m, n], bytes)
    }

    fn gtsv2 | gtsv2_nopivot(
        call, m: Int, n: Int, lower: Device, main: Device, upper: Device, b: Device, ldb: Int,
        buffer: Device,
    ) {
        valid(ldb >= m, "a leading dimension that is too small")?;
        solve(
            call,
            [m, n],
            &[lower, main, upper],
            |it| Matrix::new(it, call.ty, 0),
            Matrix::new(b, call.ty, ldb),
            buffer,
        )
    }

    fn gtsv2StridedBatch_bufferSizeExt(
        call, m: Int, _lower: Device, _main: Device, _upper: Device, _x: Device, count: Int,
        _stride: Int, bytes: Out<u64>,
    ) {
        size(call, 3, [m, count], bytes)
    }

    fn gtsv2StridedBatch(
        call, m: Int, lower: Device, main: Device, upper: Device, x: Device, count: Int,
        stride: Int, buffer: Device,
    ) {
        let view = |address| Matrix::new(address, call.ty, stride);
        valid(stride >= m, "a stride that is too small")
            .and_then(|()| solve(call, [m, count], &[lower, main, upper], view, view(x), buffer))
    }

    fn gtsvInterleavedBatch_bufferSizeExt(
        call, _algorithm: Int, m: Int, _lower: Device, _main: Device, _upper: Device, _x: Device,
        count: Int, bytes: Out<u64>,
    ) {
        size(call, 3, [m, count], bytes)
    }

    fn gtsvInterleavedBatch(
        call, _algorithm: Int, m: Int, lower: Device, main: Device, upper: Device, x: Device,
        count: Int, buffer: Device,
    ) {
        interleaved(call, [m, count], &[lower, main, upper], x, buffer)
    }

    fn gpsvInterleavedBatch_bufferSizeExt(
        call, _algorithm: Int, m: Int, _lowest: Device, _lower: Device, _main: Device,
        _upper: Device, _highest: Device, _x: Device, count: Int, bytes: Out<u64>,
    ) {
        size(call, 5, [m, count], bytes)
    }

    fn gpsvInterleavedBatch(
        call, _algorithm: Int, m: Int, lowest: Device, lower: Device, main: Device, upper: Device,
        highest: Device, x: Device, count: Int, buffer: Device,
    ) {
        interleaved(call, [m, count], &[lowest, lower, main, upper, highest], x, buffer)
    }
}
