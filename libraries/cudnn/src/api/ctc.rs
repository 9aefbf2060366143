//! The entry points of the CTC loss.

use kernels::Queue;
use math_types::*;

use super::{
    descriptor::{Described, Descriptor},
    handle::{Device, Handle, gpu, queue_with},
    tensors::*,
};
use crate::{Error, In, Out, Result, ctc::Ctc, supported, tensor::Tensor, valid, workspace_for};

type Normalisation = cudnnLossNormalizationMode_t;

/// The manual's limit for a descriptor that names none.
const MOST_LABELS: i32 = 256;

#[derive(Clone, Copy)]
pub struct Loss {
    data: Data,
    normalisation: Normalisation,
    /// Whether a sequence that is too short for its labels may keep its old gradient. Ours is always zero.
    gradient_mode: u32,
    most_labels: i32,
}

descriptor!(Loss, 10, cudnnCreateCTCLossDescriptor, cudnnDestroyCTCLossDescriptor);

impl Loss {
    fn new(
        data: Data,
        normalisation: Normalisation,
        gradient_mode: u32,
        most_labels: i32,
    ) -> Result<Self> {
        valid(
            normalisation.0 <= 1 && gradient_mode <= 1 && most_labels >= 0,
            "a setting of the CTC loss out of range",
        )?;
        element(data).map(|_| Self { data, normalisation, gradient_mode, most_labels })
    }
}

fn problem(loss: Described<Loss>, input: Shape) -> Result<Ctc> {
    let (loss, input) = (Loss::get(loss)?, Tensor::get(input)?);
    valid(input.rank == 3, "probabilities without three dimensions")?;
    supported(
        input.ty == input.ty.widened() && input.ty == element(loss.data)?,
        "the CTC loss with those types",
    )?;
    Ok(Ctc {
        input,
        has_scores: loss.normalisation == CUDNN_LOSS_NORMALIZATION_SOFTMAX,
        most_labels: loss.most_labels.into(),
    })
}

/// For a call whose labels and lengths are on the host. Returns the problem, and one table with the counts of labels,
/// the counts of steps, and the labels.
fn on_host(
    loss: Described<Loss>,
    input: Shape,
    [labels, label_counts, steps]: [In<i32>; 3],
) -> Result<(Ctc, Vec<i32>)> {
    let ctc = problem(loss, input)?;
    let [most_steps, sequences, classes, ..] = ctc.input.sizes;
    let array = |start: In<i32>, length: i64| {
        // SAFETY: the caller has both lengths for each sequence, and as many labels as the first ones add up to.
        unsafe { start.with_length(|| length as usize) }.get().map(<[i32]>::to_vec)
    };
    let (label_counts, steps) = (array(label_counts, sequences)?, array(steps, sequences)?);
    let are_within = |numbers: &[i32], range: std::ops::Range<i64>| {
        numbers.iter().all(|&it| range.contains(&it.into()))
    };
    valid(
        are_within(&label_counts, 0..1 << 20) && are_within(&steps, 0..most_steps + 1),
        "a length out of range",
    )?;
    let labels = array(labels, longs(&label_counts).iter().sum())?;
    valid(are_within(&labels, 1..classes), "a label out of range")?;
    let most_labels = label_counts.iter().copied().max().unwrap_or(0).into();
    Ok((Ctc { most_labels, ..ctc }, [label_counts, steps, labels].concat()))
}

fn run(
    queue: &Queue,
    ctc: Ctc,
    input: Device,
    arrays: [Device; 3],
    costs: Device,
    (shape, gradient): (Shape, Device),
) -> Result {
    let gradient =
        (gradient != 0).then(|| operand_like(&ctc.input, shape, gradient)).transpose()?;
    arrays
        .iter()
        .try_for_each(|&it| Error::check_address(it, 4))
        .and(Error::check_address(costs, ctc.input.ty.bytes()))?;
    Ok(Ctc { input: placed(ctc.input, input)?, ..ctc }.run(queue, arrays, costs, gradient)?)
}

serve! {
    fn cudnnSetCTCLossDescriptor(loss: Described<Loss>, data: Data) {
        Loss::new(data, CUDNN_LOSS_NORMALIZATION_NONE, 0, MOST_LABELS)?.put(loss)
    }

    fn cudnnSetCTCLossDescriptorEx(
        loss: Described<Loss>, data: Data, normalisation: Normalisation, gradient_mode: u32,
    ) {
        Loss::new(data, normalisation, gradient_mode, MOST_LABELS)?.put(loss)
    }

    fn cudnnSetCTCLossDescriptor_v8 | cudnnSetCTCLossDescriptor_v9(
        loss: Described<Loss>, data: Data, normalisation: Normalisation, gradient_mode: u32,
        most_labels: i32,
    ) {
        Loss::new(data, normalisation, gradient_mode, most_labels)?.put(loss)
    }

    fn cudnnGetCTCLossDescriptor(loss: Described<Loss>, data: Out<Data>) {
        data.set(Loss::get(loss)?.data)
    }

    fn cudnnGetCTCLossDescriptorEx(
        loss: Described<Loss>, data: Out<Data>, normalisation: Out<Normalisation>,
        gradient_mode: Out<u32>,
    ) {
        let own = Loss::get(loss)?;
        data.set(own.data)
            .and(normalisation.set(own.normalisation))
            .and(gradient_mode.set(own.gradient_mode))
    }

    fn cudnnGetCTCLossDescriptor_v8 | cudnnGetCTCLossDescriptor_v9(
        loss: Described<Loss>, data: Out<Data>, normalisation: Out<Normalisation>,
        gradient_mode: Out<u32>, most_labels: Out<i32>,
    ) {
        let own = Loss::get(loss)?;
        data.set(own.data).and(normalisation.set(own.normalisation))?;
        gradient_mode.set(own.gradient_mode).and(most_labels.set(own.most_labels))
    }

    fn cudnnGetCTCLossWorkspaceSize(
        handle: Handle, input: Shape, _gradient: Shape, labels: In<i32>, label_counts: In<i32>,
        steps: In<i32>, _algorithm: u32, loss: Described<Loss>, bytes: Out<u64>,
    ) {
        let (ctc, words) =
            gpu(handle).and_then(|_| on_host(loss, input, [labels, label_counts, steps]))?;
        bytes.set(ctc.workspace() + workspace_for(4 * words.len() as u64))
    }

    fn cudnnGetCTCLossWorkspaceSize_v8(
        handle: Handle, _algorithm: u32, loss: Described<Loss>, input: Shape, _gradient: Shape,
        bytes: Out<u64>,
    ) {
        bytes.set(gpu(handle).and(problem(loss, input))?.workspace())
    }

    fn cudnnCTCLoss(
        handle: Handle, input_shape: Shape, input: Device, labels: In<i32>, label_counts: In<i32>,
        steps: In<i32>, costs: Device, gradient_shape: Shape, gradient: Device, _algorithm: u32,
        loss: Described<Loss>, workspace: Device, bytes: u64,
    ) {
        let queue = queue_with(handle, workspace, bytes)?;
        let (ctc, words) = on_host(loss, input_shape, [labels, label_counts, steps])?;
        let table = queue.scratch(4 * words.len() as u64)?;
        queue.write_words(table.address(), &words)?;
        let arrays = [2, 0, 1].map(|it| table.address() + it * 4 * ctc.input.sizes[1] as u64);
        run(&queue, ctc, input, arrays, costs, (gradient_shape, gradient))
    }

    fn cudnnCTCLoss_v8(
        handle: Handle, _algorithm: u32, loss: Described<Loss>, input_shape: Shape, input: Device,
        labels: Device, label_counts: Device, steps: Device, costs: Device, gradient_shape: Shape,
        gradient: Device, bytes: u64, workspace: Device,
    ) {
        let queue = queue_with(handle, workspace, bytes)?;
        let ctc = problem(loss, input_shape)?;
        run(&queue, ctc, input, [labels, label_counts, steps], costs, (gradient_shape, gradient))
    }
}
