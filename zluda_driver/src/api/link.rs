//! The entry points of the run-time linker.

use cuda_types::*;
use parking_lot::Mutex;

use super::{
    arguments::{In, Out, Text},
    jit_options::Options,
    module,
};
use crate::{
    base::{Handle, HandleKind, Result, Table},
    code::Linker,
    device::Context,
};

static LINKS: Table<Link> = HandleKind::Linker.table();

/// A linker with its options, which stay in use until the program destroys it.
pub struct Link {
    handle: Handle<Link>,
    options: Options<'static>,
    linker: Mutex<Linker>,
}

implement! { after_init:
    fn cuLinkCreate | cuLinkCreate_v2(count: u32, keys: In<CUjit_option>[count], values: In<usize>[count], link: Out<Handle<Link>>) {
        let options = Context::current().and(Options::new(keys, values))?;
        options.apply(|| Ok(()))?;
        // SAFETY: `cuda.h` asks the program to keep them until it destroys the linker.
        let options = unsafe { options.beyond_the_call() };
        link.make(|| Ok(LINKS.insert(|handle| Link { handle, options, linker: Mutex::default() }).handle))
    }

    fn cuLinkAddData | cuLinkAddData_v2(
        link: Handle<Link>, kind: CUjitInputType, data: In<u8>[size], size: usize, _name: Text, count: u32,
        keys: In<CUjit_option>[count], values: In<usize>[count],
    ) {
        LINKS.get(link)?.add(kind, data.get()?, Options::new(keys, values)?)
    }

    fn cuLinkAddFile | cuLinkAddFile_v2(
        link: Handle<Link>, kind: CUjitInputType, path: Text, count: u32, keys: In<CUjit_option>[count],
        values: In<usize>[count],
    ) {
        LINKS.get(link)?.add(kind, &module::read(path)?, Options::new(keys, values)?)
    }

    fn cuLinkComplete(link: Handle<Link>, image: Out<*const u8>, size: Out<usize>) {
        let link = LINKS.get(link)?;
        let mut linker = link.linker.lock();
        let bytes = link.options.apply(|| linker.complete())?;
        image.set(bytes.as_ptr()).map(|()| size.set_optional(bytes.len()))
    }

    fn cuLinkDestroy(link: Handle<Link>) {
        LINKS.remove(link).map(drop)
    }
}

impl Link {
    fn add(&self, kind: CUjitInputType, bytes: &[u8], own: Options) -> Result {
        self.options.apply(|| own.apply(|| self.linker.lock().add(kind, bytes)))
    }
}
