//! The routines that construct a plane rotation. One thread does it, since the numbers may be on the device.

use kernels::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rotation {
    /// BLAS's `rotg`, whose operands are a, b, c and s.
    Givens,
    /// `rotmg`, whose operands are d1, d2, x1, y1 and the five parameters.
    Modified,
}

/// Each operand is an address in device memory, and the type there.
pub fn make_rotation(
    queue: &Queue,
    rotation: Rotation,
    operands: &[(u64, Type)],
) -> Result<(), Error> {
    queue.launch(1, |pass| MakeRotation {
        rotation,
        operands: operands.iter().map(|&(address, ty)| pass.pointer(address, ty)).collect(),
    })
}

#[derive(Hash)]
struct MakeRotation {
    rotation: Rotation,
    operands: Vec<Pointer>,
}

impl Kernel for MakeRotation {
    fn name(&self) -> String {
        format!("{}_{}", ["rotg", "rotmg"][self.rotation as usize], self.operands[0].element())
    }

    fn threads(&self) -> u32 {
        1
    }

    fn body(&self) {
        match self.operands[..] {
            [d1, d2, x1, y1, parameters] => modified([d1, d2, x1], read(y1), parameters),
            [a, b, c, s] if a.element().is_complex() => complex([a, b, c, s]),
            [a, b, c, s] => real([a, b, c, s]),
            _ => unreachable!("a rotation has four or five operands"),
        }
    }
}

fn read(operand: Pointer) -> Value {
    operand.load().to(operand.element().widened())
}

/// As in BLAS, r replaces a, and z replaces b. The cosine and the sine can be recovered from z.
fn real([to_r, to_z, to_c, to_s]: [Pointer; 4]) {
    let (a, b) = (read(to_r), read(to_z));
    let is_a_larger = a.abs().gt(b.abs());
    let r = a.hypot(b).copysign(is_a_larger.select(a, b));
    let (c, s) = (r.ne(0).select(a / r, 1), r.ne(0).select(b / r, 0));
    to_r.store(r);
    to_z.store((is_a_larger | r.eq(0)).select(s, c.ne(0).select(c.ty().value(1) / c, 1)));
    to_c.store(c);
    to_s.store(s);
}

fn complex([to_r, b, to_c, to_s]: [Pointer; 4]) {
    let (a, b) = (read(to_r), read(b));
    let (length, phase) = (a.abs().hypot(b.abs()), a.ne(0).select(a / a.abs(), 1));
    to_r.store(b.ne(0).select(phase * length, a));
    to_c.store(b.ne(0).select(a.abs() / length, 1));
    to_s.store(b.ne(0).select(phase * (b.conj() / length), 0));
}

/// The algorithm of Lawson, Hanson, Kincaid and Krogh. The flag says which elements of H are stored: -1 all,
/// 0 those off the diagonal, 1 those on it, and -2 none, since H is the identity.
fn modified(scaled: [Pointer; 3], y1: Value, parameters: Pointer) {
    /// The weights are kept between the square of this and its reciprocal.
    const GAMMA: f64 = 4096.0;

    let [d1, d2, x1] = scaled.map(read);
    let (ty, p1, p2) = (d1.ty(), d1 * x1, d2 * y1);
    let is_identity = !d1.lt(0) & p2.eq(0);
    when(is_identity, || parameters.store(-2));
    return_if(is_identity);

    let (one, is_first_larger) = (ty.value(1), (p1 * x1).abs().gt((p2 * y1).abs()));
    let choose = |[if_first, if_second]: [Value; 2]| is_first_larger.select(if_first, if_second);
    let h = [[one, p1 / p2], [-y1 / x1, -one], [p2 / p1, one], [one, x1 / y1]].map(choose);
    let u = h[0].mul_add(h[3], -(h[1] * h[2]));
    let fails = d1.lt(0) | (is_first_larger & !u.gt(0)) | (!is_first_larger & (p2 * y1).lt(0));
    let unless_failed = |value: Value| var((!fails).select(value, 0));
    let flag = var((!fails).select(choose([ty.zero(), one]), -1));
    let [d1, d2, x1] =
        [choose([d1, d2]) / u, choose([d2, d1]) / u, choose([x1, y1]) * u].map(unless_failed);
    let [h11, h21, h12, h22] = h.map(unless_failed);

    for (weight, row) in [(d1, &[h11, h12, x1][..]), (d2, &[h21, h22])] {
        let is_small = || weight.get().abs().le(GAMMA.powi(-2));
        let is_large =
            || weight.get().abs().ge(GAMMA.powi(2)) & weight.get().abs().lt(f64::INFINITY);
        while_loop(
            || weight.get().ne(0) & (is_small() | is_large()),
            || {
                let factor = is_small().select(ty.value(GAMMA.recip()), GAMMA);
                weight.update(|it| it / (factor * factor));
                row.iter().for_each(|element| element.update(|it| it * factor));
                flag.set(-1);
            },
        );
    }
    scaled.into_iter().zip([d1, d2, x1]).for_each(|(to, it)| to.store(it.get()));
    parameters.store(flag.get());
    for (index, element, unless_flag) in [(1, h11, 0), (2, h21, 1), (3, h12, 1), (4, h22, 0)] {
        when(flag.get().ne(unless_flag), || parameters.set(index, element.get()));
    }
}
