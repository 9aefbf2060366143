//! Tests the compile workers and the kernel cache through `compile_service`, as the driver uses them.

use std::{env, ffi::OsStr, fmt::Debug, fs, path::PathBuf, thread};

use compile_service::{Cache, Compiler, Error, Failure, FailureKind, Module, Resource};

use crate::{Installation, assert_holds, carmine_with_cache, command, expect};

const KERNELS: &str = include_str!("../inputs/kernels.ptx");

pub fn module(text: &str) -> Module {
    let image = fatbin::Image::parse(text.as_bytes()).unwrap();
    Module::new(image.select(86).unwrap().into_owned())
}

/// A module of its own, whose first kernel is `store_{number}`.
pub fn numbered(number: usize) -> Module {
    module(&KERNELS.replace("store_one", &format!("store_{number}")))
}

fn blocks_of(max_threads: u32) -> abi::Variant {
    abi::Variant::plain(max_threads)
}

fn compiler(installation: &Installation, cache: &Installation) -> Compiler {
    Compiler::with_cache(&installation.carmine, Some(Cache::new(cache.path("cache"), 1 << 20)))
}

#[test]
fn a_warm_start_runs_no_worker_even_from_a_copy_of_the_compiler() {
    let (original, copy, module) = (Installation::new(), Installation::new(), module(KERNELS));
    let ask = |compiler: &Compiler| {
        let code = compiler.compile(&module, "store_one", "gfx1100", blocks_of(256)).unwrap();
        (compiler.summarise(&module).unwrap(), code)
    };
    let cold = compiler(&original, &original);
    let (summary, code) = ask(&cold);
    let names: Vec<_> = summary.kernels.iter().map(|kernel| &kernel.name).collect();
    assert_eq!(names, ["store_one", "do_nothing"]);
    assert_eq!(original.workers().len(), 1);
    drop(cold);
    assert!(original.workers().is_empty());

    let warm = compiler(&copy, &original);
    assert_eq!(ask(&warm), (summary, code));
    assert!(copy.workers().is_empty());

    let cache = |action| carmine_with_cache(action, &original.path("cache"));
    let info = expect(0, cache("cache info").env("CARMINE_CACHE_MAX_SIZE", "3MiB"));
    assert_holds(&info, &["Entries: 2\n", "of 3.0 MiB"]);
    let info = expect(0, cache("cache info").env("CARMINE_CACHE_MAX_SIZE", "lots"));
    assert_holds(&info, &["CARMINE_CACHE_MAX_SIZE=lots", "of 4.0 GiB"]);
    assert_holds(&expect(1, cache("cache info").env("CUDA_CACHE_DISABLE", "1")), &["is off"]);
    expect(0, &mut cache("cache clear"));
    assert_holds(&expect(0, &mut cache("cache info")), &["Entries: 0\n"]);
}

#[test]
fn the_driver_gets_the_first_few_diagnostics_and_a_count() {
    let installation = Installation::new();
    let compiler = compiler(&installation, &installation);
    let kernel = |line: &str, count| {
        let lines = |line: &str| -> String {
            (0..count).map(|number: u32| line.replace('#', &number.to_string())).collect()
        };
        let (declarations, body) = (lines(".extern .func missing#();\n"), lines(line));
        module(&format!(".version 8.1\n.target sm_86\n{declarations}.entry k() {{\n{body}}}"))
    };
    for (count, last) in [
        (5, "^"),
        (6, "and 1 more fault, which `carmine check` lists"),
        (2000, "and at least 995 more faults, which `carmine check` lists"),
    ] {
        let message = compiler.summarise(&kernel("frob;\n", count)).unwrap_err().to_string();
        assert!(message.matches("error:").count() == 5 && message.ends_with(last), "{message}");
    }
    let refused = compiler.compile(&kernel("call missing#;\n", 30), "k", "gfx1100", blocks_of(256));
    assert_holds(&refused.unwrap_err().to_string(), &["and 25 more faults"]);

    let message = compiler.summarise(&module("GIF89a\x01\x02")).unwrap_err().to_string();
    assert!(message.contains("binary data") && message.lines().count() == 1, "{message}");
}

#[test]
fn the_key_holds_the_module_the_kernel_the_gpu_and_the_block_size() {
    let installation = Installation::new();
    let compiler = compiler(&installation, &installation);
    let (one, two) = (module(KERNELS), module(&KERNELS.replace("], 1;", "], 2;")));
    let mut images = [
        (&one, "store_one", "gfx1100", 256),
        (&two, "store_one", "gfx1100", 256),
        (&one, "do_nothing", "gfx1100", 256),
        (&one, "store_one", "gfx1030", 256),
        (&one, "store_one", "gfx1100", 1024),
    ]
    .map(|(module, name, gpu, threads)| {
        compiler.compile(module, name, gpu, blocks_of(threads)).unwrap().image
    });
    images.sort();
    assert!(images.is_sorted_by(|a, b| a < b), "two requests gave the same code");
}

#[test]
fn a_damaged_or_unusable_cache_costs_only_speed() {
    let (installation, module) = (Installation::new(), module(KERNELS));
    let summary = || compiler(&installation, &installation).summarise(&module).unwrap();
    let (expected, cache) = (summary(), installation.path("cache"));
    let entry = fs::read_dir(&cache).unwrap().next().unwrap().unwrap().path();
    let sound = fs::read(&entry).unwrap();
    fs::write(&entry, &sound[..sound.len() - 1]).unwrap();
    assert_eq!(summary(), expected);
    assert_eq!(fs::read(&entry).unwrap(), sound);

    fs::remove_dir_all(&cache).unwrap();
    fs::write(&cache, "a file in the folder's way").unwrap();
    assert_eq!(summary(), expected);

    // Not even root can write there.
    let read_only = Some(Cache::new("/proc".into(), 1 << 20));
    assert_eq!(Compiler::with_cache(crate::CARMINE, read_only).summarise(&module), Ok(expected));
}

#[test]
fn threads_that_want_one_kernel_share_one_worker() {
    let (installation, module) = (Installation::new(), module(KERNELS));
    let compiler = compiler(&installation, &installation);
    thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| {
                compiler.compile(&module, "store_one", "gfx1100", blocks_of(256)).unwrap()
            });
        }
    });
    assert_eq!(installation.workers().len(), 1);
}

#[test]
fn workers_keep_many_modules_apart() {
    let installation = Installation::new();
    let compiler = &Compiler::with_cache(&installation.carmine, None);
    thread::scope(|scope| {
        for step in 1..5 {
            scope.spawn(move || {
                for number in (0..50).map(|index| index * index * step % 11) {
                    let summary = compiler.summarise(&numbered(number)).unwrap();
                    assert_eq!(summary.kernels[0].name, format!("store_{number}"));
                }
            });
        }
    });
    assert!(installation.workers().len() <= thread::available_parallelism().unwrap().get());
}

#[test]
fn the_untyped_errors_tell_their_causes_apart() {
    let compiler = Compiler::with_cache(crate::CARMINE, None);
    let invalid = compiler.summary(&module(&KERNELS.replace("st.global", "stow.global")));
    assert!(
        matches!(&invalid, Err(Error::InvalidPtx(text)) if text.contains(":10:")),
        "{invalid:?}"
    );

    let module = module(include_str!("../inputs/shared_fault.ptx"));
    let refused = compiler.kernel(&module, "first", "gfx1100", blocks_of(256));
    assert!(matches!(&refused, Err(Error::Untranslatable(text)) if text.contains("missing")));
    let unknown = compiler.kernel(&module, "sound", "gfx42", blocks_of(256));
    assert!(matches!(&unknown, Err(Error::UnsupportedGpu(text)) if text.contains("gfx42")));
    compiler.kernel(&module, "sound", "gfx1100", blocks_of(256)).unwrap();

    let absent = Compiler::with_cache("/nowhere/carmine", None).summary(&module);
    assert!(matches!(&absent, Err(Error::Compiler(text)) if text.contains("/nowhere/carmine")));
}

/// Reads and removes the file that a message names.
pub fn take_saved_input(message: &str) -> String {
    let path = message.split_once("saved in ").unwrap().1.split_once("; ").unwrap().0;
    let text = fs::read_to_string(path).unwrap();
    fs::remove_file(path).unwrap();
    text
}

/// Asserts that a request failed in this way, and returns the message.
#[track_caller]
fn assert_fails(result: Result<impl Debug, Failure>, kind: FailureKind, words: &[&str]) -> String {
    let failure = result.unwrap_err();
    assert_eq!(failure.kind(), kind, "{failure}");
    assert_holds(&failure.to_string(), words);
    failure.to_string()
}

#[test]
fn a_failure_says_what_is_wrong_with_the_request() {
    let compiler = Compiler::with_cache(crate::CARMINE, None);
    let invalid = compiler.summarise(&module(&KERNELS.replace("st.global", "stow.global")));
    assert_fails(invalid, FailureKind::InvalidPtx, &[":10:"]);

    let module = module(include_str!("../inputs/shared_fault.ptx"));
    let compile = |name, gpu| compiler.compile(&module, name, gpu, blocks_of(256));
    assert_fails(
        compile("absent", "gfx1100"),
        FailureKind::InvalidPtx,
        &["no kernel named absent"],
    );
    assert_fails(compile("first", "gfx1100"), FailureKind::Untranslatable, &["missing"]);
    assert_fails(compile("sound", "gfx42"), FailureKind::UnsupportedGpu, &["gfx42"]);
    compile("sound", "gfx1100").unwrap();
}

#[test]
fn a_kernel_that_is_too_large_for_the_gpu_names_the_resource() {
    let compiler = Compiler::with_cache(crate::CARMINE, None);
    let shared = ".shared .b8 a[40000], b[40000];
        st.volatile.shared.u8 [a], i; st.volatile.shared.u8 [b], i;";
    let local = ".local .b8 a[400000];
        mov.u32 at, a; add.u32 at, at, i; st.volatile.local.u8 [at], i;";
    for (body, resource) in [(shared, Resource::SharedMemory), (local, Resource::Stack)] {
        let module = module(&format!(
            ".version 8.1\n.target sm_86\n.address_size 64
            .entry large() {{ .reg .b32 i, at; mov.u32 i, %tid.x; {body} }}"
        ));
        let code = compiler.compile(&module, "large", "gfx1100", blocks_of(256));
        let words = ["kernel large", "exceeds limit"];
        let message = assert_fails(code, FailureKind::Exceeds(resource), &words);
        let untyped = compiler.kernel(&module, "large", "gfx1100", blocks_of(256));
        assert_eq!(untyped, Err(Error::Compiler(message)));
    }
}

/// Builds a stand-in for `carmine` whose build id is c0ffee00. It says that it is `build`, and
/// never answers a request.
fn broken_worker(installation: &Installation, build: &str, options: &str) -> PathBuf {
    let worker = installation.path(build);
    let identity = format!("-DIDENTITY=\"{} {build}\"", env!("CARGO_PKG_VERSION"));
    let options = format!("tests/inputs/crashing_worker.c {options} -Wl,--build-id=0xc0ffee00 -o");
    expect(0, command("cc", &options).arg(&worker).arg(identity));
    worker
}

#[test]
fn a_compiler_that_is_absent_or_cannot_start_is_missing() {
    let installation = Installation::new();
    let forbidden = broken_worker(&installation, "c0ffee00", "");
    expect(0, command("chmod", "a-x").arg(&forbidden));
    let text = installation.path("text");
    fs::write(&text, "This file is not an executable.").unwrap();
    let ends_at_once = broken_worker(&installation, "00", "-DENDS_AT_ONCE");
    for (path, words) in [
        (installation.path("absent"), "cannot use the compiler"),
        (text, "cannot use the compiler"),
        (forbidden, "cannot start the compiler"),
        (ends_at_once, "it ended"),
    ] {
        let summary = Compiler::with_cache(&path, None).summarise(&module(KERNELS));
        assert_fails(summary, FailureKind::CompilerMissing, &[words, path.to_str().unwrap()]);
    }
}

#[test]
fn a_dead_worker_or_one_of_another_build_is_an_error() {
    let (installation, module) = (Installation::new(), module(KERNELS));
    let compile =
        |compiler: Compiler| compiler.compile(&module, "store_one", "gfx1100", blocks_of(256));
    // Another build must not find this in the cache.
    compile(compiler(&installation, &installation)).unwrap();
    let with_worker_of = |build| {
        let cache = Cache::new(installation.path("cache"), 1 << 20);
        compile(Compiler::with_cache(broken_worker(&installation, build, ""), Some(cache)))
    };
    let words = ["kernel store_one", "LLVM ERROR: out of luck"];
    let message = assert_fails(with_worker_of("c0ffee00"), FailureKind::CompilerFailed, &words);
    assert_eq!(take_saved_input(&message), KERNELS);
    let words = ["deadbeef", "expects", "c0ffee00"];
    assert_fails(with_worker_of("deadbeef"), FailureKind::CompilerMissing, &words);
}

/// Starts the current test again with one more environment variable, and runs `body` there.
pub fn with_setting(name: &str, value: impl AsRef<OsStr>, body: impl FnOnce()) {
    const IS_CHILD: &str = "CARMINE_TEST_CHILD";
    if env::var_os(IS_CHILD).is_some() {
        return body();
    }
    let mut child = command(env::current_exe().unwrap(), "--exact");
    child.arg(thread::current().name().unwrap()).env_remove("CUDA_CACHE_DISABLE");
    assert_holds(&expect(0, child.env(IS_CHILD, "1").env(name, value)), &["1 passed"]);
}

#[test]
fn a_worker_that_hangs_times_out() {
    with_setting("CARMINE_COMPILE_TIMEOUT", "1", || {
        let installation = Installation::new();
        let worker = broken_worker(&installation, "c0ffee00", "-DHANGS");
        let summary = Compiler::with_cache(worker, None).summarise(&module(KERNELS));
        let message = assert_fails(summary, FailureKind::TimedOut, &["no answer in 1s"]);
        // On a very busy machine the worker may time out before it has even started.
        assert!(message.starts_with("cannot start") || take_saved_input(&message) == KERNELS);
    });
}

#[test]
fn a_kernel_that_needs_too_much_memory_fails_alone() {
    // Each call passes half a megabyte by value, which takes 65,000 loads. Compiling them all would
    // need gigabytes, and the other kernels need a few tens of megabytes.
    let text = format!(
        "{KERNELS} .func f(.param .b8 bytes[520000]) {{ ret; }}
         .entry greedy() {{ .param .b8 bytes[520000]; {} }}",
        "call f, (bytes);".repeat(200)
    );
    with_setting("CARMINE_COMPILE_MEMORY", "256MiB", || {
        let (installation, module) = (Installation::new(), module(&text));
        let compiler = Compiler::with_cache(&installation.carmine, None);
        let compile = |name| compiler.compile(&module, name, "gfx1100", blocks_of(256));
        compile("store_one").unwrap();
        let parts = ["kernel greedy", "256.0 MiB", "CARMINE_COMPILE_MEMORY"];
        assert_fails(compile("greedy"), FailureKind::OutOfMemory, &parts);
        assert!(installation.workers().is_empty());
        compile("do_nothing").unwrap();
    });
}

#[test]
fn a_dump_that_cannot_be_written_is_an_io_failure() {
    with_setting("CARMINE_DUMP_DIR", "/dev/null/dump", || {
        let summary = Compiler::with_cache(crate::CARMINE, None).summarise(&module(KERNELS));
        assert_fails(summary, FailureKind::Io, &["cannot save the code in /dev/null/dump"]);
    });
}

#[test]
fn a_temporary_file_that_cannot_be_written_is_an_io_failure() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    with_setting("TMPDIR", folder.path(), || {
        let start = || Compiler::with_cache(crate::CARMINE, None);
        let (running, module) = (start(), module(KERNELS));
        running.summarise(&module).unwrap();
        fs::remove_dir(env::temp_dir()).unwrap();
        let code = running.compile(&module, "store_one", "gfx1100", blocks_of(256));
        assert_fails(code, FailureKind::Io, &["temporary file for linking"]);
        start().summarise(&module).unwrap();
    });
}

#[test]
fn processes_share_a_cache_that_is_too_small_for_them() {
    let installation = Installation::new();
    let precompile = |gpu| {
        let arguments = format!("precompile tests/inputs/kernels.ptx --arch {gpu}");
        let mut command = carmine_with_cache(&arguments, &installation.path("cache"));
        expect(0, command.env("CARMINE_CACHE_MAX_SIZE", "20KB"))
    };
    thread::scope(|scope| {
        for gpu in ["gfx1100", "gfx1030", "gfx906"].repeat(3) {
            scope.spawn(move || assert_holds(&precompile(gpu), &["2 of 2 kernels"]));
        }
    });
    precompile("gfx942");
    let usage = Cache::new(installation.path("cache"), 0).usage().unwrap();
    assert!(usage.entries > 0 && usage.bytes <= 20_000, "{usage:?}");
}
