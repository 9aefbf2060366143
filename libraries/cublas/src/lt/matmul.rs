//! `cublasLtMatmul`: from its descriptors to a product and an epilogue.

use blas::{
    Batch, Matrix, Scalar,
    product::{Product, Scaled},
};
use kernels::{Queue, Type};
use math_types::*;

use super::{
    Handle,
    algorithm::Algorithm,
    attributes::{Descriptor, Opaque},
    context,
    descriptors::{Layout, Matmul},
    epilogue::{Activation, Epilogue, Ones},
    layout::Shape,
    queue,
};
use crate::{
    Error, Number, Result, data_type,
    operands::{Device, Operands},
    supported,
    types::{ProductTypes, compute_type},
    valid,
};

/// What an epilogue does with the bias vector.
#[derive(Clone, Copy, PartialEq)]
enum Bias {
    None,
    Added,
    /// It gets the sums of the rows of A, of the columns of B, or of the rows of D.
    GradientOfA,
    GradientOfB,
    GradientOfD,
}

/// The activation, whether its input is kept, and the use of the bias.
fn parts_of(epilogue: cublasLtEpilogue_t) -> Result<(Activation, bool, Bias)> {
    use Activation::*;
    Ok(match epilogue {
        CUBLASLT_EPILOGUE_DEFAULT => (None, false, Bias::None),
        CUBLASLT_EPILOGUE_BIAS => (None, false, Bias::Added),
        CUBLASLT_EPILOGUE_BGRADA => (None, false, Bias::GradientOfA),
        CUBLASLT_EPILOGUE_BGRADB => (None, false, Bias::GradientOfB),
        CUBLASLT_EPILOGUE_RELU => (Relu, false, Bias::None),
        CUBLASLT_EPILOGUE_RELU_AUX => (Relu, true, Bias::None),
        CUBLASLT_EPILOGUE_RELU_BIAS => (Relu, false, Bias::Added),
        CUBLASLT_EPILOGUE_RELU_AUX_BIAS => (Relu, true, Bias::Added),
        CUBLASLT_EPILOGUE_DRELU => (ReluGradient, true, Bias::None),
        CUBLASLT_EPILOGUE_DRELU_BGRAD => (ReluGradient, true, Bias::GradientOfD),
        CUBLASLT_EPILOGUE_GELU => (Gelu, false, Bias::None),
        CUBLASLT_EPILOGUE_GELU_AUX => (Gelu, true, Bias::None),
        CUBLASLT_EPILOGUE_GELU_BIAS => (Gelu, false, Bias::Added),
        CUBLASLT_EPILOGUE_GELU_AUX_BIAS => (Gelu, true, Bias::Added),
        CUBLASLT_EPILOGUE_DGELU => (GeluGradient, true, Bias::None),
        CUBLASLT_EPILOGUE_DGELU_BGRAD => (GeluGradient, true, Bias::GradientOfD),
        _ => return Err(Error::invalid("an unknown epilogue")),
    })
}

/// The type of the sums and that of the factors, for the types of A, B, C and D.
pub fn sum_and_scale(
    compute: u32,
    scale: u32,
    [a, b, c, d]: [cudaDataType_t; 4],
) -> Result<[Type; 2]> {
    let (compute, scale) =
        (compute_type(cublasComputeType_t(compute))?, data_type(cudaDataType_t(scale))?);
    supported(c == d, "a product whose C and D have different types")?;
    if compute == Type::I32 && [a, b, c] == [CUDA_R_8I; 3] && scale == Type::F32 {
        return Ok([compute, scale]);
    }
    let types = ProductTypes::new([a, b, c], compute)?;
    supported(scale == types.scale, "this scale type with these matrices")
        .map(|()| [scale.widened(), scale])
}

/// A product whose descriptors are valid.
pub struct Problem {
    matmul: Descriptor<Matmul>,
    shapes: [Shape; 4],
    sum: Type,
    scale: Type,
    mode: cublasLtPointerMode_t,
    activation: Activation,
    keeps_input: bool,
    bias: Bias,
}

impl Problem {
    pub fn new(matmul: Opaque<Matmul>, [a, b, c, d]: [Opaque<Layout>; 4]) -> Result<Self> {
        let matmul = matmul.read()?;
        let code = |id: cublasLtMatmulDescAttributes_t| matmul.code(id.0);
        let a = Shape::new(a, cublasOperation_t(code(CUBLASLT_MATMUL_DESC_TRANSA)))?;
        let b = Shape::new(b, cublasOperation_t(code(CUBLASLT_MATMUL_DESC_TRANSB)))?;
        let [c, d] = [
            Shape::new(if c.is_null() { d } else { c }, CUBLAS_OP_N)?,
            Shape::new(d, CUBLAS_OP_N)?,
        ];
        let ([m, n], k) = (d.size, a.size[1]);
        let shapes = [
            a.fitting([m, k], d.batches)?,
            b.fitting([k, n], d.batches)?,
            c.fitting([m, n], d.batches)?,
            d,
        ];

        let (compute, scale) =
            (code(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE), code(CUBLASLT_MATMUL_DESC_SCALE_TYPE));
        let [sum, scale] = sum_and_scale(compute, scale, shapes.map(|it| it.data))?;
        let mode = cublasLtPointerMode_t(code(CUBLASLT_MATMUL_DESC_POINTER_MODE));
        valid(
            mode.0 <= CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST.0,
            "an unknown pointer mode",
        )?;
        supported(
            code(CUBLASLT_MATMUL_DESC_FILL_MODE) == CUBLAS_FILL_MODE_FULL.0,
            "cuBLASLt with a fill mode",
        )?;
        let (activation, keeps_input, bias) =
            parts_of(cublasLtEpilogue_t(code(CUBLASLT_MATMUL_DESC_EPILOGUE)))?;
        let is_plain = activation == Activation::None && bias == Bias::None;
        supported(
            is_plain || !(scale.is_complex() || scale.is_integer()),
            "an epilogue on complex numbers or 32-bit integers",
        )?;

        let this = Self { matmul, shapes, sum, scale, mode, activation, keeps_input, bias };
        // The heuristic checks a problem too, and the program may set the addresses only after it.
        this.bias_vector(false).and(this.kept(false)).map(|_| this)
    }

    fn get(&self, id: cublasLtMatmulDescAttributes_t) -> i64 {
        self.matmul.get(id.0)
    }

    pub fn product(&self, alpha: Scalar) -> Product {
        let [a, .., d] = self.shapes;
        Product::new([d.size[0], d.size[1], a.size[1]], alpha)
            .batched(d.batches)
            .summed_in(self.sum)
    }

    /// The product and its first factor, as far as the descriptors tell them.
    pub fn outline(&self) -> Result<(Product, Matrix)> {
        Ok((self.product(Scalar::real(self.scale, 1.0)), self.shapes[0].at(0, false)?))
    }

    /// The operands of the epilogue whose type and stride are in these attributes. Their type is D's by default.
    fn operands(
        &self,
        ty: cublasLtMatmulDescAttributes_t,
        stride: i64,
        is_used: bool,
    ) -> Result<Operands> {
        let d = self.shapes[3];
        let ty = match self.get(ty) {
            -1 if d.ty.is_integer() => self.scale,
            -1 => d.ty,
            code => data_type(cudaDataType_t(code as u32))?,
        };
        supported(
            !ty.is_complex() && !ty.is_integer(),
            "a bias or an auxiliary matrix that is not of real floats",
        )?;
        Ok(Operands::of(ty).batched(Batch::Strided(stride), d.batches).used_if(is_used))
    }

    fn bias_vector(&self, is_used: bool) -> Result<Option<Matrix>> {
        if self.bias == Bias::None {
            return Ok(None);
        }
        let (stride, d) = (self.get(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE), self.shapes[3]);
        let length = d.size[usize::from(self.bias == Bias::GradientOfB)];
        let overlaps =
            self.bias != Bias::Added && d.batches > 1 && stride.unsigned_abs() < length as u64;
        valid(!overlaps, "gradients of the bias that overlap within a batch")?;
        let operands = self.operands(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, stride, is_used)?;
        operands.vector(self.get(CUBLASLT_MATMUL_DESC_BIAS_POINTER) as u64, 1, length).map(Some)
    }

    fn kept(&self, is_used: bool) -> Result<Option<Matrix>> {
        if !self.keeps_input {
            return Ok(None);
        }
        let (address, d) =
            (self.get(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER) as u64, self.shapes[3]);
        let [leading, stride] =
            [CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE]
                .map(|it| self.get(it));
        if !self.activation.keeps_bits() {
            let operands =
                self.operands(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, stride, is_used)?;
            return operands.matrix(address, leading, d.size).map(Some);
        }
        valid(
            leading % 128 == 0 && stride % 128 == 0,
            "a mask of ReLU whose strides are not multiples of 128",
        )?;
        let bytes =
            Operands::of(Type::I8).batched(Batch::Strided(stride / 8), d.batches).used_if(is_used);
        bytes.matrix(address, leading / 8, [kernels::blocks_for(d.size[0], 8), d.size[1]]).map(Some)
    }

    /// `alpha` and `beta`, each as a number. In some pointer modes that is 1, and a vector has a factor for each row.
    fn factors(&self, [alpha, beta]: [Number; 2]) -> Result<[(Scalar, Option<Matrix>); 2]> {
        let (scale, d) = (self.scale, self.shapes[3]);
        let number =
            |it: Number, is_on_device| Ok::<_, Error>((it.scalar(scale, is_on_device)?, None));
        let vector = |it: Number, stride| {
            let operands = Operands::of(scale).batched(Batch::Strided(stride), d.batches);
            Ok::<_, Error>((
                Scalar::real(scale, 1.0),
                Some(operands.vector(it.address(scale)?, 1, d.size[0])?),
            ))
        };
        let alphas = || vector(alpha, self.get(CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE));
        Ok(match self.mode {
            CUBLASLT_POINTER_MODE_HOST => [number(alpha, false)?, number(beta, false)?],
            CUBLASLT_POINTER_MODE_DEVICE => [number(alpha, true)?, number(beta, true)?],
            CUBLASLT_POINTER_MODE_DEVICE_VECTOR => [alphas()?, vector(beta, 0)?],
            CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO => {
                [alphas()?, (Scalar::real(scale, 0.0), None)]
            }
            _ => [alphas()?, number(beta, false)?],
        })
    }

    fn run(&self, queue: &Queue, factors: [Number; 2], [a, b, c, d]: [Device; 4]) -> Result {
        let ([(alpha, alphas), (beta, betas)], [of_a, of_b, of_c, of_d]) =
            (self.factors(factors)?, self.shapes);
        let ([m, n], k) = (of_d.size, of_a.size[1]);
        let reads_factors = (!alpha.is(0.0) && m != 0 && n != 0)
            || matches!(self.bias, Bias::GradientOfA | Bias::GradientOfB);
        let (a, b, is_in_place) = (of_a.at(a, reads_factors)?, of_b.at(b, reads_factors)?, c == d);
        let c = if beta.is(0.0) { of_d.at(d, true)? } else { of_c.at(c, true)? };
        let (d, bias, kept) = (of_d.at(d, true)?, self.bias_vector(true)?, self.kept(true)?);
        valid(!is_in_place || c == d || m == 0 || n == 0, "a D that is C in another layout")?;

        let (product, activation) = (self.product(alpha), self.activation);
        let added = bias.filter(|_| self.bias == Bias::Added);
        if c == d && activation == Activation::None && [alphas, betas, added] == [None; 3] {
            blas::multiply(queue, product, &a, &b.t(), Scaled::new(d, beta))?;
        } else {
            product.run(
                queue,
                &a,
                &b.t(),
                &Epilogue { alphas, beta, betas, c, bias: added, activation, kept, d },
            )?;
        }

        let (summed, [rows, columns], gradient) = match (self.bias, bias) {
            (Bias::GradientOfA, Some(gradient)) => (a, [m, k], gradient),
            (Bias::GradientOfB, Some(gradient)) => (b.t(), [n, k], gradient),
            (Bias::GradientOfD, Some(gradient)) => (d, [m, n], gradient),
            _ => return Ok(()),
        };
        let [zero, one] = [0.0, 1.0].map(|it| Scalar::real(self.scale.widened(), it));
        let sums = Product::new([rows, 1, columns], one).batched(of_d.batches);
        Ok(sums.run(queue, &summed, &Ones(one.ty()), &Scaled::new(gradient, zero))?)
    }
}

implement! {
    fn cublasLtMatmul(
        handle: Handle, matmul: Opaque<Matmul>, alpha: Number,
        a: Device, of_a: Opaque<Layout>, b: Device, of_b: Opaque<Layout>, beta: Number,
        c: Device, of_c: Opaque<Layout>, d: Device, of_d: Opaque<Layout>,
        algorithm: Opaque<Algorithm>, workspace: Device, bytes: u64, stream: usize,
    ) {
        let (context, problem) = (context(handle)?, Problem::new(matmul, [of_a, of_b, of_c, of_d])?);
        valid(workspace != 0 || bytes == 0, "a null workspace that has a size")?;
        let bytes = match algorithm.is_null() {
            true => bytes,
            false => bytes.min(Algorithm::workspace(&algorithm.read()?, &problem)?),
        };
        problem.run(&queue(context, stream, (workspace, bytes))?, [alpha, beta], [a, b, c, d])
    }
}
