//! The entry points for linear and 2D copies and fills.

use cuda_types::*;

use super::{
    Api,
    arguments::{Address, Buffer, In},
    structured_copy,
};
use crate::{
    base::{Handle, Result},
    device::{CONTEXTS, Context},
    execution::{Command, Stream},
    hip::Value::{Byte, Half, Word},
    memory::{Place, Transfer},
};

impl<const PER_THREAD: bool> Api<PER_THREAD> {
    pub(super) fn transfer_sync(transfer: Transfer) -> Result {
        let queue = Self::queue(Handle::NULL)?;
        queue.refuse_capture().and_then(|()| queue.transfer(&transfer, true))
    }

    pub(super) fn transfer_async(stream: Handle<Stream>, transfer: Transfer) -> Result {
        let queue = Self::queue(stream)?;
        if transfer.is_empty() {
            return Ok(());
        }
        transfer.check().and_then(|()| queue.submit(Command::Transfer(transfer)))
    }
}

pub fn linear(to: Place, from: Place, size: usize) -> Transfer {
    Transfer::copy(to, from, [size, 1, 1])
}

implement! { after_init:
    fn cuMemcpy(to: Buffer, from: Buffer, size: usize) {
        Self::transfer_sync(linear(to.unified(), from.unified(), size))
    }

    fn cuMemcpyAsync(to: Buffer, from: Buffer, size: usize, stream: Handle<Stream>) {
        Self::transfer_async(stream, linear(to.unified(), from.unified(), size))
    }

    fn cuMemcpyHtoD_v2(to: Address, from: Buffer, size: usize) {
        Self::transfer_sync(linear(to.place(), from.host(), size))
    }

    fn cuMemcpyHtoDAsync_v2(to: Address, from: Buffer, size: usize, stream: Handle<Stream>) {
        Self::transfer_async(stream, linear(to.place(), from.host(), size))
    }

    fn cuMemcpyDtoH_v2(to: Buffer, from: Address, size: usize) {
        Self::transfer_sync(linear(to.host(), from.place(), size))
    }

    fn cuMemcpyDtoHAsync_v2(to: Buffer, from: Address, size: usize, stream: Handle<Stream>) {
        Self::transfer_async(stream, linear(to.host(), from.place(), size))
    }

    fn cuMemcpyDtoD_v2(to: Address, from: Address, size: usize) {
        Self::transfer_sync(linear(to.place(), from.place(), size))
    }

    fn cuMemcpyDtoDAsync_v2(to: Address, from: Address, size: usize, stream: Handle<Stream>) {
        Self::transfer_async(stream, linear(to.place(), from.place(), size))
    }

    fn cuMemcpyPeer(to: Address, owner: Handle<Context>, from: Address, peer: Handle<Context>, size: usize) {
        CONTEXTS.get(owner).and(CONTEXTS.get(peer))?;
        Self::transfer_sync(linear(to.place(), from.place(), size))
    }

    fn cuMemcpyPeerAsync(
        to: Address, owner: Handle<Context>, from: Address, peer: Handle<Context>, size: usize,
        stream: Handle<Stream>,
    ) {
        CONTEXTS.get(owner).and(CONTEXTS.get(peer))?;
        Self::transfer_async(stream, linear(to.place(), from.place(), size))
    }

    fn cuMemcpy2D_v2 | cuMemcpy2DUnaligned_v2(copy: In<CUDA_MEMCPY2D>) {
        Self::transfer_sync(structured_copy::rectangle(copy)?)
    }

    fn cuMemcpy2DAsync_v2(copy: In<CUDA_MEMCPY2D>, stream: Handle<Stream>) {
        Self::transfer_async(stream, structured_copy::rectangle(copy)?)
    }

    fn cuMemsetD8_v2(to: Address, value: u8, count: usize) {
        Self::transfer_sync(Transfer::fill(to.0, 0, Byte(value), count, 1)?)
    }

    fn cuMemsetD16_v2(to: Address, value: u16, count: usize) {
        Self::transfer_sync(Transfer::fill(to.0, 0, Half(value), count, 1)?)
    }

    fn cuMemsetD32_v2(to: Address, value: u32, count: usize) {
        Self::transfer_sync(Transfer::fill(to.0, 0, Word(value), count, 1)?)
    }

    fn cuMemsetD8Async(to: Address, value: u8, count: usize, stream: Handle<Stream>) {
        Self::transfer_async(stream, Transfer::fill(to.0, 0, Byte(value), count, 1)?)
    }

    fn cuMemsetD16Async(to: Address, value: u16, count: usize, stream: Handle<Stream>) {
        Self::transfer_async(stream, Transfer::fill(to.0, 0, Half(value), count, 1)?)
    }

    fn cuMemsetD32Async(to: Address, value: u32, count: usize, stream: Handle<Stream>) {
        Self::transfer_async(stream, Transfer::fill(to.0, 0, Word(value), count, 1)?)
    }

    fn cuMemsetD2D8_v2(to: Address, pitch: usize, value: u8, count: usize, height: usize) {
        Self::transfer_sync(Transfer::fill(to.0, pitch, Byte(value), count, height)?)
    }

    fn cuMemsetD2D16_v2(to: Address, pitch: usize, value: u16, count: usize, height: usize) {
        Self::transfer_sync(Transfer::fill(to.0, pitch, Half(value), count, height)?)
    }

    fn cuMemsetD2D32_v2(to: Address, pitch: usize, value: u32, count: usize, height: usize) {
        Self::transfer_sync(Transfer::fill(to.0, pitch, Word(value), count, height)?)
    }

    fn cuMemsetD2D8Async(
        to: Address, pitch: usize, value: u8, count: usize, height: usize, stream: Handle<Stream>,
    ) {
        Self::transfer_async(stream, Transfer::fill(to.0, pitch, Byte(value), count, height)?)
    }

    fn cuMemsetD2D16Async(
        to: Address, pitch: usize, value: u16, count: usize, height: usize, stream: Handle<Stream>,
    ) {
        Self::transfer_async(stream, Transfer::fill(to.0, pitch, Half(value), count, height)?)
    }

    fn cuMemsetD2D32Async(
        to: Address, pitch: usize, value: u32, count: usize, height: usize, stream: Handle<Stream>,
    ) {
        Self::transfer_async(stream, Transfer::fill(to.0, pitch, Word(value), count, height)?)
    }
}
