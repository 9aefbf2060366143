//! The entry points that load modules and libraries, and look up their kernels and variables.

use std::{fs, sync::Arc};

use cuda_types::*;

use super::{
    arguments::{Image, In, Out, Text},
    jit_options::Options,
};
use crate::{
    base::{Error, Handle, Result, platform, valid},
    code::{Function, Kernel, LIBRARIES, Library, MODULES, Module, Program},
    device::{Context, Driver},
};

implement! { after_init:
    fn cuModuleGetLoadingMode(mode: Out<CUmoduleLoadingMode>) {
        let eager = Driver::get()?.settings.eager_loading;
        mode.set(if eager { CU_MODULE_EAGER_LOADING } else { CU_MODULE_LAZY_LOADING })
    }

    fn cuModuleLoad(module: Out<Handle<Module>>, path: Text) {
        module.make(|| load_module(&fatbin::Image::parse(&read(path)?)?))
    }

    fn cuModuleLoadData | cuModuleLoadFatBinary(module: Out<Handle<Module>>, image: Image) {
        module.make(|| load_module(&image.get()?))
    }

    fn cuModuleLoadDataEx(
        module: Out<Handle<Module>>,
        image: Image,
        count: u32,
        keys: In<CUjit_option>[count],
        values: In<usize>[count],
    ) {
        module.make(|| Options::new(keys, values)?.apply(|| load_module(&image.get()?)))
    }

    fn cuModuleUnload(module: Handle<Module>) {
        MODULES.get(module)?.unload()
    }

    fn cuModuleGetFunction(function: Out<Handle<Function>>, module: Handle<Module>, name: Text) {
        let module = MODULES.get(module)?;
        let index = module.instance.program.look_up(&name.get()?, Some(&module.instance.context))?;
        function.set(module.function(index).handle)
    }

    fn cuModuleGetFunctionCount(count: Out<u32>, module: Handle<Module>) {
        count.set(MODULES.get(module)?.instance.program.kernels.len() as u32)
    }

    fn cuModuleEnumerateFunctions(functions: Out<Handle<Function>>[room], room: u32, module: Handle<Module>) {
        let module = MODULES.get(module)?;
        let count = module.instance.program.kernels.len().min(room as usize);
        (0..count).try_for_each(|index| functions.at(index).set(module.function(index).handle))
    }

    fn cuModuleGetGlobal_v2(address: Out<u64>, size: Out<usize>, module: Handle<Module>, name: Text) {
        set_variable(address, size, MODULES.get(module)?.variable(&name.get()?)?)
    }

    fn cuLibraryLoadData(
        library: Out<Handle<Library>>,
        image: Image,
        jit_keys: In<CUjit_option>[jit_count],
        jit_values: In<usize>[jit_count],
        jit_count: u32,
        keys: In<CUlibraryOption>[count],
        _values: In<usize>,
        count: u32,
    ) {
        let load = || load_library(&image.get()?, keys.get()?);
        library.make(|| Options::new(jit_keys, jit_values)?.apply(load))
    }

    fn cuLibraryLoadFromFile(
        library: Out<Handle<Library>>,
        path: Text,
        jit_keys: In<CUjit_option>[jit_count],
        jit_values: In<usize>[jit_count],
        jit_count: u32,
        keys: In<CUlibraryOption>[count],
        _values: In<usize>,
        count: u32,
    ) {
        let load = || load_library(&fatbin::Image::parse(&read(path)?)?, keys.get()?);
        library.make(|| Options::new(jit_keys, jit_values)?.apply(load))
    }

    fn cuLibraryUnload(library: Handle<Library>) {
        LIBRARIES.get(library)?.unload()
    }

    fn cuLibraryGetKernel(kernel: Out<Handle<Kernel>>, library: Handle<Library>, name: Text) {
        let library = LIBRARIES.get(library)?;
        let context = Context::named_or_current(Handle::NULL).ok();
        kernel.set(library.kernel(library.program.look_up(&name.get()?, context.as_deref())?))
    }

    fn cuLibraryGetKernelCount(count: Out<u32>, library: Handle<Library>) {
        count.set(LIBRARIES.get(library)?.program.kernels.len() as u32)
    }

    fn cuLibraryEnumerateKernels(kernels: Out<Handle<Kernel>>[room], room: u32, library: Handle<Library>) {
        let library = LIBRARIES.get(library)?;
        let count = library.program.kernels.len().min(room as usize);
        (0..count).try_for_each(|index| kernels.at(index).set(library.kernel(index)))
    }

    fn cuLibraryGetModule(module: Out<Handle<Module>>, library: Handle<Library>) {
        module.set(current_module(library)?.instance.handle)
    }

    fn cuLibraryGetGlobal(address: Out<u64>, size: Out<usize>, library: Handle<Library>, name: Text) {
        set_variable(address, size, current_module(library)?.variable(&name.get()?)?)
    }

    fn cuLibraryGetManaged(address: Out<u64>, size: Out<usize>, library: Handle<Library>, name: Text) {
        set_variable(address, size, LIBRARIES.get(library)?.program.managed_variable(&name.get()?)?)
    }
}

pub fn load_module(image: &fatbin::Image) -> Result<Handle<Module>> {
    let context = Context::current()?;
    Ok(Module::new(Program::new(image)?, context, Handle::NULL)?.instance.handle)
}

/// We copy the PTX, so the promise that the image is preserved makes no difference.
fn load_library(image: &fatbin::Image, options: &[CUlibraryOption]) -> Result<Handle<Library>> {
    if options.contains(&CU_LIBRARY_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE) {
        return Err(Error::unsupported("CU_LIBRARY_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE"));
    }
    valid(options.iter().all(|&option| option == CU_LIBRARY_BINARY_IS_PRESERVED))?;
    Ok(Library::new(Program::new(image)?).handle)
}

fn current_module(library: Handle<Library>) -> Result<Arc<Module>> {
    LIBRARIES.get(library)?.module(&Context::current()?)
}

pub fn read(path: Text) -> Result<Vec<u8>> {
    Ok(fs::read(platform::path(path.bytes()?)).map_err(|_| CUDA_ERROR_FILE_NOT_FOUND)?)
}

fn set_variable(address: Out<u64>, size: Out<usize>, variable: (u64, usize)) -> Result {
    valid(!address.is_null() || !size.is_null())?;
    address.set_optional(variable.0);
    size.set_optional(variable.1);
    Ok(())
}
