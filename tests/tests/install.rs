//! Follows each way in which a user gets Carmine, outside the checkout and on an account with no root. `cargo
//! xtask conformance install` runs these tests. Those that start from a git URL see only what is committed.

use std::{
    env, fs,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use carmine_tests::{Outcome, Program, assert_holds, dist, execute, source, without_our_cargo};
use tempfile::TempDir;

const NOBODY: u32 = 65534;

/// The end of the demo's last line, if it has run well.
const DEMO_PASSES: &str = "matches the host\nThe picture";

/// A new account, whose home has a CUDA program and no settings.
struct User {
    home: TempDir,
}

impl User {
    fn new() -> Self {
        let home = TempDir::with_prefix("a folder ").unwrap();
        fs::set_permissions(&home, fs::Permissions::from_mode(0o777)).unwrap();
        let program = Program::nvcc(&["../demo/demo.cu"], &[]);
        fs::copy(program.path(), home.path().join("program")).unwrap();
        Self { home }
    }

    /// One who also has Rust, and a `repository` with all that is committed.
    fn with_rust() -> Self {
        let user = Self::new();
        let rust = Path::new(env!("CARGO")).ancestors().nth(2).unwrap();
        execute(Command::new("cp").arg("-r").arg(rust).arg(user.join("rust"))).success();
        let mut bundle = Command::new("git");
        bundle.args(["bundle", "create"]).arg(user.join("bundle")).arg("HEAD");
        execute(bundle.current_dir(source(".."))).success();
        user.run("git clone bundle repository").success();
        user
    }

    fn join(&self, path: &str) -> PathBuf {
        self.home.path().join(path)
    }

    fn download(&self, packages: &Path) {
        for file in fs::read_dir(packages).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), self.home.path().join(file.file_name())).unwrap();
        }
    }

    fn run(&self, script: &str) -> Outcome {
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-ec", script])
            .current_dir(&self.home)
            .env_clear()
            .env("HOME", self.home.path());
        let is_for_the_network =
            |name: &str| name.to_uppercase().ends_with("_PROXY") || name.starts_with("SSL_");
        shell.envs(env::vars().filter(|(name, _)| is_for_the_network(name)));
        // SAFETY: `geteuid` has no preconditions.
        if unsafe { libc::geteuid() } == 0 {
            shell.uid(NOBODY).gid(NOBODY);
        }
        let path =
            [self.join(".cargo/bin"), self.join("rust/bin"), "/usr/bin".into(), "/bin".into()];
        execute(shell.env("PATH", env::join_paths(path).unwrap()))
    }

    /// Follows the block of commands in a page of the docs that has this text.
    fn follow(&self, page: &str, text: &str) -> Outcome {
        let page = fs::read_to_string(source("..").join(page)).unwrap();
        let mut blocks = page.split("```sh\n").filter_map(|rest| rest.split("```").next());
        self.run(blocks.find(|block| block.contains(text)).unwrap()).success()
    }

    fn install_from_archives(&self) {
        assert_holds(
            &self.follow("docs/installing.md", "SHA256SUMS").stdout,
            &["Carmine is ready", DEMO_PASSES],
        );
        let files = self.run("cd carmine-*/; find . -type f -size +0").success().stdout;
        let parts = [
            "completions/_carmine",
            "./licences/llvmdev-",
            "./licences/clap-",
            "emulator/licences/hip-",
        ];
        assert_holds(&files, &parts);
    }
}

/// The packages of this checkout.
static PACKAGES: LazyLock<PathBuf> = LazyLock::new(|| {
    let (mut cargo, target) = (Command::new(env!("CARGO")), dist().join(".."));
    without_our_cargo(&mut cargo).env("CARGO_TARGET_DIR", &target).current_dir(source(".."));
    execute(cargo.args(["xtask", "package"])).success();
    target.join("package")
});

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn the_archives_run_a_program() {
    let user = User::new();
    user.download(&PACKAGES);
    user.install_from_archives();
    let main = concat!("carmine-", env!("CARGO_PKG_VERSION"), "-x86_64-linux.tar.gz");
    assert!(user.join(main).metadata().unwrap().len() < 60_000_000);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn so_do_those_of_a_clone() {
    let user = User::with_rust();
    user.run("cd repository; cargo xtask package; mv target/package/* ..; rm -r target").success();
    user.install_from_archives();
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn so_do_the_wheels() {
    let user = User::new();
    user.download(&PACKAGES);
    assert_holds(&user.follow("README.md", "pip install").stdout, &[DEMO_PASSES]);
    assert_holds(
        &user.run("venv/bin/carmine doctor --emulate").success().stdout,
        &["Carmine is ready"],
    );

    // An archive has links by these names.
    let script = r#"
        venv/bin/carmine run --emulate -- python3 -c "
from ctypes import *
assert CDLL('libcuda.so')._handle == CDLL('libcuda.so.1')._handle
assert CDLL('libcublas.so').cublasCreate_v2(byref(c_void_p())) == 0"
        echo 'int cuInit(int); int main() { return cuInit(0); }' | cc -xc - -Lvenv/lib/carmine -lcuda
        venv/bin/carmine run --emulate -- sh -c './a.out && nvidia-smi -L'"#;
    assert_holds(&user.run(script).success().stdout, &["GPU 0: Carmine"]);

    user.run("venv/bin/pip uninstall --yes carmine-emulator").success();
    assert_holds(
        &user.run("venv/bin/carmine run --emulate -- ./program").stderr,
        &["its own wheel"],
    );
    let left = user
        .run("venv/bin/pip uninstall --quiet --yes carmine; find venv -ipath '*carmine*' -type f");
    assert_eq!(left.success().stdout, "");
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn so_does_cargo_install_after_the_command_that_it_names() {
    let user = User::with_rust();
    user.run(r#"cargo install --locked --git "file://$HOME/repository" carmine"#).success();
    fs::copy(source("cases/old_barrier.ptx"), user.join("a.ptx")).unwrap();
    let script = "carmine check a.ptx; carmine compile a.ptx --arch gfx1100 --emit asm -o -";
    assert_holds(&user.run(script).success().stdout, &["s_endpgm"]);

    let start = "carmine run --emulate -- ./program";
    assert_holds(&user.run(start).stderr, &["run `carmine setup`"]);
    user.run("carmine setup").success();
    assert_holds(&user.run(start).success().stdout, &[DEMO_PASSES]);
    assert_holds(&user.run("carmine setup").success().stdout, &["nothing to do"]);
}
