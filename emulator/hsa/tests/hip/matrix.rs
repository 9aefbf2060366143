//! Tests the matrix instructions against a product that is computed on the host.

use half::f16;

use crate::support::{
    hip::{Buffer, kernels},
    rtc::gpu,
};

kernels!("matrix.hip");

#[test]
fn a_product_has_the_layout_of_amds_manuals() {
    let [a, b, c] =
        [7, 11, 13].map(|step| (0..256).map(|it| (it * step % 23 - 11) as f32).collect::<Vec<_>>());
    let [left, right] = [&a, &b]
        .map(|it| Buffer::from(&it.iter().map(|&it| f16::from_f32(it)).collect::<Vec<_>>()));
    let (sums, size) = (Buffer::from(&c), Buffer::from(&[0u32][..]));
    KERNELS.launch("product", 1, 64).run(&[
        left.address(),
        right.address(),
        sums.address(),
        size.address(),
    ]);

    let size = size.read()[0] as usize;
    assert_eq!(
        size == 0,
        ["gfx803", "gfx906", "gfx1030"].contains(&&*gpu()),
        "only these have none"
    );
    for (index, found) in sums.read().into_iter().enumerate().take(size * size) {
        let products = (0..size).map(|k| a[index / size * size + k] * b[k * size + index % size]);
        assert_eq!(found, products.sum::<f32>() + c[index]);
    }
}
