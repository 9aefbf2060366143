//! The choice of a convolution's algorithm. Carmine has one for each problem, and gives it the number of NVIDIA's
//! implicit GEMM.

use std::time::Instant;

use c_api::OutArray;
use math_types::*;

use super::{
    convolution::{Convolving, Problem, Settings},
    descriptor::Described,
    handle::{Device, Handle, gpu, queue, queue_with},
    tensors::{Filter, Shape},
};
use crate::{
    Error, Out, Result,
    convolution::{Convolution, Pass},
    pointwise::Chain,
    valid,
};

/// The three passes have structs of the same layout.
type Performance = cudnnConvolutionFwdAlgoPerf_t;
type Results<'a> = (Out<'a, i32>, OutArray<'a, Performance, Error>);

/// What the manual has for a time that was not measured.
const UNMEASURED: f32 = -1.0;

impl Problem {
    fn workspace(self, handle: Handle, algorithm: u32, bytes: Out<u64>) -> Result {
        bytes.set(self.check_algorithm(algorithm).and(self.checked())?.workspace(gpu(handle)?))
    }

    /// Reports the one algorithm, which asks for at `most` so many bytes of workspace.
    fn recommend(
        self,
        handle: Handle,
        (count, results): Results,
        most: u64,
        time: impl FnOnce(Convolution) -> Result<f32>,
    ) -> Result {
        valid(!count.is_null() && results.capacity() > 0, "no room for an algorithm")?;
        let convolution = self.checked()?;
        results.fill([Performance {
            algo: CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
            status: CUDNN_STATUS_SUCCESS,
            memory: convolution.workspace(gpu(handle)?).min(most) as usize,
            time: time(convolution)?,
            determinism: CUDNN_DETERMINISTIC,
            mathType: Settings::of(self.1)?.math,
            reserved: [0; 3],
        }]);
        count.set(1)
    }

    fn guess(self, handle: Handle, results: Results) -> Result {
        self.recommend(handle, results, u64::MAX, |_| Ok(UNMEASURED))
    }

    /// Times the convolution on the caller's arrays. The caller would reject an algorithm that needs more than its
    /// workspace, and Carmine's works with any, so the result asks for no more than that.
    fn find_on(
        self,
        handle: Handle,
        addresses: [Device; 3],
        (workspace, bytes): (Device, u64),
        results: Results,
    ) -> Result {
        let milliseconds = time(&queue_with(handle, workspace, bytes)?, &self.at(addresses)?)?;
        self.recommend(handle, results, bytes, |_| Ok(milliseconds))
    }

    fn find(self, handle: Handle, results: Results) -> Result {
        self.recommend(handle, results, u64::MAX, |it| {
            let queue = queue(handle)?;
            let scratch = [
                queue.scratch(it.x.bytes())?,
                queue.scratch(it.w.bytes())?,
                queue.scratch(it.y.bytes())?,
            ];
            time(&queue, &self.at(scratch.each_ref().map(|it| it.address()))?)
        })
    }
}

/// The milliseconds that a convolution takes. The first run compiles its kernels, so the second is timed.
fn time(queue: &kernels::Queue, convolution: &Convolution) -> Result<f32> {
    let run =
        || convolution.run(queue, &Chain::to(convolution.result())).and_then(|()| queue.wait());
    run()?;
    let start = Instant::now();
    Ok(run().map(|()| start.elapsed().as_secs_f32() * 1e3)?)
}

serve! {
    fn cudnnGetConvolutionForwardAlgorithmMaxCount
        | cudnnGetConvolutionBackwardDataAlgorithmMaxCount
        | cudnnGetConvolutionBackwardFilterAlgorithmMaxCount(
        handle: Handle, count: Out<i32>,
    ) {
        gpu(handle)?;
        count.set(1)
    }

    fn cudnnGetConvolutionForwardWorkspaceSize(
        handle: Handle, x: Shape, w: Described<Filter>, settings: Convolving, y: Shape,
        algorithm: u32, bytes: Out<u64>,
    ) {
        Problem(Pass::Forward, settings, x, w, y).workspace(handle, algorithm, bytes)
    }

    fn cudnnGetConvolutionForwardAlgorithm_v7(
        handle: Handle, x: Shape, w: Described<Filter>, settings: Convolving, y: Shape, room: i32,
        count: Out<i32>, results: Out<Performance>[room],
    ) {
        Problem(Pass::Forward, settings, x, w, y).guess(handle, (count, results))
    }

    fn cudnnFindConvolutionForwardAlgorithm(
        handle: Handle, x: Shape, w: Described<Filter>, settings: Convolving, y: Shape, room: i32,
        count: Out<i32>, results: Out<Performance>[room],
    ) {
        Problem(Pass::Forward, settings, x, w, y).find(handle, (count, results))
    }

    fn cudnnFindConvolutionForwardAlgorithmEx(
        handle: Handle, x: Shape, x_data: Device, w: Described<Filter>, w_data: Device,
        settings: Convolving, y: Shape, y_data: Device, room: i32, count: Out<i32>,
        results: Out<Performance>[room], workspace: Device, bytes: u64,
    ) {
        Problem(Pass::Forward, settings, x, w, y)
            .find_on(handle, [x_data, w_data, y_data], (workspace, bytes), (count, results))
    }

    fn cudnnGetConvolutionBackwardDataWorkspaceSize(
        handle: Handle, w: Described<Filter>, y: Shape, settings: Convolving, x: Shape,
        algorithm: u32, bytes: Out<u64>,
    ) {
        Problem(Pass::InputGradient, settings, x, w, y).workspace(handle, algorithm, bytes)
    }

    fn cudnnGetConvolutionBackwardDataAlgorithm_v7(
        handle: Handle, w: Described<Filter>, y: Shape, settings: Convolving, x: Shape, room: i32,
        count: Out<i32>, results: Out<Performance>[room],
    ) {
        Problem(Pass::InputGradient, settings, x, w, y).guess(handle, (count, results))
    }

    fn cudnnFindConvolutionBackwardDataAlgorithm(
        handle: Handle, w: Described<Filter>, y: Shape, settings: Convolving, x: Shape, room: i32,
        count: Out<i32>, results: Out<Performance>[room],
    ) {
        Problem(Pass::InputGradient, settings, x, w, y).find(handle, (count, results))
    }

    fn cudnnFindConvolutionBackwardDataAlgorithmEx(
        handle: Handle, w: Described<Filter>, w_data: Device, y: Shape, y_data: Device,
        settings: Convolving, x: Shape, x_data: Device, room: i32, count: Out<i32>,
        results: Out<Performance>[room], workspace: Device, bytes: u64,
    ) {
        Problem(Pass::InputGradient, settings, x, w, y)
            .find_on(handle, [x_data, w_data, y_data], (workspace, bytes), (count, results))
    }

    fn cudnnGetConvolutionBackwardFilterWorkspaceSize(
        handle: Handle, x: Shape, y: Shape, settings: Convolving, w: Described<Filter>,
        algorithm: u32, bytes: Out<u64>,
    ) {
        Problem(Pass::FilterGradient, settings, x, w, y).workspace(handle, algorithm, bytes)
    }

    fn cudnnGetConvolutionBackwardFilterAlgorithm_v7(
        handle: Handle, x: Shape, y: Shape, settings: Convolving, w: Described<Filter>, room: i32,
        count: Out<i32>, results: Out<Performance>[room],
    ) {
        Problem(Pass::FilterGradient, settings, x, w, y).guess(handle, (count, results))
    }

    fn cudnnFindConvolutionBackwardFilterAlgorithm(
        handle: Handle, x: Shape, y: Shape, settings: Convolving, w: Described<Filter>, room: i32,
        count: Out<i32>, results: Out<Performance>[room],
    ) {
        Problem(Pass::FilterGradient, settings, x, w, y).find(handle, (count, results))
    }

    fn cudnnFindConvolutionBackwardFilterAlgorithmEx(
        handle: Handle, x: Shape, x_data: Device, y: Shape, y_data: Device, settings: Convolving,
        w: Described<Filter>, w_data: Device, room: i32, count: Out<i32>,
        results: Out<Performance>[room], workspace: Device, bytes: u64,
    ) {
        Problem(Pass::FilterGradient, settings, x, w, y)
            .find_on(handle, [x_data, w_data, y_data], (workspace, bytes), (count, results))
    }
}
