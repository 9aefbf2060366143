//! Generates `ext/math-types`: the types of NVIDIA's math libraries, and the lists of their exports.

use std::{collections::BTreeSet, fs, path::Path};

use anyhow::Result;
use object::{Object, ObjectSymbol, SymbolKind};
use regex::Regex;

const HEADERS: [&str; 6] = ["cublasLt", "cudnn", "cufftXt", "curand", "cusolverDn", "cusparse"];

/// A function belongs to the first of these that its name holds, so `cublasLt` must come before `cublas`.
const LIBRARIES: [&str; 7] =
    ["cublasLt", "cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse"];

/// The functions that the pinned releases lack, but that a release from CUDA 11.8 to 13.5, or cuDNN 8.9 or 9.29, has.
const OTHER_EXPORTS: &str = include_str!("other_exports.txt");

/// Separated by white space.
const TYPES: &str = "
    cublas(Status|FillMode|DiagType|SideMode|Operation|PointerMode|AtomicsMode|Math|ComputeType)_t
    cublasEmulationStrategy_t cudaDataType_t libraryPropertyType
    cublasLt(Order|Epilogue|PointerMode|MatmulHeuristicResult)_t
    cublasLt(MatrixLayoutAttribute|MatmulDescAttributes|MatrixTransformDescAttributes)_t
    cublasLtMatmul(Preference|AlgoCap|AlgoConfig)Attributes_t
    cublasLt(MatrixLayout|MatmulDesc|MatrixTransformDesc|MatmulPreference)Opaque_t
    cudnn(Status|DataType|MathType|NanPropagation|TensorFormat|OpTensorOp|ActivationMode|PointwiseMode)_t
    cudnn(Convolution|Pooling|Softmax|BatchNorm|LossNormalization)Mode_t cudnnConvolutionFwdAlgoPerf_t
    cudnnConvolutionBwd(Data|Filter)Algo_t cudnn(SoftmaxAlgorithm|BatchNormOps|RNNAlgo)_t
    cudnn(RNNInput|Forward|Wgrad)Mode_t
    cudnnBackend(AttributeName|AttributeType|DescriptorType)_t
    cufft(Result|Type)_t curand(Status|RngType|Ordering|DirectionVectorSet|Method)_t
    cusolver(Status|EigType|EigMode|EigRange|DeterministicMode|MathMode)_t
    cusparse(Status|PointerMode|Action|MatrixType|FillMode|DiagType|IndexBase|Operation|Direction)_t
    cusparse(Format|Order|IndexType|SpMatAttribute|SpSVUpdate)_t
";

pub fn generate() -> Result<()> {
    let [headers, toolkit] = [toolchain::LIBRARY_HEADERS, toolchain::CUDA]
        .map(|bundle| bundle.prefix().join("targets/x86_64-linux"));
    let source = HEADERS.map(|name| format!("#include <{name}.h>\n")).concat();
    let cudnn = toolchain::LIBRARY_HEADERS.prefix().join("include");
    let builder = crate::builder(&headers.join("include"), &source)
        .clang_args(["-I", &cudnn.to_string_lossy()])
        .clang_args(["-I", &toolkit.join("include").to_string_lossy()]);
    let builder = crate::allow(builder, TYPES, "");
    crate::write("math-types/src/generated.rs", &builder.generate()?.to_string())?;

    let mut lists = String::new();
    for library in LIBRARIES {
        let mut names = match library {
            "cudnn" => declared_in(&cudnn)?,
            _ => exported_by(&headers.join(format!("lib/stubs/lib{library}.so")))?,
        };
        let owner = |name: &str| LIBRARIES.into_iter().find(|it| name.contains(it));
        names.extend(
            OTHER_EXPORTS.lines().filter(|name| owner(name) == Some(library)).map(String::from),
        );
        let rows = Vec::from_iter(names);
        let rows = rows.chunks(4).map(|row| format!("            {}\n", row.join(" ")));
        lists += &format!(
            "#[macro_export]\nmacro_rules! {}_exports {{\n    ($callback:path) => {{\n        \
             $callback! {{ {library:?}:\n{}        }}\n    }};\n}}\n\n",
            library.to_lowercase(),
            String::from_iter(rows),
        );
    }
    crate::write("math-types/src/exports.rs", &lists)
}

fn exported_by(stub: &Path) -> Result<BTreeSet<String>> {
    let bytes = fs::read(stub)?;
    let stub = object::File::parse(&*bytes)?;
    let functions =
        stub.dynamic_symbols().filter(|it| it.is_definition() && it.kind() == SymbolKind::Text);
    functions.map(|it| Ok(it.name()?.into())).collect()
}

/// cuDNN comes without a link stub.
fn declared_in(include: &Path) -> Result<BTreeSet<String>> {
    let (declaration, mut names) = (Regex::new(r"CUDNNWINAPI\s+(cudnn\w+)\(")?, BTreeSet::new());
    for part in ["graph", "ops", "cnn", "adv"] {
        let header = fs::read_to_string(include.join(format!("cudnn_{part}.h")))?;
        names.extend(declaration.captures_iter(&header).map(|it| it[1].into()));
    }
    Ok(names)
}
