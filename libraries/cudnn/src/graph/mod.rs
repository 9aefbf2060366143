//! The graph interface. All its descriptors are lists of attributes, and finalizing one checks it and adds those that
//! follow from the others.
//!
//! Any operation can be described. A graph has one engine if `engine` recognises it, and else none, so that its
//! caller falls back on other code.

mod attributes;
mod engine;

use std::{ffi::c_void, sync::Arc};

use c_api::{Handle, Table};
use library_api::Library;
use math_types::*;
use parking_lot::Mutex;

use self::{
    attributes::{Attribute, Descriptor, Kind, Name, Representation},
    engine::Engine,
};
use crate::{
    Api, Error, In, Out, Result,
    api::handle::{self, Device},
    supported, valid,
};

type Backend = Handle<Mutex<Descriptor>>;

static DESCRIPTORS: Table<Mutex<Descriptor>, Error> = Table::new(16, Api::INVALID);

fn misuse(what: &str) -> Error {
    Error::given(CUDNN_STATUS_NOT_INITIALIZED.0, what)
}

fn finalized(handle: Backend) -> Result<Descriptor> {
    let descriptor = DESCRIPTORS.get(handle)?.lock().clone();
    valid(descriptor.is_finalized, "a descriptor that is not finalized").map(|()| descriptor)
}

impl Descriptor {
    fn finalize(&mut self) -> Result {
        match self.kind {
            CUDNN_BACKEND_TENSOR_DESCRIPTOR => engine::check_tensor(self)?,
            CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR => engine::geometry(self).map(drop)?,
            CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR => self.find_engine()?,
            CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR => {
                let graph = self.child(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH)?;
                let results = match graph.engine {
                    Some(_) => vec![graph.configuration()?],
                    None => Vec::new(),
                };
                self.set(CUDNN_ATTR_ENGINEHEUR_RESULTS, Attribute::Descriptors(results));
            }
            CUDNN_BACKEND_ENGINE_DESCRIPTOR => {
                self.engine = self.child(CUDNN_ATTR_ENGINE_OPERATION_GRAPH)?.engine.clone();
                if self.engine.is_none() || self.one::<i64>(CUDNN_ATTR_ENGINE_GLOBAL_INDEX)? != 0 {
                    return Err(Api::UNSUPPORTED.into());
                }
            }
            CUDNN_BACKEND_ENGINECFG_DESCRIPTOR => {
                self.inherit(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE)?;
                // Callers only compare it with a limit of theirs, and no kernel of ours has more.
                self.set(
                    CUDNN_ATTR_ENGINECFG_SHARED_MEMORY_USED,
                    Attribute::Plain(CUDNN_TYPE_INT32, (64i32 << 10).to_ne_bytes().into()),
                );
            }
            CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR => {
                supported(
                    !self.has(CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION),
                    "a serialised execution plan",
                )?;
                self.inherit(
                    CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG,
                    CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                )?;
            }
            CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR => self.addresses().map(drop)?,
            _ => engine::check_operation(self)?,
        }
        self.is_finalized = true;
        Ok(())
    }

    /// Gives a graph its engine, if Carmine has one for it.
    fn find_engine(&mut self) -> Result {
        let gpu = handle::gpu(Handle::from_bits(self.one(CUDNN_ATTR_OPERATIONGRAPH_HANDLE)?))?;
        let operations = self.children(CUDNN_ATTR_OPERATIONGRAPH_OPS);
        valid(!operations.is_empty(), "a graph without operations")?;
        // A graph without an engine is no error, but the user should still be told the reason.
        let engine = Engine::of(operations, gpu).map_err(c_api::ApiError::into_reported_status);
        self.engine = engine.ok().map(Arc::new);
        self.set_number(
            CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT,
            self.engine.is_some().into(),
        );
        Ok(())
    }

    /// The finalized configuration of a graph's one engine.
    fn configuration(&self) -> Result<Self> {
        let mut engine = Self::holding(
            CUDNN_BACKEND_ENGINE_DESCRIPTOR,
            CUDNN_ATTR_ENGINE_OPERATION_GRAPH,
            self.clone(),
        );
        engine.set_number(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, 0);
        engine.finalize()?;
        let mut configuration =
            Self::holding(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, CUDNN_ATTR_ENGINECFG_ENGINE, engine);
        configuration.finalize().map(|()| configuration)
    }

    /// Takes over the engine of a child, and notes its workspace.
    fn inherit(&mut self, child: Name, workspace: Name) -> Result {
        self.engine = self.child(child)?.engine.clone();
        let bytes = self
            .engine
            .as_ref()
            .ok_or_else(|| Error::invalid("a descriptor of the wrong kind"))?
            .workspace;
        self.set_number(workspace, bytes as i64);
        Ok(())
    }

    /// Each tensor's id and address in a variant pack.
    fn addresses(&self) -> Result<Vec<(i64, Device)>> {
        let (ids, addresses) = (
            self.all(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS)?,
            self.all(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)?,
        );
        valid(ids.len() == addresses.len(), "a variant pack without an address for each id")?;
        supported(
            !self.has(CUDNN_ATTR_VARIANT_PACK_OVERRIDE_UNIQUE_IDS),
            "a variant pack that overrides shapes",
        )?;
        Ok(ids.into_iter().zip(addresses).collect())
    }
}

serve! {
    fn cudnnBackendCreateDescriptor(kind: Kind, descriptor: Out<Backend>) {
        descriptor.make(|| Ok(DESCRIPTORS.add(Mutex::new(Descriptor::new(kind)))))
    }

    fn cudnnBackendDestroyDescriptor(descriptor: Backend) {
        if descriptor == Backend::NULL { Ok(()) } else { DESCRIPTORS.remove(descriptor).map(drop) }
    }

    fn cudnnBackendInitialize(descriptor: Backend) {
        let descriptor = DESCRIPTORS.get(descriptor)?;
        let mut own = descriptor.lock();
        *own = Descriptor::new(own.kind);
        Ok(())
    }

    fn cudnnBackendFinalize(descriptor: Backend) {
        DESCRIPTORS.get(descriptor)?.lock().finalize()
    }

    fn cudnnBackendSetAttribute(
        descriptor: Backend, name: Name, representation: Representation, count: i64,
        elements: In<c_void>,
    ) {
        let length = usize::try_from(count)
            .ok()
            .filter(|&it| it < 1 << 32)
            .ok_or_else(|| Error::invalid("a count out of range"))?;
        // SAFETY: the caller has that many elements of the type that it names.
        let bytes = unsafe {
            elements.cast::<u8>().with_length(|| length * attributes::size(representation))
        }
        .get()?;
        let attribute = match representation {
            CUDNN_TYPE_BACKEND_DESCRIPTOR => {
                let handles = bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|it| Backend::from_bits(u64::from_ne_bytes(*it)));
                Attribute::Descriptors(handles.map(finalized).collect::<Result<_>>()?)
            }
            _ => Attribute::Plain(representation, bytes.into()),
        };
        let descriptor = DESCRIPTORS.get(descriptor)?;
        let mut own = descriptor.lock();
        if own.is_finalized {
            return Err(misuse("an attribute for a descriptor that is finalized"));
        }
        own.set(name, attribute);
        Ok(())
    }

    fn cudnnBackendGetAttribute(
        descriptor: Backend, name: Name, representation: Representation, room: i64, count: Out<i64>,
        elements: Out<c_void>,
    ) {
        let own = DESCRIPTORS.get(descriptor)?.lock().clone();
        if !own.is_finalized {
            return Err(misuse("a descriptor that is not finalized"));
        }
        supported(
            name != CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION,
            "a serialised execution plan",
        )?;
        let (size, room) = (
            attributes::size(representation),
            if elements.is_null() { 0 } else { room.max(0) as usize },
        );
        // SAFETY: the caller has room for that many elements of the type that it names. If they are descriptors, it
        // has created them.
        let (bytes, handles) = unsafe {
            (
                elements.cast::<u8>().with_length(|| room * size),
                In::<Backend>::from_pointer(elements.as_ptr().cast()).with_length(|| room),
            )
        };
        let found = match own.get(name) {
            None => 0,
            Some(Attribute::Plain(own, value)) if *own == representation => {
                bytes.fill(value.iter().copied());
                value.len() / size
            }
            Some(Attribute::Descriptors(children))
                if representation == CUDNN_TYPE_BACKEND_DESCRIPTOR =>
            {
                for (child, &handle) in children.iter().zip(handles.get()?) {
                    *DESCRIPTORS.get(handle)?.lock() = child.clone();
                }
                children.len()
            }
            Some(_) => return Err(Error::invalid("an attribute with the wrong type")),
        };
        count.set_optional(if room == 0 { found } else { found.min(room) } as i64);
        Ok(())
    }

    fn cudnnGetExecutionPlanWorkspaceSize(
        _handle: handle::Handle, plan: Backend, pack: Backend, bytes: Out<u64>,
    ) {
        bytes.set(
            finalized(pack).and(finalized(plan))?.one(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE)?,
        )
    }

    fn cudnnBackendExecute(handle: handle::Handle, plan: Backend, pack: Backend) {
        let (plan, pack) = (finalized(plan)?, finalized(pack)?);
        let kinds =
            [CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR];
        let engine = plan.engine.as_ref().filter(|_| [plan.kind, pack.kind] == kinds);
        let engine = engine.ok_or_else(|| Error::invalid("a descriptor of the wrong kind"))?;
        let workspace = pack.one_or(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, 0)?;
        engine.run(&handle::queue_with(handle, workspace, engine.workspace)?, &pack.addresses()?)
    }
}
