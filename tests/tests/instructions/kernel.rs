//! Writes the PTX of the kernel for a batch of trials. Each thread runs every trial on one case,
//! which is one set of input values.

use crate::{
    form::Form,
    trial::{Source, Step, Trial},
    types::{F32, F64, Kind, Type},
};

/// Trials that share a kernel.
///
/// The kernel reads and writes columns of `cases` 64-bit slots: one for each input of each of the
/// [`signatures`](Self::signatures), and one for each result of each trial.
pub struct Batch {
    /// The version of PTX and the target.
    pub target: &'static str,
    pub trials: Vec<Trial>,
    /// A power of two.
    pub cases: usize,
    /// Each block is one thread, so that the compiler uses the scalar unit.
    pub is_uniform: bool,
}

const PROLOGUE: &str = "{
.reg .u32 %block, %size, %index, %flag;
.reg .u64 %in, %out, %offset;
mov.u32 %block, %ctaid.x;
mov.u32 %size, %ntid.x;
mov.u32 %index, %tid.x;
mad.lo.u32 %index, %block, %size, %index;
mul.wide.u32 %offset, %index, 8;
ld.param.u64 %in, [inputs];
ld.param.u64 %out, [results];
add.u64 %in, %in, %offset;
add.u64 %out, %out, %offset;";

impl Batch {
    /// The lists of inputs that the trials have, each once.
    pub fn signatures(&self) -> Vec<&[Type]> {
        let mut signatures = Vec::new();
        for trial in &self.trials {
            if !signatures.contains(&&trial.inputs[..]) {
                signatures.push(&trial.inputs[..]);
            }
        }
        signatures
    }

    /// The column of a trial's first input.
    pub fn first_input(&self, trial: &Trial) -> usize {
        let before = self.signatures().into_iter().take_while(|&inputs| inputs != trial.inputs);
        before.map(<[_]>::len).sum()
    }

    pub fn version_and_target(&self) -> (&str, &str) {
        self.target.split_once(' ').expect("a version and a target")
    }

    /// Each trial loads its own inputs, so that the compiler shares no work between two of them.
    pub fn ptx(&self) -> String {
        let (version, target) = self.version_and_target();
        let mut text = Text::default();
        text.lines.extend([
            format!(".version {version}\n.target {target}\n.address_size 64"),
            ".entry sweep(.param .u64 inputs, .param .u64 results)".into(),
            if self.is_uniform { ".reqntid 1" } else { "" }.into(),
            PROLOGUE.into(),
        ]);
        let address = |base, column| format!("[{base}+{}]", 8 * self.cases * column);
        let mut outputs = 0..;
        for trial in &self.trials {
            let inputs = trial.inputs.iter().zip(self.first_input(trial)..);
            let inputs: Vec<_> =
                inputs.map(|(&ty, at)| text.load(ty, address("%in", at))).collect();
            let results = text.step(&trial.last, &inputs);
            for ((name, &ty), at) in results.iter().zip(&trial.last.form.results).zip(&mut outputs)
            {
                text.store(ty, name, address("%out", at));
            }
        }
        text.lines.join("\n") + "\n}\n"
    }
}

#[derive(Default)]
struct Text {
    lines: Vec<String>,
}

impl Text {
    fn register(&mut self, ty: Type) -> String {
        let name = format!("%r{}", self.lines.len());
        self.lines.push(match ty.width() {
            1 => format!(".reg .pred {name};"),
            width => format!(".reg .b{width} {name};"),
        });
        name
    }

    fn load(&mut self, ty: Type, address: String) -> String {
        let name = self.register(ty);
        self.lines.push(match ty.width() {
            1 => format!("ld.global.u32 %flag, {address}; setp.ne.u32 {name}, %flag, 0;"),
            width => format!("ld.global.b{width} {name}, {address};"),
        });
        name
    }

    fn store(&mut self, ty: Type, name: &str, address: String) {
        self.lines.push(match ty.width() {
            1 => format!("selp.u32 %flag, 1, 0, {name}; st.global.u32 {address}, %flag;"),
            width => format!("st.global.b{width} {address}, {name};"),
        });
    }

    fn constant(&mut self, ty: Type, bits: u64) -> String {
        let name = self.register(ty);
        self.lines.push(match ty.width() {
            1 => format!("setp.ne.u32 {name}, {bits}, 0;"),
            8 => format!("cvt.u8.u32 {name}, {bits};"),
            width => format!("mov.b{width} {name}, {bits:#x};"),
        });
        name
    }

    /// Writes a step after those that feed it, and names its results.
    fn step(&mut self, Step { form, sources }: &Step, inputs: &[String]) -> Vec<String> {
        let results: Vec<_> = form.results.iter().map(|&ty| self.register(ty)).collect();
        let sources = sources.iter().zip(&form.sources).map(|(source, &ty)| match *source {
            Source::Input(index) => inputs[index].clone(),
            Source::Constant(bits) => {
                immediate(form, ty, bits).unwrap_or_else(|| self.constant(ty, bits))
            }
            Source::Result(ref step) => self.step(step, inputs).remove(0),
        });
        let operands = results.iter().cloned().chain(sources).enumerate();
        let fill = |text: String, (n, name): (_, String)| text.replace(&format!("%{n}"), &name);
        let instructions = operands.fold(form.text.clone(), fill);
        self.lines.push(match form.text.contains("%wide") {
            true => format!("{{ .reg .b128 %wide; {instructions}; }}"),
            false => instructions + ";",
        });
        results
    }
}

/// A constant as an operand, where PTX allows one.
fn immediate(form: &Form, ty: Type, bits: u64) -> Option<String> {
    match ty.kind {
        _ if ty.lanes > 1 || ty.bits < 16 || form.text.starts_with('v') => None,
        // A wider register than the instruction's type, or one that it takes apart.
        Kind::Unsigned if !form.types.contains(&ty) || form.text.contains("},") => None,
        // `ptxas` refuses a large immediate as a field's position or length.
        Kind::Count if bits > 0xff => None,
        Kind::Unsigned | Kind::Count => Some(format!("{bits:#x}")),
        Kind::Signed => Some(ty.extend(bits).to_string()),
        Kind::Float(F32) => Some(format!("0f{bits:08x}")),
        Kind::Float(F64) => Some(format!("0d{bits:016x}")),
        _ => None,
    }
}
