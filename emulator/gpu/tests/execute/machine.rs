//! The tests' fixture: a device whose memory has just two regions, one kernel's code and an array
//! of words for it to work on.

use std::sync::atomic::{AtomicU32, Ordering};

use emulated_gpu::{Counts, Dispatch, Fault, Gpu, Kernel, Memory, Region};

use crate::assembler::assemble;

pub const CODE: u64 = 0x1_0000;
/// Kernels get this as their argument pointer, in `s[0:1]`.
pub const DATA: u64 = 0x7_0000_0000;

/// The descriptor's settings, unless a test gives its own.
const SETTINGS: [(&str, u32); 6] = [
    ("next_free_vgpr", 32),
    ("next_free_sgpr", 32),
    ("user_sgpr_kernarg_segment_ptr", 1),
    ("float_denorm_mode_32", 3),
    ("group_segment_fixed_size", 1024),
    ("private_segment_fixed_size", 64),
];

fn settings_of(gpu: &str) -> &'static [(&'static str, u32)] {
    match gpu {
        "gfx942" => &[("accum_offset", 32)],
        "gfx1100" => &[("wavefront_size32", 1), ("enable_private_segment", 1)],
        _ => &[],
    }
}

pub struct Machine {
    gpu: &'static Gpu,
    code: Vec<u8>,
    pub data: Vec<AtomicU32>,
}

// SAFETY: both vectors outlive any borrow of the machine, and only the atomics are writable.
unsafe impl Memory for Machine {
    fn region(&self, address: u64) -> Option<Region> {
        let code = (CODE, self.code.len(), self.code.as_ptr(), false);
        let data = (DATA, 4 * self.data.len(), self.data.as_ptr().cast(), true);
        let regions = [code, data].map(|(start, len, host, writable)| Region {
            start,
            len: len as u64,
            host: host.cast_mut(),
            writable,
            is_far: false,
        });
        regions.into_iter().find(|region| address.wrapping_sub(region.start) < region.len)
    }
}

impl Machine {
    pub fn new(code: &str, settings: &[(&str, u32)], data: &[u32]) -> Machine {
        Machine::on("gfx1100", code, settings, data)
    }

    /// Instructions in `code` may be separated by `;`. `s_endpgm` follows them.
    pub fn on(gpu: &str, code: &str, settings: &[(&str, u32)], data: &[u32]) -> Machine {
        let defaults = SETTINGS.iter().chain(settings_of(gpu));
        let defaults = defaults.filter(|(name, _)| settings.iter().all(|s| s.0 != *name));
        let lines =
            defaults.chain(settings).map(|(name, value)| format!(".amdhsa_{name} {value}\n"));
        let (settings, code) = (lines.collect::<String>(), code.replace(';', "\n"));
        let mut code = assemble(
            gpu,
            &format!(
                ".text\n.amdhsa_kernel k\n{settings}.end_amdhsa_kernel\n.p2align 8\nk:\n{code}\ns_endpgm"
            ),
        );
        // Fill in the offset from the descriptor to the entry point, as the linker would.
        code[16..24].copy_from_slice(&256u64.to_le_bytes());
        let data = data.iter().copied().map(AtomicU32::new).collect();
        Machine { gpu: Gpu::named(gpu).unwrap(), code, data }
    }

    pub fn kernel(&self) -> Result<Kernel, Fault> {
        Kernel::new(self.gpu, "sample", CODE, self)
    }

    pub fn run(&self, dispatch: &Dispatch) -> Result<Counts, Fault> {
        self.kernel()?.run(dispatch, self)
    }

    pub fn words(&self) -> Vec<u32> {
        self.data.iter().map(|word| word.load(Ordering::SeqCst)).collect()
    }
}

/// `items` work-items in a row, in workgroups of `size`.
pub fn line(items: u32, size: u16) -> Dispatch {
    Dispatch {
        grid: [items, 1, 1],
        workgroup: [size, 1, 1],
        group_segment_size: 1024,
        private_segment_size: 64,
        kernarg_address: DATA,
        packet_address: 0x1111_0000_2222,
        queue_address: 0x3333_0000_4444,
        id: 5,
    }
}

/// Runs `code` with a lane for each row. The row is in `v0` to `v7` and at `s[0:1]` plus `v31`,
/// the lane's number is in `v30`, and the result is `v8` to `v11`.
pub fn evaluate(code: &str, rows: &[[u32; 8]]) -> Vec<[u32; 4]> {
    let program = format!(
        "v_mov_b32 v30, v0; v_lshl_add_u32 v31, s2, 5, v0; v_lshlrev_b32 v31, 5, v31
         global_load_b128 v[0:3], v31, s[0:1]; global_load_b128 v[4:7], v31, s[0:1] offset:16
         s_mov_b32 s31, exec_lo; s_waitcnt 0
         {code}
         s_mov_b32 exec_lo, s31; s_waitcnt 0; global_store_b128 v31, v[8:11], s[0:1]"
    );
    let machine = Machine::new(&program, &[], rows.as_flattened());
    machine.run(&line(rows.len() as u32, 32)).unwrap_or_else(|fault| panic!("{code}: {fault}"));
    machine.words().chunks(8).map(|row| row[..4].try_into().unwrap()).collect()
}
