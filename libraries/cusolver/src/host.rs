//! Hands a batch of matrices to the host and back, in stream order. There they have double precision.

use blas::{Band, Batch, Matrix};
use bytemuck::Pod;
use faer::MatMut;
use kernels::{Error, Queue, Staging, Type};

use crate::temporary::temporary;

/// A problem's matrices on the host, in the order in which they were declared.
pub struct Matrices<'a> {
    bytes: &'a mut [u8],
    shapes: std::slice::Iter<'a, Shape>,
}

impl<'a> Matrices<'a> {
    pub fn take<T: Pod>(&mut self) -> MatMut<'a, T> {
        let shape = self.shapes.next().expect("the job takes what was declared");
        let (own, rest) = std::mem::take(&mut self.bytes).split_at_mut(shape.bytes());
        self.bytes = rest;
        let [m, n] = shape.sizes.map(|it| it as usize);
        MatMut::from_column_major_slice_mut(&mut bytemuck::cast_slice_mut(own)[..m * n], m, n)
    }
}

/// Solves one problem, and returns whether it could.
pub type Job = fn(Matrices) -> bool;

#[derive(Clone, Copy)]
struct Shape {
    sizes: [i64; 2],
    ty: Type,
}

impl Shape {
    fn bytes(self) -> usize {
        ((self.sizes[0] * self.sizes[1]) as usize * self.ty.bytes() as usize).next_multiple_of(16)
    }
}

/// A batch in pinned memory. Each problem has a record there: its `info`, and then its matrices.
pub struct Host<'a> {
    queue: &'a Queue,
    staging: Staging<'a>,
    shapes: Vec<Shape>,
    record: usize,
    batches: i64,
}

const INFO: Shape = Shape { sizes: [1, 1], ty: Type::I32 };

impl<'a> Host<'a> {
    /// Each matrix has its sizes, and the type that it has on the device.
    pub fn new(
        queue: &'a Queue,
        batches: i64,
        matrices: &[([i64; 2], Type)],
    ) -> Result<Self, Error> {
        let shape = |&(sizes, ty): &([i64; 2], Type)| Shape {
            sizes,
            ty: if ty.is_complex() { Type::C64 } else { Type::F64 },
        };
        let shapes = Vec::from_iter([INFO].into_iter().chain(matrices.iter().map(shape)));
        let record: usize = shapes.iter().map(|it| it.bytes()).sum();
        let bytes = (record as i64).checked_mul(batches).ok_or(Error::TooLarge)?;
        let staging = queue.staging(bytes as usize)?;
        Ok(Self { queue, staging, shapes, record, batches })
    }

    /// One of a record's matrices throughout the batch, with its sizes. The `info` is at place 0.
    fn view(&self, place: usize) -> (Matrix, [i64; 3]) {
        let (Shape { sizes: [m, n], ty }, before) = (self.shapes[place], &self.shapes[..place]);
        let address =
            self.staging.address() + before.iter().map(|it| it.bytes() as u64).sum::<u64>();
        let stride = Batch::Strided(self.record as i64 / i64::from(ty.bytes()));
        (Matrix::new(address, ty, m).batched(stride), [m, n, self.batches])
    }

    pub fn send(&self, index: usize, band: Band, from: Matrix) -> Result<(), Error> {
        let (to, sizes) = self.view(index + 1);
        blas::copy(self.queue, sizes, band, from, to)
    }

    /// Where the job fails, all results are NaNs, and `info` is `failure`.
    pub fn run(&self, job: Job, info: u64, failure: i64) -> Result<(), Error> {
        let (shapes, record) = (self.shapes.clone(), self.record);
        self.staging.on_host(move |bytes| {
            for record in bytes.chunks_mut(record) {
                let (info, bytes) = record.split_at_mut(INFO.bytes());
                let is_solved = job(Matrices { bytes, shapes: shapes[1..].iter() });
                if !is_solved {
                    bytes.fill(u8::MAX);
                }
                bytemuck::cast_slice_mut(info)[0] = if is_solved { 0 } else { failure as i32 };
            }
        })?;
        let (from, sizes) = self.view(0);
        blas::copy(
            self.queue,
            sizes,
            Band::WHOLE,
            from,
            Matrix::new(info, Type::I32, 1).batched(Batch::Strided(1)),
        )
    }

    /// Brings back the first columns of a matrix.
    pub fn receive(&self, index: usize, columns: i64, to: Matrix) -> Result<(), Error> {
        let (from, [m, _, batches]) = self.view(index + 1);
        blas::copy(self.queue, [m, columns, batches], Band::WHOLE, from, to)
    }

    /// Brings back a complex column as two real ones.
    pub fn receive_parts(&self, index: usize, to: Matrix) -> Result<(), Error> {
        let (from, [m, ..]) = self.view(index + 1);
        self.queue.for_each(
            "split_parts",
            m,
            |pass| [from, to].map(|it| it.pass_strided(pass)),
            |[from, to], row| {
                let element = from.alone().get(row, 0);
                to.alone().set(row, 0, element.re());
                to.alone().set(row, 1, element.im());
            },
        )
    }
}

/// Waits for the stream, and returns the first column of a real matrix.
pub fn read(queue: &Queue, from: Matrix, rows: i64) -> Result<Vec<f64>, Error> {
    let (copy, memory) = temporary(queue, Type::F64, [rows, 1, 1])?;
    let mut values = vec![0.0; rows as usize];
    blas::copy(queue, [rows, 1, 1], Band::WHOLE, from, copy)?;
    queue.read(memory.address(), bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}
