//! A small language model, and a program that prints its logits with conda-forge's llama.cpp.

use std::{fs, path::PathBuf, process::Command, sync::Mutex};

use toolchain::LLAMA_CPP;

use crate::{Program, execute, progress, python, source};

const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

/// Each prompt, with the word that must follow it. Their lengths differ because llama.cpp has one
/// matrix kernel for up to eight tokens, and another for more.
pub const PROMPTS: [(&str, &str); 3] = [
    ("The capital of France is", "Paris"),
    ("One, two, three, four, five, six, seven,", "eight"),
    ("Monday, Tuesday, Wednesday, Thursday,", "Friday"),
];

/// The model's file, with its weights stored as this type. It is downloaded and converted once.
pub fn model(stored: &str) -> PathBuf {
    // Tests run side by side, and share the converter's environment.
    static CONVERTING: Mutex<()> = Mutex::new(());
    let _alone = CONVERTING.lock().unwrap();
    let file = progress().join(format!("{stored}.gguf"));
    if !file.exists() {
        let environment = python::environment("converter", "tests/llama/requirements.txt");
        let (mut convert, partial) =
            (Command::new(environment.join("bin/python")), file.with_extension("partial"));
        execute(convert.arg(source("tests/llama/convert.py")).arg(MODEL).arg(&partial).arg(stored))
            .success();
        fs::rename(partial, &file).unwrap();
    }
    file
}

/// Builds the program that prints the logits. It takes a model, `gpu` or `cpu`, and the prompts.
pub fn build() -> Program {
    let (prefix, mut compiler) = (LLAMA_CPP.prefix(), Command::new("g++"));
    compiler.arg(source("tests/llama/logits.cpp")).arg("-I").arg(prefix.join("include"));
    compiler.arg("-L").arg(prefix.join("lib")).args(["-lllama", "-Wl,--allow-shlib-undefined"]);
    Program::build(compiler.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(prefix.join("lib")))
}
