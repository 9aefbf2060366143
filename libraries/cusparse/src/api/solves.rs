//! The triangular solves: SpSV and SpSM, and the older ones for a matrix in blocks.

use c_api::{Handle, Table};
use kernels::{Allocation, Type};
use library_api::Status;
use math_types::*;
use parking_lot::Mutex;

use super::{
    dense_descriptors::{DenseDescriptor, DenseHandle},
    sparse_descriptors::{SparseDescriptor, SparseHandle},
};
use crate::{
    Error, Number, Out, Result,
    call::{Call, Data, Dense, Device, Op, check_array},
    data_type,
    handle::{Described, Description, INVALID},
    levels::{Levels, MOST_ITEMS, Part},
    sparse::{Sparse, Values},
    supported, triangular, valid,
};

/// What the analysis of a triangular solve or of an incomplete factorisation has found. It is in the library's own
/// memory, because programs share one buffer among several analyses.
#[derive(Default)]
pub struct Analysis {
    found: Option<(Levels, Sparse)>,
    is_unit: bool,
    /// The generic interface solves with the values that the matrix had at the analysis.
    copy: Option<Allocation>,
    /// For ILU(0): a tolerance, and the value that replaces a pivot which is no larger.
    pub boost: Option<[blas::Scalar; 2]>,
}

pub type Info = Handle<Mutex<Analysis>>;

pub static ANALYSES: Table<Mutex<Analysis>, Error> = Table::new(8, INVALID);

impl Analysis {
    pub fn analyse(&mut self, call: &Call, a: Sparse, part: Part, is_unit: bool) -> Result {
        valid(a.stored[0] == a.stored[1], "a matrix that is not square")?;
        // No solve could use more rows, and the host might run out of memory while it sorted them.
        supported(
            a.stored[0] <= MOST_ITEMS,
            "a sparse solve or factorisation with over 2^30 rows",
        )?;
        let levels = Levels::new(&call.queue, a, part, !is_unit)?
            .ok_or_else(|| Error::invalid("an index outside the matrix"))?;
        (self.found, self.is_unit) = (Some((levels, a)), is_unit);
        Ok(())
    }

    /// The levels, if they are for a matrix like this one.
    pub fn levels(&self, a: Sparse) -> Result<&Levels> {
        let shape = |it: Sparse| (it.stored, it.entries, it.is_transposed);
        match &self.found {
            Some((levels, analysed)) if shape(*analysed) == shape(a) => Ok(levels),
            _ => Err(Error::invalid("a matrix or an operation that has not been analysed")),
        }
    }

    fn solve(&self, call: &Call, alpha: Number, a: Sparse, [b, x]: [Dense; 2]) -> Result {
        valid(
            b.sizes == x.sizes && b.sizes[0] == a.stored[0],
            "operands whose sizes do not go together",
        )?;
        let ty = a.values.ty;
        let is_as_copied =
            self.found.as_ref().is_some_and(|(_, analysed)| analysed.values.ty == ty);
        valid(
            self.copy.is_none() || is_as_copied,
            "a matrix of another type than the one analysed",
        )?;
        supported(
            [b, x].iter().all(|it| it.matrix.ty() == ty)
                && matches!(ty.real(), Type::F32 | Type::F64),
            "a sparse solve with these types",
        )?;
        let values = Values {
            address: self.copy.as_ref().map_or(a.values.address, Allocation::address),
            ..a.values
        };
        Ok(triangular::solve(
            &call.queue,
            self.levels(a)?,
            (values, self.is_unit),
            call.scalar(alpha, ty)?,
            [b.matrix, x.matrix],
            x.sizes[1],
        )?)
    }
}

fn triangle(is_upper: bool, op: Op) -> Part {
    if is_upper == (op == CUSPARSE_OPERATION_NON_TRANSPOSE) { Part::Upper } else { Part::Lower }
}

fn analyse(call: &Call, op: Op, a: SparseHandle, compute: Data, info: Info) -> Result {
    let (descriptor, analysis) = (SparseDescriptor::get(a)?, ANALYSES.get(info)?);
    let (a, mut analysis) = (descriptor.single()?.op(op)?, analysis.lock());
    supported(data_type(compute)? == a.values.ty, "a sparse solve with these types")?;
    analysis.analyse(call, a, triangle(descriptor.is_upper, op), descriptor.is_unit)?;
    let copy =
        analysis.copy.insert(Allocation::new(call.queue.context(), a.values.bytes(a.entries))?);
    Ok(call.queue.copy(copy.address(), a.values.address, a.values.bytes(a.entries))?)
}

fn analyse_blocks(call: &Call, op: Op, description: Described, a: Sparse, info: Info) -> Result {
    let description = Description::get(description)?;
    ANALYSES.get(info)?.lock().analyse(
        call,
        a.op(op)?,
        triangle(description.is_upper(), op),
        description.is_unit(),
    )
}

implement! {
    fn cusparseSpSV_createDescr | cusparseSpSM_createDescr | cusparseCreateBsrsv2Info
        | cusparseCreateBsrsm2Info | cusparseCreateCsrilu02Info | cusparseCreateCsric02Info
        | cusparseCreateBsrilu02Info | cusparseCreateBsric02Info(
        info: Out<Info>,
    ) {
        info.make(|| Ok(ANALYSES.add(Mutex::default())))
    }

    fn cusparseSpSV_destroyDescr | cusparseSpSM_destroyDescr | cusparseDestroyBsrsv2Info
        | cusparseDestroyBsrsm2Info | cusparseDestroyCsrilu02Info | cusparseDestroyCsric02Info
        | cusparseDestroyBsrilu02Info | cusparseDestroyBsric02Info(
        info: Info,
    ) {
        ANALYSES.remove(info).map(drop)
    }
}

routines! { untyped:
    fn cusparseSpSV_bufferSize(
        _call, _op: Op, _alpha: Number, a: SparseHandle, _b: DenseHandle, _x: DenseHandle,
        _compute: Data, _algorithm: u32, _info: Info, size: Out<u64>,
    ) {
        SparseDescriptor::get(a).and_then(|_| size.set(1))
    }

    fn cusparseSpSV_analysis(
        call, op: Op, _alpha: Number, a: SparseHandle, _b: DenseHandle, _x: DenseHandle,
        compute: Data, _algorithm: u32, info: Info,
    ) {
        analyse(call, op, a, compute, info)
    }

    fn cusparseSpSV_solve(
        call, op: Op, alpha: Number, a: SparseHandle, b: DenseHandle, x: DenseHandle,
        _compute: Data, _algorithm: u32, info: Info,
    ) {
        let vectors = [DenseDescriptor::vector(b)?, DenseDescriptor::vector(x)?];
        ANALYSES.get(info)?.lock().solve(
            call,
            alpha,
            SparseDescriptor::get(a)?.matrix.op(op)?,
            vectors,
        )
    }

    fn cusparseSpSM_bufferSize(
        _call, _op_a: Op, _op_b: Op, _alpha: Number, a: SparseHandle, _b: DenseHandle,
        _x: DenseHandle, _compute: Data, _algorithm: u32, _info: Info, size: Out<u64>,
    ) {
        SparseDescriptor::get(a).and_then(|_| size.set(1))
    }

    fn cusparseSpSM_analysis(
        call, op: Op, _op_b: Op, _alpha: Number, a: SparseHandle, _b: DenseHandle, _x: DenseHandle,
        compute: Data, _algorithm: u32, info: Info,
    ) {
        analyse(call, op, a, compute, info)
    }

    fn cusparseSpSM_solve(
        call, op: Op, op_b: Op, alpha: Number, a: SparseHandle, b: DenseHandle, x: DenseHandle,
        _compute: Data, _algorithm: u32, info: Info,
    ) {
        let (mut b, x) =
            (DenseDescriptor::get(b)?.single()?.op(op_b)?, DenseDescriptor::get(x)?.single()?);
        // In place, a row is read by the thread that writes it only if both have one layout.
        let (ty, [m, n], mut copy) = (b.matrix.ty(), b.sizes, None);
        if b.matrix != x.matrix && b.matrix.address() == x.matrix.address() {
            let address =
                copy.insert(call.queue.scratch((m * n) as u64 * u64::from(ty.bytes()))?).address();
            let from = std::mem::replace(&mut b, Dense::new(address, ty, [m, n], m)?);
            blas::copy(&call.queue, [m, n, 1], blas::Band::WHOLE, from.matrix, b.matrix)?;
        }
        ANALYSES.get(info)?.lock().solve(
            call,
            alpha,
            SparseDescriptor::get(a)?.matrix.op(op)?,
            [b, x],
        )
    }

    fn cusparseSpSV_updateMatrix | cusparseSpSM_updateMatrix(
        call, info: Info, new: Device, part: cusparseSpSVUpdate_t,
    ) {
        let analysis = ANALYSES.get(info)?;
        let Analysis { found: Some((levels, a)), copy: Some(copy), .. } = &*analysis.lock() else {
            return Err(Error::invalid("a solve that has not been analysed"));
        };
        valid(part.0 <= CUSPARSE_SPSV_UPDATE_DIAGONAL.0, "an unknown kind of update")
            .and(check_array(new, a.values.ty, a.entries))?;
        Ok(match part {
            CUSPARSE_SPSV_UPDATE_GENERAL => {
                call.queue.copy(copy.address(), new, a.values.bytes(a.entries))
            }
            _ => triangular::replace_diagonal(
                &call.queue,
                levels,
                Values::new(copy.address(), a.values.ty),
                new,
            ),
        }?)
    }

    // The position counts blocks, from the matrix's base.
    fn cusparseXbsrsv2_zeroPivot | cusparseXbsrsm2_zeroPivot | cusparseXcsrilu02_zeroPivot
        | cusparseXcsric02_zeroPivot | cusparseXbsrilu02_zeroPivot | cusparseXbsric02_zeroPivot(
        call, info: Info, position: Number,
    ) {
        let found = match &ANALYSES.get(info)?.lock().found {
            Some((levels, a)) => {
                levels.first_singular(&call.queue)?.map(|row| row / a.block()[0] + a.rows.base)
            }
            None => None,
        };
        let scratch = call.queue.scratch(8)?;
        call.queue.write(scratch.address(), &found.unwrap_or(-1).to_le_bytes())?;
        call.give_count(scratch.address(), position)?;
        found.map_or(Ok(()), |_| Err(Status(CUSPARSE_STATUS_ZERO_PIVOT.0).into()))
    }
}

typed! { cusparse:
    fn bsrsv2_bufferSize(
        call, direction: cusparseDirection_t, _op: Op, m: Int, blocks: Int, description: Described,
        values: Device, offsets: Device, columns: Device, order: Int, _info: Info, size: Out<i32>,
    ) {
        call.bsr(description, (direction, order), [m, m], blocks, [values, offsets, columns])
            .and_then(|_| size.set(1))
    }

    fn bsrsv2_analysis(
        call, direction: cusparseDirection_t, op: Op, m: Int, blocks: Int, description: Described,
        values: Device, offsets: Device, columns: Device, order: Int, info: Info,
    ) {
        analyse_blocks(
            call,
            op,
            description,
            call.bsr(description, (direction, order), [m, m], blocks, [values, offsets, columns])?,
            info,
        )
    }

    fn bsrsv2_solve(
        call, direction: cusparseDirection_t, op: Op, m: Int, blocks: Int, alpha: Number,
        description: Described, values: Device, offsets: Device, columns: Device, order: Int,
        info: Info, b: Device, x: Device,
    ) {
        let a = call
            .bsr(description, (direction, order), [m, m], blocks, [values, offsets, columns])?
            .op(op)?;
        let [b, x] = [b, x].map(|it| Dense::new(it, call.ty, [m * order, 1], m * order));
        ANALYSES.get(info)?.lock().solve(call, alpha, a, [b?, x?])
    }

    fn bsrsm2_bufferSize(
        call, direction: cusparseDirection_t, _op: Op, _op_x: Op, m: Int, _n: Int, blocks: Int,
        description: Described, values: Device, offsets: Device, columns: Device, order: Int,
        _info: Info, size: Out<i32>,
    ) {
        call.bsr(description, (direction, order), [m, m], blocks, [values, offsets, columns])
            .and_then(|_| size.set(1))
    }

    fn bsrsm2_analysis(
        call, direction: cusparseDirection_t, op: Op, _op_x: Op, m: Int, _n: Int, blocks: Int,
        description: Described, values: Device, offsets: Device, columns: Device, order: Int,
        info: Info,
    ) {
        analyse_blocks(
            call,
            op,
            description,
            call.bsr(description, (direction, order), [m, m], blocks, [values, offsets, columns])?,
            info,
        )
    }

    fn bsrsm2_solve(
        call, direction: cusparseDirection_t, op: Op, op_x: Op, m: Int, n: Int, blocks: Int,
        alpha: Number, description: Described, values: Device, offsets: Device, columns: Device,
        order: Int, info: Info, b: Device, ldb: Int, x: Device, ldx: Int,
    ) {
        supported(op_x != CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE, "bsrsm2 with a conjugated X")?;
        let a = call
            .bsr(description, (direction, order), [m, m], blocks, [values, offsets, columns])?
            .op(op)?;
        let sizes =
            if op_x == CUSPARSE_OPERATION_NON_TRANSPOSE { [m * order, n] } else { [n, m * order] };
        let [b, x] = [(b, ldb), (x, ldx)]
            .map(|(it, leading)| Dense::new(it, call.ty, sizes, leading)?.op(op_x));
        ANALYSES.get(info)?.lock().solve(call, alpha, a, [b?, x?])
    }
}
