//! Reads a kernel descriptor, the 64 bytes in which a code object declares a kernel's entry point
//! and resources. It also sets up the registers of each new wave as the descriptor asks. LLVM's
//! "User Guide for AMDGPU Backend" defines both.

use anyhow::{Result, ensure};

use crate::{
    Dispatch, Gpu, POISON,
    gpu::{Generation, SCRATCH_BASE, SCRATCH_OFFSET},
    memory::Global,
    mode::Mode,
    value::{field, join, ones},
    wave::{EXEC, LANES, TTMP, Vector, Wave},
};

pub(crate) struct Descriptor {
    pub(crate) gpu: &'static Gpu,
    pub(crate) entry: u64,
    pub(crate) vgprs: usize,
    /// The index of the VGPR that serves as accumulation register `a0` on CDNA 3. On other GPUs it
    /// equals `vgprs`.
    pub(crate) accum_offset: usize,
    /// How many compute units a workgroup runs on: two in RDNA's WGP mode, and otherwise one.
    pub(crate) compute_units: u32,
    group_segment_size: u32,
    private_segment_size: u32,
    mode: Mode,
    /// COMPUTE_PGM_RSRC2, which enables scratch, the system SGPRs and the work-item ids.
    rsrc2: u32,
    /// The kernel code properties. They enable the user SGPRs, which are the same in every wave.
    properties: u32,
}

/// A wave's place in its dispatch.
pub(crate) struct Position {
    pub(crate) workgroup: [u32; 3],
    /// The workgroup's size. At the upper edges of the grid it can be less than the dispatch's.
    pub(crate) size: [u32; 3],
    pub(crate) wave: u32,
}

impl Descriptor {
    pub(crate) fn read(gpu: &'static Gpu, address: u64, global: &mut Global) -> Result<Descriptor> {
        let mut bytes = [0; 64];
        let whole = global.read(address, &mut bytes)? == bytes.len();
        ensure!(whole, "its descriptor at {address:#x} runs past the end of the allocation");
        let word = |offset: usize| u32::from_le_bytes(bytes.as_chunks().0[offset / 4]);
        let (rsrc1, rsrc2, properties) = (word(48), word(52), word(56));
        let (name, lanes) = (gpu.name(), 64 >> field(properties, 10, 1));
        ensure!(lanes == gpu.wave_size(), "it is wave{lanes}, which is not emulated on {name}");
        ensure!(
            properties & 0b10_0001 == 0 || !gpu.has_architected_scratch(),
            "it asks for a scratch buffer or a flat scratch base, which {name} does not provide",
        );
        let has_accumulators = gpu.generation == Generation::Cdna3;
        ensure!(properties >> 16 == 0 || has_accumulators, "{name} cannot preload arguments");
        let (vgprs, most) =
            ((field(rsrc1, 0, 6) + 1) * gpu.vgpr_granule(), 256 << u32::from(has_accumulators));
        ensure!(vgprs <= most, "it asks for {vgprs} vector registers, and a wave can have {most}");
        let accum_offset = if has_accumulators { 4 * (field(word(44), 0, 6) + 1) } else { vgprs };
        // A GPU that has preloaded arguments skips the code that would load them.
        let skipped = if properties >> 16 == 0 { 0 } else { 256 };
        let entry = address.wrapping_add(join(word(16), word(20))) + skipped;
        ensure!(entry.is_multiple_of(256), "its entry {entry:#x} is not aligned to 256 bytes");
        // Rounding and denormals, DX10_CLAMP, IEEE, the enabled exceptions, and FP16_OVFL.
        let nans = match gpu.generation {
            Generation::Rdna4 => 1,
            _ => field(rsrc1, 21, 1) | field(rsrc1, 23, 1) << 1,
        };
        let mode =
            field(rsrc1, 12, 8) | nans << 8 | field(rsrc2, 24, 7) << 12 | field(rsrc1, 26, 1) << 23;
        Ok(Descriptor {
            gpu,
            entry,
            vgprs: vgprs as usize,
            accum_offset: accum_offset as usize,
            compute_units: if gpu.is_wave64() { 1 } else { 1 + field(rsrc1, 29, 1) },
            group_segment_size: word(0),
            private_segment_size: word(4),
            mode: Mode::new(mode)?,
            rsrc2,
            properties,
        })
    }

    pub(crate) fn check(&self, dispatch: &Dispatch) -> Result<()> {
        let gpu = self.gpu;
        let items: u64 = dispatch.workgroup.iter().copied().map(u64::from).product();
        ensure!((1..=1024).contains(&items), "a workgroup of {items} work-items is not possible");
        let most_scratch = gpu.scratch_bytes();
        for (name, given, needed, most) in [
            ("LDS", dispatch.group_segment_size, self.group_segment_size, gpu.lds_bytes()),
            ("scratch", dispatch.private_segment_size, self.private_segment_size, most_scratch),
        ] {
            let declares = format_args!("the dispatch declares {given} bytes of {name}");
            ensure!(given >= needed, "{declares}, and the kernel needs {needed}");
            ensure!(given <= most, "{declares}, and {} has {most}", gpu.name());
        }
        Ok(())
    }

    pub(crate) fn lanes(&self) -> u32 {
        self.gpu.wave_size()
    }

    /// Puts `wave` in its initial state. Every register that the descriptor does not enable holds
    /// poison.
    pub(crate) fn start(
        &self,
        wave: &mut Wave,
        dispatch: &Dispatch,
        position: &Position,
        global: &mut Global,
    ) -> Result<()> {
        (wave.mode, wave.is_wave64) = (self.mode, self.gpu.is_wave64());
        wave.sgprs.fill(POISON);
        self.set_user_registers(wave, dispatch, global)?;
        self.set_system_registers(wave, position);

        let (items, first) = (position.size.iter().product::<u32>(), position.wave * self.lanes());
        wave.write(EXEC, 2, ones((items - first).min(self.lanes())));
        let scratch = field(self.rsrc2, 0, 1) * dispatch.private_segment_size;
        wave.each_half(|wave| {
            wave.scratch.reset(scratch, LANES);
            wave.vgprs.clear();
            wave.vgprs.resize(self.vgprs, Vector([POISON; LANES]));
            self.set_work_item_ids(wave, first + wave.first_lane, position.size);
        });
        Ok(())
    }

    fn user_count(&self) -> usize {
        field(self.rsrc2, 1, 5) as usize
    }

    fn set_user_registers(
        &self,
        wave: &mut Wave,
        dispatch: &Dispatch,
        global: &mut Global,
    ) -> Result<()> {
        // Each row has the bit of the properties that enables it, its length in words, and its value. The
        // first two make up the descriptor of the scratch buffer.
        let user = [
            (0, 2, SCRATCH_BASE),
            (0, 2, 0),
            (1, 2, dispatch.packet_address),
            (2, 2, dispatch.queue_address),
            (3, 2, dispatch.kernarg_address),
            (4, 2, dispatch.id),
            (5, 2, SCRATCH_BASE),
            (6, 1, dispatch.private_segment_size.next_multiple_of(4).into()),
        ];
        let mut next = 0;
        for (bit, words, value) in user {
            if field(self.properties, bit, 1) == 1 {
                wave.write(next, words, value);
                next += words as u8;
            }
        }
        for index in 0..field(self.properties, 16, 7) {
            let (mut word, offset) = ([0; 4], 4 * (field(self.properties, 23, 9) + index));
            global.read(dispatch.kernarg_address + u64::from(offset), &mut word)?;
            wave.write(next, 1, u32::from_le_bytes(word).into());
            next += 1;
        }
        // A GPU fills in only as many registers as the descriptor counts, however many it enables.
        wave.sgprs[self.user_count()..self.user_count().max(next.into())].fill(POISON);
        Ok(())
    }

    fn set_system_registers(&self, wave: &mut Wave, position: &Position) {
        let waves = position.size.iter().product::<u32>().div_ceil(self.lanes());
        let information = u32::from(position.wave == 0) << 31 | position.wave << 20 | waves;
        let [x, y, z] = position.workgroup;
        if self.gpu.generation == Generation::Rdna4 {
            let temporaries = &mut wave.sgprs[usize::from(TTMP)..];
            temporaries[7..10].copy_from_slice(&[y | z << 16, position.wave << 25, x]);
            return;
        }
        let scratch = (!self.gpu.has_architected_scratch()).then_some((0, SCRATCH_OFFSET));
        let system = (7..).zip([x, y, z, information]).chain(scratch);
        let enabled = system.filter(|&(bit, _)| field(self.rsrc2, bit, 1) == 1);
        for (index, (_, value)) in (self.user_count()..).zip(enabled) {
            wave.sgprs[index] = value;
        }
    }

    /// Writes the work-item ids to `v0`, `v1` and `v2`, or packs them into `v0` at ten bits each.
    fn set_work_item_ids(&self, wave: &mut Wave, first: u32, [width, height, _]: [u32; 3]) {
        let (count, packs) = (field(self.rsrc2, 11, 2) + 1, self.gpu.has_architected_scratch());
        let (mut x, mut y, mut z) = (first % width, first / width % height, first / width / height);
        for lane in 0..wave.exec().count_ones() as usize {
            if packs {
                wave.vgprs[0][lane] = field(x | y << 10 | z << 20, 0, 10 * count);
            } else {
                (0..count as usize).for_each(|axis| wave.vgprs[axis][lane] = [x, y, z][axis]);
            }
            (x, y) = if x + 1 < width { (x + 1, y) } else { (0, y + 1) };
            (y, z) = if y < height { (y, z) } else { (0, z + 1) };
        }
    }
}
