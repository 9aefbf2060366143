//! The numbers that a code object takes from the driver by name. Each is eight bytes at a symbol, and
//! only code that needs the number has the symbol.

use std::collections::HashMap;

use object::{Object, ObjectSection, ObjectSymbol};

/// The length of a tick of the GPU's real-time counter, with [`FRACTION_BITS`].
pub const NANOSECONDS_PER_TICK: &str = "import.nanoseconds_per_tick";

/// The same, in cycles at the clock rate that the device reports.
pub const CYCLES_PER_TICK: &str = "import.cycles_per_tick";

pub const FRACTION_BITS: u32 = 32;

/// The last address of a thread's stack at which it may start a recursive call or end an `alloca`.
///
/// The compiler leaves here the most bytes that a thread can use beyond one test of this address before
/// it comes to the next. The driver subtracts those from the stack that it reserves.
pub const STACK_END: &str = "import.stack_end";

/// The address of the context's [slabs](crate::slabs).
pub const SLABS: &str = "import.slabs";

/// The dynamic shared memory of a launch that uses slabs, in bytes.
pub const DYNAMIC_SHARED_BYTES: &str = "import.dynamic_shared_bytes";

/// The address of the buffer for [launches from the device](crate::launches).
pub const LAUNCHES: &str = "import.launches";

/// The size of a record in that buffer, which has room for the arguments of any kernel of the module.
pub const LAUNCH_RECORD_BYTES: &str = "import.launch_record_bytes";

/// No import, but a number for the driver: the code is right only for blocks that are
/// [regular](crate::is_regular_block) for this many lanes.
pub const REGULAR_BLOCKS: &str = "export.regular_blocks";

/// Another number for the driver: the bytes of a slab that the kernel's shared variables take.
pub const SLAB_VARIABLE_BYTES: &str = "export.slab_variable_bytes";

/// Where in a code object's image each of its symbols lies, unless the image is no ELF file.
pub fn offsets(image: &[u8]) -> Option<HashMap<&str, usize>> {
    let file = object::File::parse(image).ok()?;
    let located = file.symbols().filter_map(|symbol| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let offset = section.file_range()?.0 + symbol.address().checked_sub(section.address())?;
        Some((symbol.name().ok()?, offset as usize))
    });
    Some(located.collect())
}
