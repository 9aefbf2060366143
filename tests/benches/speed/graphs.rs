//! What graphs cost the host: a replay against HIP's, and the growth of the calls on one node.

use std::fs;

use carmine_tests::{Program, emulated_gpu};

use crate::routes;

const EMPTY: &str = "extern \"C\" __global__ void empty(void *) {}";

pub fn report() {
    let folder = tempfile::tempdir().unwrap();
    let [source, code] = ["empty.hip", "empty.o"].map(|it| folder.path().join(it));
    fs::write(&source, EMPTY).unwrap();
    fs::write(&code, routes::compile_natively(&source, &emulated_gpu())).unwrap();
    let replay = Program::with_driver_api("benches/speed/replay.cpp").run_with(code);
    print!("{}", replay.success().stdout);

    println!(
        "With ten times the nodes, in a chain and in a star: set parameters, enable, find in clone, dependents, destroy, allocate and free"
    );
    let growth = Program::with_driver_api("tests/driver/large_graphs.cpp").run_with("growth");
    print!("{}", growth.success().stdout);
}
