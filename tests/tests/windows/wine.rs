//! An installation of wine with the Windows archive unpacked in it, which all tests share.
//!
//! There is no emulator for Windows. `relay.c` stands in for HIP there, and forwards its calls to the Linux HIP.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::LazyLock,
};

use carmine_tests::{
    Outcome, dist, emulated_gpu, execute, libraries, progress, source, toolkit, without_our_cargo,
};
use object::read::pe::PeFile64;
use tempfile::TempDir;

pub const C: &str = "x86_64-w64-mingw32-gcc-posix";
const CPP: &str = "x86_64-w64-mingw32-g++-posix";

/// No one code page has all these letters.
const AWKWARD: &str = "Zoë's папка 目录";

static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
    let has_wine = Command::new("wine").arg("--version").output().is_ok();
    assert!(has_wine, "there is no wine: install wine and wine64");
    let mut xtask = Command::new(env!("CARGO"));
    without_our_cargo(&mut xtask).env("CARGO_TARGET_DIR", dist().join(".."));
    xtask.args(["xtask", "package", "--target", "x86_64-pc-windows-gnu"]).current_dir(source(".."));
    assert!(xtask.status().unwrap().success());

    let root = progress().join("wine");
    if root.exists() {
        _ = in_wine(&root, "wineserver").arg("--kill").status();
        fs::remove_dir_all(&root).unwrap();
    }
    fs::create_dir_all(root.join("prefix")).unwrap();
    let mut unzip = Command::new("python3");
    execute(unzip.args(["-m", "zipfile", "-e"]).args([package("windows.zip"), root.join(AWKWARD)]))
        .success();
    // Wine's services would otherwise start with each command, and keep its pipes open.
    for (program, option) in [("wineserver", "--persistent=120"), ("wineboot", "--init")] {
        let mut command = in_wine(&root, program);
        assert!(
            command
                .arg(option)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status()
                .unwrap()
                .success()
        );
    }
    build_stand_ins(&root);
    root
});

fn in_wine(root: &Path, program: &str) -> Command {
    let mut command = Command::new("timeout");
    command.args(["5m", program]).env("WINEPREFIX", root.join("prefix")).env("LC_ALL", "C.UTF-8");
    // Python asks the last of these for the system's version, and wine 8 then aborts.
    command
        .env("WINEDLLOVERRIDES", "mscoree=;mshtml=;winemenubuilder.exe=;winedbg.exe=;wbemprox=")
        .env("WINEDEBUG", "-all");
    command
}

fn build_stand_ins(root: &Path) {
    let bindings = fs::read_to_string(source("../ext/hip-runtime-sys/src/generated.rs")).unwrap();
    let relay = fs::read_to_string(here("stand_ins/relay.c")).unwrap();
    let names = bindings.split(".get(b\"").skip(1).map(|rest| rest.split('\\').next().unwrap());
    let plain = names.filter(|name| !relay.contains(&format!(" {name}(")));
    let functions =
        format!("-DFUNCTIONS={}", String::from_iter(plain.map(|name| format!("RELAY({name})"))));
    let system = root.join("prefix/drive_c/windows/system32");
    library(C, "relay.c", &system.join("amdhip64_6.dll"), &[&functions]);
    library(C, "random.c", &system.join("bcryptprimitives.dll"), &["-ladvapi32"]);
    let hip = format!("-DHIP={:?}", dist().join("emulator/libamdhip64.so.6"));
    library("cc", "bridge.c", &root.join("bridge.so"), &[&hip]);
}

pub fn library(compiler: &str, stand_in: &str, output: &Path, options: &[&str]) {
    let mut command = Command::new(compiler);
    command.args(["-shared", "-fPIC"]).arg(here("stand_ins").join(stand_in)).args(options);
    execute(command.arg("-o").arg(output)).success();
}

pub fn here(file: &str) -> PathBuf {
    source("tests/windows").join(file)
}

/// The file in `target/package` whose name ends so.
pub fn package(ending: &str) -> PathBuf {
    let files = fs::read_dir(dist().join("../package")).unwrap().map(|file| file.unwrap().path());
    files.into_iter().find(|path| path.to_str().unwrap().ends_with(ending)).unwrap()
}

/// A file of the unpacked archive.
pub fn ours(file: &str) -> PathBuf {
    ROOT.join(AWKWARD).join(concat!("carmine-", env!("CARGO_PKG_VERSION"))).join(file)
}

/// A program's folder, which also holds its temporary files and a kernel cache that starts empty.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::with_prefix_in(AWKWARD, &*ROOT).unwrap())
    }

    pub fn join(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    /// Puts a file of another folder into this one.
    pub fn add(&self, file: &Path) {
        std::os::unix::fs::symlink(file, self.0.path().join(file.file_name().unwrap())).unwrap();
    }

    /// Builds a C++ file under `tests/` as `program.exe`, which imports those libraries.
    pub fn build(&self, file: &str, imports: &[PathBuf], options: &[&str]) {
        let mut compiler = Command::new(CPP);
        compiler
            .arg(source(file))
            .args(["-std=gnu++17", "-static", "-pthread", "-w"])
            .args(options);
        let cuda = toolkit("targets/x86_64-linux/include");
        for headers in
            [libraries::cudnn_headers(), libraries::nvidia("include"), cuda.join("cccl"), cuda]
        {
            compiler.arg("-I").arg(headers);
        }
        compiler.args(imports.iter().map(|library| self.import_library(library)));
        execute(compiler.arg("-o").arg(self.join("program.exe"))).success();
    }

    /// The linker would take a library's name from inside it, and ours are renamed after they are built.
    fn import_library(&self, library: &Path) -> PathBuf {
        let (bytes, name) =
            (fs::read(library).unwrap(), library.file_name().unwrap().to_str().unwrap());
        let table = PeFile64::parse(&*bytes).unwrap().export_table().unwrap().unwrap();
        let exports = table.exports().unwrap().into_iter().filter_map(|export| export.name);
        let exports = Vec::from_iter(exports.map(String::from_utf8_lossy)).join("\n");
        let [list, output] = ["def", "a"].map(|it| self.join(&format!("{name}.{it}")));
        fs::write(&list, format!("LIBRARY {name}\nEXPORTS\n{exports}\n")).unwrap();
        let mut dlltool = Command::new("llvm-dlltool-22");
        execute(dlltool.args(["-m", "i386:x86-64", "-d"]).arg(list).arg("-l").arg(&output))
            .success();
        output
    }

    /// A command that runs a Windows program here.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let emulator =
            ["libstdc++.so.6", "libhsa-runtime64.so.1"].map(|it| dist().join("emulator").join(it));
        let preloads = env::join_paths(emulator.into_iter().chain([ROOT.join("bridge.so")]));
        let mut wine = in_wine(&ROOT, "wine");
        wine.arg(program.as_ref()).current_dir(self.0.path()).env("LD_PRELOAD", preloads.unwrap());
        wine.env("CARMINE_CACHE_DIR", windows_name(&self.join("cache")));
        // Wine gives the program this one as `TMP`.
        wine.env("WINETMP", windows_name(self.0.path()));
        wine.env("CARMINE_EMULATOR_GPUS", emulated_gpu());
        wine.env_remove("CUDA_CACHE_DISABLE").env_remove("CARMINE_LOG").stdin(Stdio::null());
        wine
    }

    /// A command that runs `carmine.exe` with those words.
    pub fn carmine(&self, words: &str) -> Command {
        let mut command = self.command(ours("carmine.exe"));
        command.args(words.split(' '));
        command
    }
}

pub fn windows_name(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

/// Runs a command, and gives its output with Linux's line ends.
pub fn run(command: &mut Command) -> Outcome {
    let Outcome { code, stdout, stderr } = execute(command);
    Outcome { code, stdout: stdout.replace("\r\n", "\n"), stderr: stderr.replace("\r\n", "\n") }
}
