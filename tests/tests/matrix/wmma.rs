//! Cases for every form of `wmma`, each of which loads, multiplies and stores. One more checks the
//! fragment layouts, which the manual leaves open but programs rely on.

use crate::{
    case::*,
    fragments::{self, OUTPUT},
    mma::{BF16, BIT_OPS, BITS, ORDERS, OVERFLOWS, ROUNDINGS, TF32},
    model::{Product, bits, encode, products},
};

pub fn cases() -> Vec<Case> {
    let shapes = [[16, 16, 16], [8, 32, 16], [32, 8, 16]];
    let halves = [["f16", "f16"], ["f16", "f32"], ["f32", "f16"], ["f32", "f32"]]
        .map(|[d, c]| [d, "f16", "f16", c]);
    let integers = |types: [&'static str; 2]| types.map(|ty| ["s32", ty, ty, "s32"]);
    let forms = [
        products(&shapes, &halves, &[""]),
        products(&shapes, &integers(["s8", "u8"]), &OVERFLOWS),
        // These two have no options, and are repeated so that `multiply` gives them each pair of orders.
        products(&shapes, &BF16, &[""; 4]),
        products(&[[16, 16, 8]], &TF32, &[""; 4]),
        products(&[[8, 8, 32]], &integers(["s4", "u4"]), &OVERFLOWS),
        products(&[[8, 8, 128]], &BITS, &BIT_OPS),
        products(&[[8, 8, 4]], &[["f64"; 4]], &ROUNDINGS),
    ];
    let cases =
        forms.iter().flatten().enumerate().map(|(number, product)| multiply(product, number));
    cases.chain([known_layouts(), saturated_floats()]).collect()
}

/// The bytes of a matrix, with `padding` elements after each row or column, and its stride.
fn stored(
    ty: &str,
    [rows, columns]: [usize; 2],
    order: &str,
    padding: usize,
    element: impl Fn([usize; 2]) -> i64,
) -> (Vec<u8>, usize) {
    let (lines, length) = if order == "row" { (rows, columns) } else { (columns, rows) };
    let stride = length + padding;
    let mut bytes = vec![UNWRITTEN; lines * stride * bits(ty) / 8];
    for (line, index) in (0..lines).flat_map(|line| (0..length).map(move |index| (line, index))) {
        let value = encode(ty, element(if order == "row" { [line, index] } else { [index, line] }));
        for bit in 0..bits(ty) {
            let position = (line * stride + index) * bits(ty) + bit;
            let byte = &mut bytes[position / 8];
            *byte = *byte & !(1 << (position % 8)) | ((value >> bit & 1) as u8) << (position % 8);
        }
    }
    (bytes, stride)
}

/// Four consecutive forms have the same shape and width, and cycle through the orders by their
/// `number`. The state space, and whether the stride is left out, cycle too.
fn multiply(product: &Product, number: usize) -> Case {
    let Product { shape: [m, n, k], types, option } = *product;
    let [a_order, b_order] = ORDERS[if bits(types[1]) < 8 { 0 } else { number % 4 }];
    let [c_order, d_order] = ORDERS[(number + number / 4) % 4];
    let (space, base) = [(".global", "%memory"), (".shared", "tile"), ("", "%address")][number % 3];
    let is_padded = !number.is_multiple_of(5);

    let shape = product.shape_name();
    let names = if types[1] == "f16" { [types[0], types[3]].join(".") } else { types.join(".") };
    let name = match bits(types[1]) {
        1 => format!("wmma.mma{option}.sync.aligned.row.col.{shape}.{names}"),
        _ => format!("wmma.mma.sync.aligned.{a_order}.{b_order}.{shape}{option}.{names}"),
    };
    let mut case =
        Case::new(format!("{name}, with C {c_order} and D {d_order} in `{space}`"), SM_80, 32);

    let (mut before, mut after) = (Vec::new(), Vec::new());
    let matrices = [
        ("store.d", [m, n], d_order),
        ("load.a", [m, k], a_order),
        ("load.b", [k, n], b_order),
        ("load.c", [m, n], c_order),
    ];
    let [(d, store), (a, load_a), (b, load_b), (c, load_c)] = std::array::from_fn(|operand| {
        let ((action, size, order), ty) = (matrices[operand], types[operand]);
        let padding = if is_padded { 256 / bits(ty) } else { 0 };
        let (bytes, stride) = stored(ty, size, order, padding, |place| match operand {
            0 => product.dense_result(0, place),
            _ => product.element(operand, 0, place),
        });
        let address = format!("[{base} + {}]", after.len());
        before.extend(bytes.iter().map(|&byte| if operand == 0 { UNWRITTEN } else { byte }));
        after.extend(bytes);

        let width = bits(ty).max(32);
        let count = if ty == "f16" && matches!(operand, 1 | 2) {
            8
        } else {
            size[0] * size[1] * bits(ty) / width / 32
        };
        case.write(format!(".reg .b{width} %m{operand}_<{count}>;"));
        let fragment = braces((0..count).map(|index| format!("%m{operand}_{index}")));
        let operands =
            if operand == 0 { [&*address, &fragment] } else { [&*fragment, &address] }.join(", ");
        let stride = if is_padded { format!(", {stride}") } else { String::new() };
        (
            fragment,
            format!("wmma.{action}.sync.aligned.{order}.{shape}{space}.{ty} {operands}{stride};"),
        )
    });
    match space {
        ".shared" => case.tile(&before, &after),
        _ => _ = case.region(&before, &after),
    }
    case.write(format!("cvta.global.u64 %address, %memory;\n{load_a}\n{load_b}\n{load_c}\n{name} {d}, {a}, {b}, {c};\n{store}"));
    case
}

/// From sm_75 on, a fragment of 16 x 16 is those of `mma.m16n8k16` side by side, twice for f16.
fn known_layouts() -> Case {
    let mut case = Case::new("the layouts of wmma.m16n16k16", SM_80, 32);
    let number = |[row, column]: [usize; 2]| (16 * row + column) as i64;
    let side_by_side = |[row, column]: [usize; 2], i: usize| [row, column + i % 8 / 4 * 8];
    let a = |lane, i: usize| fragments::a([16, 8, 16], 16, lane, i % 8);
    let b = |lane, i: usize| side_by_side(fragments::b(16, lane, i % 4), i);
    let c = |lane, i: usize| side_by_side(fragments::c(lane, i % 4), i);
    type Places<'a> = &'a dyn Fn(usize, usize) -> [usize; 2];
    let loads: [(_, _, _, Places); 4] =
        [("a", "f16", 16, &a), ("b", "f16", 16, &b), ("c", "f16", 8, &c), ("c", "f32", 8, &c)];
    for (matrix, ty, count, place) in loads {
        let (bytes, _) = stored(ty, [16, 16], "row", 0, number);
        let offset = case.region(&bytes, &bytes);
        let (stride, fragment) = (
            case.input(32, |_| 16),
            case.fragment(OUTPUT, ty, count, |lane, i| number(place(lane, i))),
        );
        case.write(format!("wmma.load.{matrix}.sync.aligned.row.m16n16k16.global.{ty} {fragment}, [%memory + {offset}], {stride};"));
    }
    case
}

/// Until ISA 6.4, `.satfinite` made the largest number of an infinity, and zero of a NaN.
fn saturated_floats() -> Case {
    let name = "wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32.satfinite";
    let mut case = Case::new(name, ".version 6.3\n.target sm_75", 32);
    let rows =
        [(f32::INFINITY, f32::MAX), (f32::NEG_INFINITY, f32::MIN), (f32::NAN, 0.0), (1.5, 1.5)];
    let zeros = braces((0..8).map(|_| case.input(32, |_| 0)));
    let c = braces((0..8).map(|index| case.input(32, |_| rows[index % 4].0.to_bits().into())));
    let d = braces((0..8).map(|index| case.output(32, |_| rows[index % 4].1.to_bits().into())));
    case.write(format!("{name} {d}, {zeros}, {zeros}, {c};"));
    case
}
