//! Edits the text of a module, so that it links with the runtime as plain PTX. Every line keeps its number.

use std::{collections::BTreeSet, fmt::Write, ops::Range};

use ptx_parser::Span;

use crate::{
    Program,
    module::{Call, Function, Module},
    runtime::{self, intrinsics},
};

/// What the rest of a pipeline asks of one of its modules.
pub struct Demands<'a> {
    /// Its place among the modules.
    pub index: usize,
    /// Those of its programs that the pipeline uses.
    pub programs: Vec<&'a Program>,
    pub parameters: Option<&'a str>,
    /// The names of the programs and kernels in the modules before it.
    pub taken: &'a BTreeSet<&'a str>,
    /// Whether any function other than a program may end that program early.
    pub functions_unwind: bool,
}

/// The new text, and the way back from it.
pub struct Rewritten {
    pub text: String,
    /// For each edit, where it starts and ends in the new text, and where it starts and ends in the old.
    edits: Vec<[Range<u32>; 2]>,
}

impl Rewritten {
    /// The place in the old text. What an edit has added belongs to the place of that edit.
    pub fn original(&self, span: Span) -> Span {
        let back = |offset: u32| match self.edits
            [..self.edits.partition_point(|[new, _]| new.start <= offset)]
            .last()
        {
            Some([new, old]) if offset >= new.end => old.end + (offset - new.end),
            Some([_, old]) => old.start,
            None => offset,
        };
        Span { start: back(span.start), end: back(span.end) }
    }
}

struct Editor<'a> {
    old: &'a str,
    edits: Vec<(Range<usize>, String)>,
}

pub fn rewrite(module: &Module, demands: &Demands) -> Rewritten {
    let mut editor = Editor { old: &module.text, edits: Vec::new() };
    let mut declarations = runtime::declarations();
    for function in module.functions.values() {
        if let Some(intrinsic) = function.intrinsic().and_then(intrinsics::find) {
            _ = write!(declarations, " .extern {};", intrinsic.prototype(&function.name));
        }
        if function.is_kernel && function.stage().is_some() {
            editor.make_device_function(function);
        }
        for call in &function.calls {
            let callee = call.callee.map(|callee| &module.functions[&callee]);
            if callee.is_none() {
                editor.enter_callable(call);
            }
            if may_unwind(callee, demands) {
                editor.return_if_unwinding(call);
            }
        }
    }
    // All modules share the runtime's variable, and the module's own is left unused.
    if let Some(own) = module.constants.iter().find(|it| Some(&*it.name) == demands.parameters) {
        _ = write!(declarations, " .extern .const .b{} {}[];", own.element_bits, own.name);
        editor.insert(own.name_span.end as usize, format!("$unused{}", demands.index));
    }
    editor.insert(module.header_end as usize, declarations);

    // Two modules may each have a program of one name.
    let clashes = module.functions.values().filter(|it| it.is_defined).map(|it| &*it.name);
    let clashes: BTreeSet<_> = clashes.filter(|name| demands.taken.contains(name)).collect();
    let suffix = format!("${}", demands.index);
    editor.rename(&clashes, &suffix);
    for program in &demands.programs {
        let suffix = if clashes.contains(program.name()) { &suffix[..] } else { "" };
        editor.insert(
            module.text.len(),
            runtime::export(program, &[program.name(), suffix].concat()),
        );
    }
    editor.finish()
}

/// Whether the program may have ended when a call returns. A call through a pointer has no known callee.
fn may_unwind(callee: Option<&Function>, demands: &Demands) -> bool {
    callee
        .and_then(Function::intrinsic)
        .map_or(demands.functions_unwind, intrinsics::may_end_program)
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_$%".contains(character)
}

impl Editor<'_> {
    fn insert(&mut self, at: usize, text: String) {
        self.edits.push((at..at, text));
    }

    /// Turns an `.entry` into a `.func`, without the directives that only a kernel may have.
    fn make_device_function(&mut self, kernel: &Function) {
        let (start, end) = (kernel.name_span.start as usize, kernel.name_span.end as usize);
        let (Some(keyword), Some(length)) =
            (self.old[..start].rfind(".entry"), self.old[end..].find(['{', ';']))
        else {
            return;
        };
        let lines = "\n".repeat(self.old[end..end + length].matches('\n').count());
        self.edits.push((keyword..keyword + ".entry".len(), ".func".into()));
        self.edits.push((end..end + length, format!("(){lines}")));
    }

    /// `optixIgnoreIntersection` and `optixTerminateRay` do not return, so each function above them returns at once.
    fn return_if_unwinding(&mut self, call: &Call) {
        let text = format!(
            " {{ .reg .b32 %optix_verdict; .reg .pred %optix_ends; call (%optix_verdict), {}, (); \
             setp.ne.b32 %optix_ends, %optix_verdict, 0; @%optix_ends ret; }}",
            runtime::VERDICT
        );
        self.insert(call.span.end as usize, text);
    }

    /// A call through a pointer is one of a callable, which must see its own record for as long as it runs.
    fn enter_callable(&mut self, call: &Call) {
        let (opcode, end) = (call.span.start as usize, call.span.end as usize);
        let start = self.old[..opcode].rfind('@').filter(|_| call.is_guarded).unwrap_or(opcode);
        let operands =
            self.old[opcode..end].trim_start_matches(|it| is_in_name(it) || it == '.').trim_start();
        let after_results = operands.strip_prefix('(').and_then(|it| it.split_once(')'));
        let callee =
            after_results.map_or(operands, |it| it.1).trim_start_matches(|it| !is_in_name(it));
        let name = callee.split(|it| !is_in_name(it)).next().unwrap_or_default();
        let before = format!(
            "{{ .reg .b64 %optix_callee, %optix_record; call (%optix_callee, %optix_record), {}, ({name}); ",
            runtime::ENTER_CALLABLE
        );
        self.insert(start, before);
        self.edits
            .push((end - callee.len()..end - callee.len() + name.len(), "%optix_callee".into()));
        self.insert(end, format!(" call {}, (%optix_record); }}", runtime::LEAVE_CALLABLE));
    }

    fn rename(&mut self, names: &BTreeSet<&str>, suffix: &str) {
        for word in self.old.split(|it| !is_in_name(it)).filter(|word| names.contains(word)) {
            self.insert(
                word.as_ptr().addr() + word.len() - self.old.as_ptr().addr(),
                suffix.into(),
            );
        }
    }

    fn finish(mut self) -> Rewritten {
        self.edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut edits, mut copied) = (String::new(), Vec::new(), 0);
        for (old, new) in self.edits {
            // A name that is to change may stand in a comment within text that has been replaced.
            if old.start < copied {
                continue;
            }
            text += &self.old[copied..old.start];
            let in_new = text.len()..text.len() + new.len();
            text += &new;
            copied = old.end;
            edits.push([in_new, old].map(|range| range.start as u32..range.end as u32));
        }
        Rewritten { text: text + &self.old[copied..], edits }
    }
}
