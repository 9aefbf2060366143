//! Cases for `ldmatrix`, `stmatrix` and `movmatrix`, which load, store and transpose 8x8 matrices.

use crate::{case::*, fragments};

pub fn cases() -> Vec<Case> {
    let mut cases = vec![transpose()];
    for opcode in ["ldmatrix", "stmatrix"] {
        for count in [1, 2, 4] {
            for order in ["", ".trans"] {
                cases.extend([".shared", ""].map(|space| transfer(opcode, count, order, space)));
            }
        }
    }
    cases
}

fn element(matrix: usize, place: [usize; 2]) -> u16 {
    noise((matrix, place)) as u16
}

fn register(matrix: usize, is_transposed: bool) -> impl Fn(usize) -> u64 {
    let half = move |lane, i| {
        let [row, column] = fragments::c(lane, i);
        u64::from(element(matrix, if is_transposed { [column, row] } else { [row, column] }))
    };
    move |lane| half(lane, 0) | half(lane, 1) << 16
}

fn transfer(opcode: &str, count: usize, order: &str, space: &str) -> Case {
    let name = format!("{opcode}.sync.aligned.m8n8.x{count}{order}{space}.b16");
    let is_load = opcode == "ldmatrix";
    let mut case = Case::new(&name, if is_load { SM_80 } else { SM_90 }, 64);

    // Each of two warps has its own matrices. Their rows are scattered, and spare lanes point nowhere.
    let start = |thread: usize| (thread % 32 < 8 * count).then_some(thread * 37 % 64 * 16);
    let blank = vec![UNWRITTEN; 16 + 64 * 16];
    let mut tile = blank.clone();
    for (thread, start) in (0..64).filter_map(|thread| Some((thread, start(thread)?))) {
        let row = (0..8).flat_map(|column| element(thread / 8, [thread % 8, column]).to_le_bytes());
        tile.splice(16 + start..32 + start, row);
    }
    case.tile(if is_load { &tile } else { &blank }, &tile);

    let offset = case.input(64, |thread| start(thread).unwrap_or(1 << 20) as u64);
    let conversion = if space.is_empty() { "cvta.shared" } else { "mov" };
    case.write(format!("{conversion}.u64 %address, tile; add.u64 %address, %address, {offset};"));
    let registers = braces((0..count).map(|matrix| {
        let value =
            |thread: usize| register(thread / 32 * 4 + matrix, !order.is_empty())(thread % 32);
        if is_load { case.output(32, value) } else { case.input(32, value) }
    }));
    case.write(match is_load {
        true => format!("{name} {registers}, [%address + 16];"),
        false => format!("{name} [%address + 16], {registers};"),
    });
    case
}

fn transpose() -> Case {
    let name = "movmatrix.sync.aligned.m8n8.trans.b16";
    let mut case = Case::new(name, SM_80, 32);
    let (source, result) = (case.input(32, register(0, false)), case.output(32, register(0, true)));
    case.write(format!("{name} {result}, {source};"));
    case
}
