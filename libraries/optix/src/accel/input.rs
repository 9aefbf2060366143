//! Reads and checks a program's description of what a structure is to hold.

use c_api::InArray;
use optix_pipeline::{
    layout::{MAX_LEAVES, Traversable, leaf},
    shape::Shape,
};
use optix_types::*;

use crate::{
    Error, In, Result,
    context::MAX_RECORDS,
    error::{aligned, valid},
    table::{V7_6, V7_7, V9_1},
};

pub enum Scene {
    Geometry(Shape, Vec<Part>),
    /// The items are instances, or else pointers to them.
    Instances {
        items: Strided,
        count: u32,
        are_pointers: bool,
    },
}

/// An array in device memory.
#[derive(Debug, Clone, Copy, Default)]
pub struct Strided {
    pub address: u64,
    pub stride: u32,
}

/// Unsigned numbers in device memory, each of `bytes` bytes. There are none if that is zero.
#[derive(Debug, Clone, Copy, Default)]
pub struct Indices {
    pub items: Strided,
    pub bytes: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Coordinate {
    #[default]
    Float,
    Half,
    Normalised,
}

/// One build input of geometry.
#[derive(Default)]
pub struct Part {
    pub count: u32,
    pub first_primitive: u32,
    /// The geometry flags for each record of the shader binding table, and each primitive's choice among those.
    pub rows: Vec<u32>,
    pub row_indices: Indices,
    /// What all its leaves have in their flags.
    pub flags: u32,

    /// Vertices, centres, control points or boxes.
    pub points: Strided,
    pub point_count: u32,
    /// The type of a vertex's coordinates, and whether it has only two.
    pub format: (Coordinate, bool),
    pub radii: Strided,
    pub indices: Indices,
    /// The address of a matrix for the vertices, or zero.
    pub transform: u64,
}

/// A stride of zero means that the items are packed.
fn strided(address: u64, stride: u32, item_bytes: u32) -> Strided {
    Strided { address, stride: if stride == 0 { item_bytes } else { stride } }
}

/// The buffer for the first motion key. A query of sizes may leave it out.
///
/// # Safety
/// The pointer is null, or the program's array of buffers.
unsafe fn first_buffer(buffers: *const u64) -> u64 {
    // SAFETY: the caller answers for it.
    unsafe { In::from_pointer(buffers) }.optional().copied().unwrap_or(0)
}

impl Scene {
    /// Only a build needs the addresses of the buffers. A query of sizes may leave them null.
    pub fn read(
        abi: u32,
        options: &OptixAccelBuildOptions,
        inputs: &[OptixBuildInput],
        is_build: bool,
    ) -> Result<Self> {
        if options.motionOptions.numKeys > 1 {
            return Err(Error::unsupported(
                "Motion blur (an acceleration structure with motion keys)",
            ));
        }
        let ty = inputs.first().ok_or_else(|| Error::invalid("no build input"))?.type_;
        if let OPTIX_BUILD_INPUT_TYPE_INSTANCES | OPTIX_BUILD_INPUT_TYPE_INSTANCE_POINTERS = ty {
            valid(inputs.len() == 1, "more than one build input of instances")?;
            return Self::of_instances(abi, &inputs[0], is_build);
        }
        let parts =
            inputs.iter().map(|input| Part::read(abi, input)).collect::<Result<Vec<_>>>()?;
        let (shapes, parts): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        valid(shapes.iter().all(|it| *it == shapes[0]), "build inputs of different types")?;
        let total = |count: fn(&Part) -> usize| parts.iter().map(count).sum::<usize>();
        valid(
            total(|it| it.count as usize) <= MAX_LEAVES as usize,
            "more than 2^25 primitives for one structure",
        )?;
        valid(
            total(|it| it.rows.len()) <= MAX_RECORDS as usize,
            "more than 2^24 records for one structure",
        )?;
        parts
            .iter()
            .filter(|it| is_build && it.count > 0)
            .try_for_each(|it| it.check_buffers(shapes[0]))?;
        Ok(Self::Geometry(shapes[0], parts))
    }

    fn of_instances(abi: u32, input: &OptixBuildInput, is_build: bool) -> Result<Self> {
        // SAFETY: any bits are an address and two numbers.
        let it = unsafe { input.__bindgen_anon_1.instanceArray };
        let (count, are_pointers) =
            (it.numInstances, input.type_ == OPTIX_BUILD_INPUT_TYPE_INSTANCE_POINTERS);
        valid(count <= MAX_LEAVES, "more than 2^25 instances for one structure")?;
        if is_build && count > 0 {
            aligned(it.instances, if are_pointers { 8 } else { 16 }, "buffer of instances")?;
        }
        let stride = if are_pointers || abi < V7_6 { 0 } else { it.instanceStride };
        let item_bytes = if are_pointers { 8 } else { size_of::<OptixInstance>() as u32 };
        Ok(Self::Instances {
            items: strided(it.instances, stride, item_bytes),
            count,
            are_pointers,
        })
    }

    pub fn kind(&self) -> Traversable {
        match self {
            Self::Geometry(..) => Traversable::Geometry,
            Self::Instances { .. } => Traversable::Instances,
        }
    }
}

/// The fields about the shader binding table, which three kinds of input have under the same names.
macro_rules! with_records {
    ($input:expr, $count:expr) => {
        Part::with_records(
            $count,
            $input.primitiveIndexOffset,
            InArray::new($input.flags, $input.numSbtRecords as usize),
            Indices {
                items: strided(
                    $input.sbtIndexOffsetBuffer,
                    $input.sbtIndexOffsetStrideInBytes,
                    $input.sbtIndexOffsetSizeInBytes,
                ),
                bytes: $input.sbtIndexOffsetSizeInBytes,
            },
        )
    };
}

impl Part {
    fn read(abi: u32, input: &OptixBuildInput) -> Result<(Shape, Self)> {
        let union = &input.__bindgen_anon_1;
        // SAFETY: the type says which variant the program has filled in, and the program answers for its pointers.
        let (ty, part) = unsafe {
            match input.type_ {
                OPTIX_BUILD_INPUT_TYPE_TRIANGLES => {
                    refuse_micromaps(abi, input)?;
                    (OPTIX_PRIMITIVE_TYPE_TRIANGLE, Self::of_triangles(&union.triangleArray)?)
                }
                OPTIX_BUILD_INPUT_TYPE_CUSTOM_PRIMITIVES => {
                    let it = &union.customPrimitiveArray;
                    let points = strided(
                        first_buffer(it.aabbBuffers),
                        it.strideInBytes,
                        size_of::<[f32; 6]>() as u32,
                    );
                    (
                        OPTIX_PRIMITIVE_TYPE_CUSTOM,
                        Self { points, ..with_records!(it, it.numPrimitives)? },
                    )
                }
                OPTIX_BUILD_INPUT_TYPE_SPHERES => {
                    (OPTIX_PRIMITIVE_TYPE_SPHERE, Self::of_spheres(&union.sphereArray)?)
                }
                OPTIX_BUILD_INPUT_TYPE_CURVES => {
                    (union.curveArray.curveType, Self::of_curves(&union.curveArray)?)
                }
                _ => {
                    return Err(Error::invalid(
                        "a build input of an unknown type, or instances among geometry",
                    ));
                }
            }
        };
        let shape = super::shape(ty)?;
        valid(
            part.first_primitive.checked_add(part.count).is_some(),
            "a primitiveIndexOffset that overflows",
        )?;
        let flags =
            part.flags | (shape as u32) << leaf::SHAPE_SHIFT | (ty.0 & 0xff) << leaf::TYPE_SHIFT;
        Ok((shape, Self { flags, ..part }))
    }

    fn with_records(
        count: u32,
        first_primitive: u32,
        rows: InArray<u32, Error>,
        indices: Indices,
    ) -> Result<Self> {
        let rows = rows.get().or(Err(Error::invalid("a build input without flags")))?;
        valid(!rows.is_empty(), "a build input whose numSbtRecords is zero")?;
        valid(rows.iter().all(|flags| *flags < 8), "unknown geometry flags")?;
        let row_indices = if rows.len() > 1 { indices } else { Indices::default() };
        Ok(Self { count, first_primitive, rows: rows.into(), row_indices, ..Self::default() })
    }

    /// # Safety
    /// The input's pointers to the host are null or valid.
    unsafe fn of_triangles(it: &OptixBuildInputTriangleArray) -> Result<Self> {
        let (format, vertex_bytes) = match it.vertexFormat {
            OPTIX_VERTEX_FORMAT_FLOAT3 => ((Coordinate::Float, false), 12),
            OPTIX_VERTEX_FORMAT_FLOAT2 => ((Coordinate::Float, true), 8),
            OPTIX_VERTEX_FORMAT_HALF3 => ((Coordinate::Half, false), 6),
            OPTIX_VERTEX_FORMAT_HALF2 => ((Coordinate::Half, true), 4),
            OPTIX_VERTEX_FORMAT_SNORM16_3 => ((Coordinate::Normalised, false), 6),
            OPTIX_VERTEX_FORMAT_SNORM16_2 => ((Coordinate::Normalised, true), 4),
            OPTIX_VERTEX_FORMAT_NONE if it.numVertices == 0 => Default::default(),
            _ => return Err(Error::invalid("an unknown vertexFormat")),
        };
        let bytes = match it.indexFormat {
            OPTIX_INDICES_FORMAT_NONE => 0,
            OPTIX_INDICES_FORMAT_UNSIGNED_BYTE3 => 1,
            OPTIX_INDICES_FORMAT_UNSIGNED_SHORT3 => 2,
            OPTIX_INDICES_FORMAT_UNSIGNED_INT3 => 4,
            _ => return Err(Error::invalid("an unknown indexFormat")),
        };
        valid(bytes > 0 || it.numIndexTriplets == 0, "index triplets without an indexFormat")?;
        valid(
            bytes > 0 || it.numVertices.is_multiple_of(3),
            "no indices, and a numVertices that is no multiple of 3",
        )?;
        let has_matrix = it.transformFormat == OPTIX_TRANSFORM_FORMAT_MATRIX_FLOAT12;
        valid(has_matrix || it.preTransform == 0, "a preTransform without a transformFormat")?;
        // SAFETY: the caller answers for the pointers.
        unsafe {
            Ok(Self {
                points: strided(
                    first_buffer(it.vertexBuffers),
                    it.vertexStrideInBytes,
                    vertex_bytes,
                ),
                point_count: it.numVertices,
                format,
                indices: Indices {
                    items: strided(it.indexBuffer, it.indexStrideInBytes, 3 * bytes),
                    bytes,
                },
                transform: it.preTransform,
                ..with_records!(
                    it,
                    if bytes > 0 { it.numIndexTriplets } else { it.numVertices / 3 }
                )?
            })
        }
    }

    /// # Safety
    /// The input's pointers to the host are null or valid.
    unsafe fn of_spheres(it: &OptixBuildInputSphereArray) -> Result<Self> {
        // SAFETY: the caller answers for the pointers.
        unsafe {
            let radii = strided(first_buffer(it.radiusBuffers), it.radiusStrideInBytes, 4);
            Ok(Self {
                points: strided(first_buffer(it.vertexBuffers), it.vertexStrideInBytes, 12),
                point_count: it.numVertices,
                radii: if it.singleRadius == 0 { radii } else { Strided { stride: 0, ..radii } },
                ..with_records!(it, it.numVertices)?
            })
        }
    }

    /// # Safety
    /// The input's pointers to the host are null or valid.
    unsafe fn of_curves(it: &OptixBuildInputCurveArray) -> Result<Self> {
        let (shape, has_ends) =
            (super::shape(it.curveType)?, it.endcapFlags & OPTIX_CURVE_ENDCAP_ON.0 != 0);
        valid(shape.is_curve(), "a curveType that is no curve")?;
        valid(!has_ends || shape != Shape::Linear, "flat end caps for linear curves")?;
        // SAFETY: the caller answers for the pointers, and there is one flag.
        unsafe {
            Ok(Self {
                flags: if has_ends { leaf::FLAT_ENDS } else { 0 },
                points: strided(first_buffer(it.vertexBuffers), it.vertexStrideInBytes, 12),
                point_count: it.numVertices,
                radii: strided(first_buffer(it.widthBuffers), it.widthStrideInBytes, 4),
                indices: Indices {
                    items: strided(it.indexBuffer, it.indexStrideInBytes, 4),
                    bytes: 4,
                },
                ..Self::with_records(
                    it.numPrimitives,
                    it.primitiveIndexOffset,
                    InArray::new(&it.flag, 1),
                    Indices::default(),
                )?
            })
        }
    }

    fn check_buffers(&self, shape: Shape) -> Result {
        aligned(self.points.address, 2, "buffer of vertices or boxes")?;
        if shape == Shape::Sphere || shape.is_curve() {
            aligned(self.radii.address, 4, "buffer of radii")?;
        }
        if self.indices.bytes > 0 {
            aligned(self.indices.items.address, self.indices.bytes.into(), "buffer of indices")?;
        }
        if self.rows.len() > 1 {
            valid(
                [1, 2, 4].contains(&self.row_indices.bytes),
                "an sbtIndexOffsetSizeInBytes that is not 1, 2 or 4",
            )?;
            aligned(
                self.row_indices.items.address,
                self.row_indices.bytes.into(),
                "sbtIndexOffsetBuffer",
            )?;
        }
        Ok(())
    }
}

fn refuse_micromaps(abi: u32, input: &OptixBuildInput) -> Result {
    // SAFETY: any bits are valid for both.
    let (triangles, bytes) =
        unsafe { (&input.__bindgen_anon_1.triangleArray, &input.__bindgen_anon_1.pad) };
    // From OptiX 7.7 to 9.0, the indexing mode of a displacement micromap comes next.
    let is_displaced =
        bytes[size_of_val(triangles)..][..4] != [0; 4] && (V7_7..V9_1).contains(&abi);
    match is_displaced || abi >= V7_6 && triangles.opacityMicromap.indexingMode.0 != 0 {
        true => Err(Error::unsupported("A micromap (in a build input)")),
        false => Ok(()),
    }
}
