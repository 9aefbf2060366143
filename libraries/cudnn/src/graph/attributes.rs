//! A descriptor of the graph interface, and the typed reading of its attributes.

use std::{collections::BTreeMap, sync::Arc};

use bytemuck::Pod;
use math_types::*;

use super::engine::Engine;
use crate::{Error, Result};

pub type Kind = cudnnBackendDescriptorType_t;
pub type Name = cudnnBackendAttributeName_t;
pub type Representation = cudnnBackendAttributeType_t;

/// The bytes of one element.
pub fn size(representation: Representation) -> usize {
    match representation {
        CUDNN_TYPE_BOOLEAN | CUDNN_TYPE_CHAR => 1,
        CUDNN_TYPE_HANDLE
        | CUDNN_TYPE_INT64
        | CUDNN_TYPE_DOUBLE
        | CUDNN_TYPE_VOID_PTR
        | CUDNN_TYPE_BACKEND_DESCRIPTOR => 8,
        CUDNN_TYPE_FRACTION => 16,
        _ => 4,
    }
}

#[derive(Clone)]
pub enum Attribute {
    Plain(Representation, Vec<u8>),
    /// These are copies, so the program may destroy the originals.
    Descriptors(Vec<Descriptor>),
}

#[derive(Clone)]
pub struct Descriptor {
    pub kind: Kind,
    pub is_finalized: bool,
    attributes: Arc<BTreeMap<u32, Attribute>>,
    /// A graph's engine. Each descriptor that is made from the graph, up to the execution plan, has it too.
    pub engine: Option<Arc<Engine>>,
}

fn wrong(name: Name) -> Error {
    Error::invalid(format_args!(
        "a descriptor whose attribute {} is missing, or has the wrong type or count",
        name.0
    ))
}

impl Descriptor {
    pub fn new(kind: Kind) -> Self {
        Self { kind, is_finalized: false, attributes: Arc::default(), engine: None }
    }

    pub fn holding(kind: Kind, name: Name, child: Self) -> Self {
        let mut descriptor = Self::new(kind);
        descriptor.set(name, Attribute::Descriptors(vec![child]));
        descriptor
    }

    pub fn set(&mut self, name: Name, attribute: Attribute) {
        Arc::make_mut(&mut self.attributes).insert(name.0, attribute);
    }

    pub fn set_number(&mut self, name: Name, number: i64) {
        self.set(name, Attribute::Plain(CUDNN_TYPE_INT64, number.to_ne_bytes().into()));
    }

    pub fn get(&self, name: Name) -> Option<&Attribute> {
        self.attributes.get(&name.0)
    }

    pub fn has(&self, name: Name) -> bool {
        self.get(name).is_some()
    }

    /// The elements of an attribute that are integers, enums or pointers.
    pub fn all<T: Pod>(&self, name: Name) -> Result<Vec<T>> {
        match self.get(name) {
            Some(Attribute::Plain(CUDNN_TYPE_FLOAT | CUDNN_TYPE_DOUBLE, _)) => Err(wrong(name)),
            Some(Attribute::Plain(representation, bytes))
                if size(*representation) == size_of::<T>() =>
            {
                Ok(bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
            }
            _ => Err(wrong(name)),
        }
    }

    pub fn one<T: Pod>(&self, name: Name) -> Result<T> {
        <[T; 1]>::try_from(self.all(name)?).map(|[it]| it).map_err(|_| wrong(name))
    }

    pub fn one_or<T: Pod>(&self, name: Name, default: T) -> Result<T> {
        if self.has(name) { self.one(name) } else { Ok(default) }
    }

    pub fn real_or(&self, name: Name, default: f64) -> Result<f64> {
        match self.get(name) {
            None => Ok(default),
            Some(Attribute::Plain(CUDNN_TYPE_DOUBLE, bytes)) => {
                bytemuck::try_pod_read_unaligned(bytes).map_err(|_| wrong(name))
            }
            Some(Attribute::Plain(CUDNN_TYPE_FLOAT, bytes)) => {
                bytemuck::try_pod_read_unaligned::<f32>(bytes)
                    .map(f64::from)
                    .map_err(|_| wrong(name))
            }
            Some(_) => Err(wrong(name)),
        }
    }

    pub fn children(&self, name: Name) -> &[Self] {
        if let Some(Attribute::Descriptors(children)) = self.get(name) { children } else { &[] }
    }

    pub fn child(&self, name: Name) -> Result<&Self> {
        if let [child] = self.children(name) { Ok(child) } else { Err(wrong(name)) }
    }
}
