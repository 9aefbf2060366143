//! Cases for every form of `mma`, dense and sparse, and for extreme values.

use crate::{
    case::*,
    fragments::{self, INPUT, OUTPUT},
    model::{Product, bits, products},
};

const HALVES: [[&str; 4]; 2] = [["f16"; 4], ["f32", "f16", "f16", "f32"]];
pub const BF16: [[&str; 4]; 1] = [["f32", "bf16", "bf16", "f32"]];
pub const TF32: [[&str; 4]; 1] = [["f32", "tf32", "tf32", "f32"]];
pub const BITS: [[&str; 4]; 1] = [["s32", "b1", "b1", "s32"]];
pub const OVERFLOWS: [&str; 2] = ["", ".satfinite"];
pub const BIT_OPS: [&str; 2] = [".and.popc", ".xor.popc"];
pub const ROUNDINGS: [&str; 5] = ["", ".rn", ".rz", ".rm", ".rp"];
pub const ORDERS: [[&str; 2]; 4] = [["row", "col"], ["row", "row"], ["col", "col"], ["col", "row"]];

fn mixed(sum: &'static str, [x, y]: [&'static str; 2]) -> [[&'static str; 4]; 4] {
    [[x, x], [x, y], [y, x], [y, y]].map(|[a, b]| [sum, a, b, sum])
}

/// An instruction's name, and a case for it.
fn start(product: &Product, variant: &str, orders: [&str; 2]) -> (String, Case) {
    let Product { shape, types, option } = product;
    let (orders, names) = (orders.join("."), types.join("."));
    let name =
        format!("mma{variant}.sync.aligned.{}.{orders}.{names}{option}", product.shape_name());
    let header = match types[1] {
        "e4m3" | "e5m2" => SM_89,
        "f64" if shape[0] == 16 => SM_90,
        _ => SM_80,
    };
    (name.clone(), Case::new(name, header, 32))
}

pub fn dense_cases() -> Vec<Case> {
    let forms = [
        products(&[[16, 8, 8], [16, 8, 16]], &[HALVES[0], HALVES[1], BF16[0]], &[""]),
        products(&[[16, 8, 4], [16, 8, 8]], &TF32, &[""]),
        products(&[[8, 8, 4], [16, 8, 4], [16, 8, 8], [16, 8, 16]], &[["f64"; 4]], &ROUNDINGS[..2]),
        products(&[[16, 8, 16], [16, 8, 32]], &mixed("f32", ["e4m3", "e5m2"]), &[""]),
        products(&[[16, 8, 16], [16, 8, 32]], &mixed("f16", ["e4m3", "e5m2"]), &[""]),
        products(&[[8, 8, 16], [16, 8, 16], [16, 8, 32]], &mixed("s32", ["s8", "u8"]), &OVERFLOWS),
        products(&[[8, 8, 32], [16, 8, 32], [16, 8, 64]], &mixed("s32", ["s4", "u4"]), &OVERFLOWS),
        products(&[[8, 8, 128], [16, 8, 128], [16, 8, 256]], &BITS, &BIT_OPS),
    ];
    let quarters =
        products(&[[8, 8, 4]], &[HALVES[0], HALVES[1], ["f32", "f16", "f16", "f16"]], &[""]);
    let quarters =
        quarters.iter().flat_map(|product| ORDERS.map(|orders| quarter(product, orders)));
    forms.iter().flatten().map(dense).chain(quarters).collect()
}

fn dense(product: &Product) -> Case {
    let Product { shape: shape @ [m, n, k], types: [d, a, b, c], .. } = *product;
    let (name, mut case) = start(product, "", ORDERS[0]);
    let operands = [
        case.fragment(OUTPUT, d, m * n / 32, |lane, i| {
            product.dense_result(0, fragments::c(lane, i))
        }),
        case.fragment(INPUT, a, m * k / 32, |lane, i| {
            product.element(1, 0, fragments::a(shape, bits(a), lane, i))
        }),
        case.fragment(INPUT, b, k * n / 32, |lane, i| {
            product.element(2, 0, fragments::b(bits(b), lane, i))
        }),
        case.fragment(INPUT, c, m * n / 32, |lane, i| product.element(3, 0, fragments::c(lane, i))),
    ];
    case.write(format!("{name} {};", operands.join(", ")));
    case
}

/// `m8n8k4` of f16, which is four products.
fn quarter(product: &Product, orders: [&str; 2]) -> Case {
    let [d, _, _, c] = product.types;
    let (name, mut case) = start(product, "", orders);
    let result = case.fragment(OUTPUT, d, 8, |lane, i| {
        product.dense_result(lane / 4 % 4, fragments::quarter(3, d, lane, i))
    });
    let sources =
        [(1, orders[0], 4), (2, orders[1], 4), (3, c, 8)].map(|(operand, kind, count)| {
            case.fragment(INPUT, product.types[operand], count, |lane, i| {
                product.element(operand, lane / 4 % 4, fragments::quarter(operand, kind, lane, i))
            })
        });
    case.write(format!("{name} {result}, {};", sources.join(", ")));
    case
}

pub fn sparse_cases() -> Vec<Case> {
    let forms = [
        products(&[[16, 8, 16], [16, 8, 32]], &[HALVES[0], HALVES[1], BF16[0]], &[""]),
        products(&[[16, 8, 8], [16, 8, 16]], &TF32, &[""]),
        products(&[[16, 8, 64]], &mixed("f32", ["e4m3", "e5m2"]), &[""]),
        products(&[[16, 8, 32], [16, 8, 64]], &mixed("s32", ["s8", "u8"]), &OVERFLOWS),
        products(&[[16, 8, 64], [16, 8, 128]], &mixed("s32", ["s4", "u4"]), &OVERFLOWS),
    ];
    forms.iter().flatten().enumerate().map(|(index, product)| sparse(product, index)).collect()
}

/// The forms cycle through the selectors by their `index`, and every third has ordered metadata.
fn sparse(product: &Product, index: usize) -> Case {
    let Product { shape: [m, n, k], types: [d, a, b, c], .. } = *product;
    let is_ordered = index.is_multiple_of(3);
    let (name, mut case) =
        start(product, if is_ordered { ".sp::ordered_metadata" } else { ".sp" }, ORDERS[0]);

    // Half of each chunk of a row is stored, and a nibble says which.
    let chunk_size = match bits(a) {
        32 => 2,
        4 => 8,
        _ => 4,
    };
    let choices: &[usize] = match a {
        "tf32" => &[0b0100, 0b1110],
        _ if is_ordered => &[4, 8, 9, 12, 13, 14],
        _ => &[1, 2, 3, 4, 6, 7, 8, 9, 11, 12, 13, 14],
    };
    let nibble = |place: [usize; 2]| choices[noise(place) as usize % choices.len()];
    let column_of = |row, stored: usize| {
        let (chunk, nth) = (stored / (chunk_size / 2), stored % (chunk_size / 2));
        let nibble = nibble([row, chunk]);
        let within = match chunk_size {
            2 => usize::from(nibble == 0b1110),
            4 => nibble >> (2 * nth) & 3,
            _ => (nibble >> (nth / 2 * 2) & 3) * 2 + nth % 2,
        };
        chunk * chunk_size + within
    };
    let result = |[row, column]: [usize; 2]| {
        let pair = |stored| {
            (
                product.element(1, 0, [row, stored]),
                product.element(2, 0, [column_of(row, stored), column]),
            )
        };
        product.result((0..k / 2).map(pair), product.element(3, 0, [row, column]))
    };
    let stored_a = |lane, i| {
        let [row, first] = fragments::sparse_a(bits(a), lane, i);
        product.element(1, 0, [row, first / 2 + i % (32 / bits(a))])
    };

    let holders = k / chunk_size / 4;
    let selector = (index + 1) % (4 / holders);
    let metadata = |lane: usize| match lane % 4 / holders == selector {
        true => (0..8)
            .map(|i| {
                (nibble(fragments::metadata(bits(a), lane, lane % holders, i)) as u64) << (4 * i)
            })
            .sum(),
        false => noise(lane),
    };
    let operands = [
        case.fragment(OUTPUT, d, m * n / 32, |lane, i| result(fragments::c(lane, i))),
        case.fragment(INPUT, a, m * k / 64, stored_a),
        case.fragment(INPUT, b, k * n / 32, |lane, i| {
            product.element(2, 0, fragments::b(bits(b), lane, i))
        }),
        case.fragment(INPUT, c, m * n / 32, |lane, i| product.element(3, 0, fragments::c(lane, i))),
        case.input(32, metadata),
    ];
    case.write(format!("{name} {}, {selector};", operands.join(", ")));
    case
}

/// Cases for values that are not small integers. Only the first column of A is not zero, so each element of D is
/// `a * b + c`.
pub fn edge_cases() -> Vec<Case> {
    let single = |value: f32| u64::from(value.to_bits());
    let [tiny, one, next] = [2f64.powi(-60), 1.0, 1f64.next_up()].map(f64::to_bits);
    const MINUS: u64 = 1 << 63;
    let form = |k, ty, option| match ty {
        "f64" => Product { shape: [8, 8, k], types: [ty; 4], option },
        _ => Product { shape: [16, 8, k], types: ["f32", ty, ty, "f32"], option },
    };
    let rows = [
        // Products are not rounded to the type of their factors, nor held to its range.
        (form(8, "f16", ""), [0x7bff, 0x7bff, 0], single(65504.0 * 65504.0)),
        (form(8, "f16", ""), [0x0001, 0x3c00, 0], single(2f32.powi(-24))),
        (form(8, "f16", ""), [0xfc00, 0x3c00, 0], single(f32::NEG_INFINITY)),
        (form(8, "bf16", ""), [0x3f81, 0x3f81, 0], single(129.0 * 129.0 / 16384.0)),
        (form(4, "tf32", ""), [0x3f80_3fff, 0x3f80_1fff, 0], 0x3f80_2000),
        (form(32, "e4m3", ""), [0x7e, 0x81, 0], single(-448.0 / 512.0)),
        (form(32, "e5m2", ""), [0x7b, 0x01, 0], single(57344.0 / 65536.0)),
        (form(32, "e5m2", ""), [0x7c, 0x3c, 0], single(f32::INFINITY)),
        (form(4, "f64", ""), [next, next, MINUS | (one + 2)], 2f64.powi(-104).to_bits()),
        (form(4, "f64", ""), [1, one, 2], 3),
        (form(4, "f64", ".rp"), [tiny, one, one], next),
        (form(4, "f64", ".rm"), [MINUS | tiny, one, MINUS | one], MINUS | next),
        (form(4, "f64", ".rz"), [MINUS | tiny, one, one], one - 1),
    ];
    let case = |(product, [a, b, c], d): (Product, [u64; 3], u64)| {
        let Product { shape: [m, n, k], types, .. } = product;
        let (name, mut case) = start(&product, "", ORDERS[0]);
        case.title += &format!(" of {a:#x}, {b:#x} and {c:#x}");
        let (width, each) = (bits(types[0]), bits(types[0]) / bits(types[1]));
        let first = |is_first: bool, value| {
            move |lane: usize| if is_first && lane.is_multiple_of(4) { value } else { 0 }
        };
        let operands = [
            braces((0..m * n / 32).map(|_| case.output(width, |_| d))),
            braces((0..m * k / 32 / each).map(|index| case.input(width, first(index < 2, a)))),
            braces((0..k * n / 32 / each).map(|index| case.input(width, first(index < 1, b)))),
            braces((0..m * n / 32).map(|_| case.input(width, |_| c))),
        ];
        case.write(format!("{name} {};", operands.join(", ")));
        case
    };
    rows.into_iter().map(case).chain([skipped_infinity()]).collect()
}

/// What a sparse A leaves out is not multiplied, so it makes no NaN of an infinity in B.
fn skipped_infinity() -> Case {
    let product = Product { shape: [16, 8, 16], types: HALVES[0], option: "" };
    let (name, mut case) = start(&product, ".sp::ordered_metadata", ORDERS[0]);
    let d = case.fragment(OUTPUT, "f16", 4, |_, _| 9);
    let ones = case.fragment(INPUT, "f16", 4, |_, _| 1);
    let b = case.input(32, |lane| if lane.is_multiple_of(2) { 0x3c00_3c00 } else { 0x7c00_7c00 });
    let metadata = case.input(32, |_| 0x4444_4444);
    case.write(format!("{name} {d}, {ones}, {{{b}, {b}}}, {ones}, {metadata}, 0;"));
    case
}
