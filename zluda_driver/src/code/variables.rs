//! Allocates and initialises a module's variables. Each kernel is a code object of its own, so the
//! variables that they share cannot live in one.

use std::{borrow::Cow, sync::Arc};

use abi::{Variable, VariableKind};
use cuda_types::*;

use crate::{
    base::{Error, Result},
    device::{ALIGNMENT, Context, Device},
    memory::{Allocation, Owner},
};

pub struct Variables {
    /// The address of each variable, in the order of the module summary, or `None` if it is not
    /// allocated yet.
    addresses: Vec<Option<u64>>,
    /// One for each variable, so that a copy is checked against that variable's bounds.
    allocations: Vec<Arc<Allocation>>,
}

impl Variables {
    /// Allocates and initialises the managed variables.
    pub fn managed(variables: &[Variable]) -> Result<Self> {
        let mut placed = Self { addresses: vec![None; variables.len()], allocations: Vec::new() };
        let is_managed = |variable: &Variable| variable.kind == VariableKind::Managed;
        let device = Device::get(0)?;
        let allocate = |size| Allocation::managed(device, Owner::Library, size);
        placed.place(device, variables, is_managed, allocate).map(|()| placed)
    }

    /// Adds a context's own copies of all the other variables to the managed ones, which `self` has.
    pub fn for_context(&self, context: &Arc<Context>, variables: &[Variable]) -> Result<Self> {
        let mut placed = Self { addresses: self.addresses.clone(), allocations: Vec::new() };
        let is_unmanaged = |variable: &Variable| variable.kind != VariableKind::Managed;
        let allocate =
            |size| Allocation::device(context.device, Owner::Module(Arc::clone(context)), size);
        placed.place(context.device, variables, is_unmanaged, allocate).map(|()| placed)
    }

    pub fn address(&self, index: usize) -> Option<u64> {
        self.addresses[index]
    }

    fn place(
        &mut self,
        device: &Device,
        variables: &[Variable],
        is_chosen: impl Fn(&Variable) -> bool,
        allocate: impl Fn(usize) -> Result<Arc<Allocation>>,
    ) -> Result {
        let chosen: Vec<_> = variables.iter().enumerate().filter(|(_, v)| is_chosen(v)).collect();
        if chosen.is_empty() {
            return Ok(());
        }
        device.on_private_stream(|stream| {
            let mut starts = Vec::new();
            for &(index, variable) in &chosen {
                let slack = variable.alignment.saturating_sub(ALIGNMENT as u64);
                let size = variable.size.checked_add(slack).ok_or(CUDA_ERROR_OUT_OF_MEMORY)?;
                let allocation = allocate(size.max(1) as usize)?;
                let start = allocation.address().next_multiple_of(variable.alignment.max(1));
                self.allocations.push(allocation);
                self.addresses[index] = Some(start);
                starts.push(start);
            }
            chosen.iter().zip(starts).try_for_each(|(&(_, variable), start)| {
                let bytes = self.first_bytes(variable)?;
                // SAFETY: the variable's size was allocated there.
                unsafe { stream.initialise(start, variable.size, &bytes) }
            })
        })
    }

    /// The start of a variable's initial value, with the addresses that it holds filled in.
    fn first_bytes<'a>(&self, variable: &'a Variable) -> Result<Cow<'a, [u8]>> {
        let mut bytes = Cow::from(&variable.bytes);
        for pointer in &variable.pointers {
            let target = self.address(pointer.variable as usize).ok_or_else(|| {
                Error::unsupported(
                    "initialising a managed variable with an unmanaged one's address",
                )
            })?;
            let address = target.wrapping_add_signed(pointer.addend).to_le_bytes();
            let part = &address[pointer.first_byte.into()..][..pointer.length.into()];
            let (start, bytes) = (pointer.offset as usize, bytes.to_mut());
            bytes.resize(bytes.len().max(start + part.len()), 0);
            bytes[start..][..part.len()].copy_from_slice(part);
        }
        Ok(bytes)
    }
}

impl Drop for Variables {
    fn drop(&mut self) {
        self.allocations.iter().for_each(|allocation| _ = allocation.remove());
    }
}
