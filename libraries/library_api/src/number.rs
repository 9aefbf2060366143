//! The numbers that a routine takes or gives by address.

use std::{fmt, marker::PhantomData};

use blas::Scalar;
use half::{bf16, f16};
use kernels::{Queue, Type};

use crate::{Error, Library};

/// The address of a number such as `alpha` or a dot product, which is on the host or on the device as the
/// pointer mode says. Only an entry point can get one, and its caller promises a number of the type that the
/// routine's manual gives.
#[repr(transparent)]
pub struct Number<L>(*mut u8, PhantomData<L>);

impl<L> Clone for Number<L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L> Copy for Number<L> {}

impl<L> fmt::Debug for Number<L> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Whether a routine reads a [`Number`], writes it, or both.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Written,
    Both,
}

impl<L: Library> Number<L> {
    /// The number that lies `index` places further on.
    pub fn at(self, index: usize, ty: Type) -> Self {
        if self.0.is_null() {
            self
        } else {
            Self(self.0.wrapping_add(index * ty.bytes() as usize), self.1)
        }
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self, ty: Type) -> Result<u64, Error<L>> {
        Error::check_address(self.0 as u64, ty.real().bytes()).map(|()| self.0 as u64)
    }

    pub fn scalar(self, ty: Type, is_on_device: bool) -> Result<Scalar, Error<L>> {
        if is_on_device {
            return Ok(Scalar::on_device(ty, self.address(ty)?));
        }
        Ok(Scalar::new(ty, self.on_host(ty)?))
    }

    /// Its real and its imaginary part.
    pub fn on_host(self, ty: Type) -> Result<[f64; 2], Error<L>> {
        Error::<L>::check_address(self.0 as u64, 1)?;
        let part = |index| {
            let part = self.at(index, ty.real()).0;
            // SAFETY: the pointer is not null, and so points to a number of this type on the host.
            unsafe {
                match ty.real() {
                    Type::F16 => part.cast::<f16>().read_unaligned().into(),
                    Type::BF16 => part.cast::<bf16>().read_unaligned().into(),
                    Type::F32 => part.cast::<f32>().read_unaligned().into(),
                    Type::F64 => part.cast::<f64>().read_unaligned(),
                    Type::I32 => part.cast::<i32>().read_unaligned().into(),
                    other => unreachable!("no routine takes a factor of type {other}"),
                }
            }
        };
        Ok([part(0), if ty.is_complex() { part(1) } else { 0.0 }])
    }

    /// Runs `work` with the device addresses of some arrays of numbers, each with its type and length. If they
    /// are on the host, it gets copies, and the call waits to bring the results back.
    pub fn on_device(
        queue: &Queue,
        is_on_device: bool,
        arrays: &[(Self, Type, usize, Use)],
        work: impl FnOnce(&[u64]) -> Result<(), kernels::Error>,
    ) -> Result<(), Error<L>> {
        /// The room for each array.
        const SLOT: usize = 64;

        if is_on_device {
            let addresses: Result<Vec<_>, _> =
                arrays.iter().map(|&(number, ty, ..)| number.address(ty)).collect();
            return Ok(work(&addresses?)?);
        }
        for (number, ..) in arrays {
            Error::<L>::check_address(number.0 as u64, 1)?;
        }
        let mut bytes = vec![0; SLOT * arrays.len()];
        let size = |ty: Type, length| ty.bytes() as usize * length;
        let scratch = queue.scratch(bytes.len() as u64)?;
        for (slot, &(number, ty, length, usage)) in bytes.chunks_mut(SLOT).zip(arrays) {
            if usage != Use::Written {
                let slot = &mut slot[..size(ty, length)];
                // SAFETY: the caller of the entry point promises an array of that size on the host.
                unsafe { number.0.copy_to(slot.as_mut_ptr(), slot.len()) };
            }
        }
        if arrays.iter().any(|&(.., usage)| usage != Use::Written) {
            queue.write(scratch.address(), &bytes)?;
        }
        work(&Vec::from_iter((scratch.address()..).step_by(SLOT).take(arrays.len())))?;
        queue.read(scratch.address(), &mut bytes)?;
        for (slot, &(number, ty, length, usage)) in bytes.chunks(SLOT).zip(arrays) {
            if usage != Use::Read {
                let slot = &slot[..size(ty, length)];
                // SAFETY: the caller of the entry point promises room for an array of that size on the host.
                unsafe { number.0.copy_from(slot.as_ptr(), slot.len()) };
            }
        }
        Ok(())
    }
}
