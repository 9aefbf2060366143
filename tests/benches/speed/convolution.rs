//! Compares cuDNN's convolutions in f16 with our own matrix product of the same size, in estimated cycles.
//!
//! Only a sample of each launch's workgroups runs, so the results are not checked here: `tests/math` does that.

use carmine_tests::{Program, libraries};

use crate::estimated::{self, CARDS};

/// The side of the input, its channels and those of the output, the side of the filter, and the stride.
type Layer = [u32; 5];

/// Every distinct convolution of ResNet-50.
const RESNET: &[Layer] = &[
    [224, 3, 64, 7, 2],
    [56, 64, 64, 1, 1],
    [56, 64, 64, 3, 1],
    [56, 64, 256, 1, 1],
    [56, 256, 64, 1, 1],
    [56, 256, 128, 1, 1],
    [56, 128, 128, 3, 2],
    [56, 256, 512, 1, 2],
    [28, 128, 512, 1, 1],
    [28, 512, 128, 1, 1],
    [28, 128, 128, 3, 1],
    [28, 512, 256, 1, 1],
    [28, 256, 256, 3, 2],
    [28, 512, 1024, 1, 2],
    [14, 256, 1024, 1, 1],
    [14, 1024, 256, 1, 1],
    [14, 256, 256, 3, 1],
    [14, 1024, 512, 1, 1],
    [14, 512, 512, 3, 2],
    [14, 1024, 2048, 1, 2],
    [7, 512, 2048, 1, 1],
    [7, 2048, 512, 1, 1],
    [7, 512, 512, 3, 1],
];

/// Some convolutions from each level of Stable Diffusion 1.5's UNet, among them its first and its last.
const UNET: &[Layer] = &[
    [64, 4, 320, 3, 1],
    [64, 320, 320, 3, 1],
    [64, 320, 320, 1, 1],
    [64, 320, 320, 3, 2],
    [32, 320, 640, 3, 1],
    [32, 640, 640, 3, 1],
    [32, 640, 640, 1, 1],
    [16, 640, 1280, 3, 1],
    [16, 1280, 1280, 3, 1],
    [8, 1280, 1280, 3, 1],
    [16, 2560, 1280, 3, 1],
    [32, 1920, 640, 3, 1],
    [64, 960, 320, 3, 1],
    [64, 960, 320, 1, 1],
    [64, 320, 4, 3, 1],
];

/// Each network with its batch size.
const NETWORKS: [(&str, u32, &[Layer]); 2] = [("ResNet-50", 32, RESNET), ("UNet", 2, UNET)];
const PASSES: [&str; 3] = ["forward", "input", "filter"];
const LAYOUTS: [&str; 2] = ["NCHW", "NHWC"];

/// The product that has the same multiply-adds, and a result of the same size.
fn product(pass: &str, images: u32, [side, inputs, outputs, taps, stride]: Layer) -> String {
    let (pixels, terms) = (images * (side / stride).pow(2), inputs * taps * taps);
    let (operations, [m, n, k]) = match pass {
        "forward" => ("TN", [outputs, pixels, terms]),
        "input" => ("NN", [inputs, images * side * side, outputs * taps * taps / stride.pow(2)]),
        _ => ("NT", [terms, outputs, pixels]),
    };
    format!("gemm f16 {operations} {m} {n} {k} 1 0")
}

pub fn report() {
    let [cudnn, cublas] = ["convolution", "blas"]
        .map(|it| Program::build(&mut libraries::compiler(&format!("benches/speed/{it}.cpp"))));
    for card in CARDS {
        let (cache, mut all) = (tempfile::tempdir().unwrap(), Vec::new());
        let run = |program, cases: Vec<String>| {
            estimated::run(program, (card.gpu, 3), "cublas", &cases, cache.path())
        };
        for ((network, images, layers), pass) in
            NETWORKS.iter().flat_map(|&it| PASSES.map(|pass| (it, pass)))
        {
            let words = |layer: &Layer| layer.map(|it| it.to_string()).join(" ");
            let convolve = |layout| {
                run(
                    &cudnn,
                    layers
                        .iter()
                        .map(|it| format!("{pass} {layout} {images} {}", words(it)))
                        .collect(),
                )
            };
            let multiply =
                || run(&cublas, layers.iter().map(|&it| product(pass, images, it)).collect());
            let (nchw, (nhwc, products)) =
                rayon::join(|| convolve(LAYOUTS[0]), || (convolve(LAYOUTS[1]), multiply()));
            println!(
                "\n{:28} {:>10} {:>6} {:>6}",
                format!("{} {network} {pass}", card.gpu),
                "Product/µs",
                LAYOUTS[0],
                LAYOUTS[1]
            );
            let ratios = [nchw, nhwc].map(|outcomes| {
                Vec::from_iter(
                    outcomes.iter().zip(&products).map(|(a, b)| a.microseconds / b.microseconds),
                )
            });
            for (at, layer) in layers.iter().enumerate() {
                println!(
                    "{:28} {:10.1} {:6.2} {:6.2}",
                    words(layer),
                    products[at].microseconds,
                    ratios[0][at],
                    ratios[1][at]
                );
            }
            all.push(ratios);
        }
        println!();
        for (name, layouts) in [(LAYOUTS[0], 0..1), (LAYOUTS[1], 1..2), ("both", 0..2)] {
            print!("{} {name}: ", card.gpu);
            estimated::summarise(&Vec::from_iter(
                all.iter().flat_map(|it| it[layouts.clone()].concat()),
            ));
        }
    }
}
